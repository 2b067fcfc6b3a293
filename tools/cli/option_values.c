/* Reading and showing the values of options. */
#include "option_table.h"

#include "support/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct unit {
    const char *name;
    double worth;
};

/* A kind of value that is written as a number and a unit. */
struct measure {
    const char *name, *examples;
    int (*compare)(const char *, const char *); /* Durations mind case, as 1M might mean a month. */
    struct unit units[16]; /* First those that are shown, falling to one worth 1; last, one with no name. */
};

static const struct measure durations = {"duration",
                                         "30d, 1.5h, 10m or 90s",
                                         strcmp,
                                         {{"d", 86400e6},
                                          {"h", 3600e6},
                                          {"m", 60e6},
                                          {"s", 1e6},
                                          {"ms", 1e3},
                                          {"us", 1},
                                          {"w", 604800e6},
                                          {"", 1e6}}};

static const struct measure sizes = {"size",
                                     "512MiB or 4GiB",
                                     strcasecmp,
                                     {{"TiB", 0x1p40},
                                      {"GiB", 0x1p30},
                                      {"MiB", 0x1p20},
                                      {"KiB", 0x1p10},
                                      {"B", 1},
                                      {"T", 0x1p40},
                                      {"G", 0x1p30},
                                      {"M", 0x1p20},
                                      {"K", 0x1p10},
                                      {"TB", 1e12},
                                      {"GB", 1e9},
                                      {"MB", 1e6},
                                      {"KB", 1e3},
                                      {"", 1}}};

static const struct measure *measure_of(const struct option_row *row)
{
    return row->kind == OPTION_SIZE ? &sizes : &durations;
}

/* Returns the text after the number, or NULL if there is no plain decimal number. */
static const char *read_decimal(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end > text && (size_t)(end - text) <= strspn(text, "0123456789.eE+-") ? end : NULL;
}

static bool is_in_range(const struct option_row *row, double number)
{
    return number >= row->least && number <= row->most;
}

static struct option_text show_measured(const struct option_row *row, double amount)
{
    const struct unit *unit = measure_of(row)->units;
    while (unit->worth > 1 && fmod(amount, unit->worth) != 0) unit++;
    struct option_text shown;
    (void)snprintf(shown.text, sizeof shown.text, "%.0f%s", amount / unit->worth,
                   amount == 0 ? "" : unit->name);
    return shown;
}

struct option_text option_choices(const struct option_row *row, const char *separator)
{
    struct option_text list = {""};
    for (size_t i = 0; row->choices[i] != NULL; i++) {
        const size_t used = strlen(list.text);
        (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", i > 0 ? separator : "",
                       row->choices[i]);
    }
    return list;
}

static enum accrete_status parse_switch(const char *value, bool *field, struct accrete_error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        *field = i % 2 == 1;
        if (strcasecmp(value, words[i]) == 0) return ACCRETE_OK;
    }
    return error_set(error, ACCRETE_BAD_SETTING, "true or false");
}

static enum accrete_status parse_number(const struct option_row *row, const char *value, double *field,
                                        struct accrete_error *error)
{
    const char *rest = read_decimal(value, field);
    *field += 0.0; /* Turns −0 into 0. */
    if (rest != NULL && *rest == '\0' && is_in_range(row, *field)) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "a number from %g to %g", row->least, row->most);
}

static enum accrete_status parse_measured(const struct option_row *row, const char *value, int64_t *field,
                                          struct accrete_error *error)
{
    const struct measure *measure = measure_of(row);
    double number = 0;
    const char *rest = read_decimal(value, &number);
    for (const struct unit *unit = measure->units; rest != NULL && unit->name != NULL; unit++) {
        if (measure->compare(rest, unit->name) != 0) continue;
        const double amount = round(number * unit->worth);
        /* Rounding must not turn a very tight limit into 0, which means none at all. */
        if (!is_in_range(row, amount) || (amount == 0 && number != 0))
            return error_set(error, ACCRETE_BAD_SETTING, "a %s from %s to %s", measure->name,
                             show_measured(row, row->least).text, show_measured(row, row->most).text);
        *field = (int64_t)amount;
        return ACCRETE_OK;
    }
    return error_set(error, ACCRETE_BAD_SETTING, "a %s such as %s", measure->name, measure->examples);
}

static enum accrete_status parse_time_unit(const struct option_row *row, const char *value, int64_t *field,
                                           struct accrete_error *error)
{
    unsigned index = 0;
    TRY(read_choice(text_of(value), row->choices, &index, error));
    for (*field = 1000 * ACCRETE_MILLION; index > 0; index--) *field /= 1000;
    return ACCRETE_OK;
}

enum accrete_status option_parse(const struct option_row *row, const char *value, struct options *options,
                                 struct accrete_error *error)
{
    void *field = (char *)options + row->offset;
    switch (row->kind) {
    case OPTION_SWITCH:
        return parse_switch(value, field, error);
    case OPTION_TEXT:
        *(const char **)field = value;
        return *value != '\0' ? ACCRETE_OK : error_set(error, ACCRETE_BAD_SETTING, "%s", row->value_name);
    case OPTION_NUMBER:
        return parse_number(row, value, field, error);
    case OPTION_COUNT:
        return read_count(value, row->least, row->most, field, error);
    case OPTION_DURATION:
    case OPTION_SIZE:
        return parse_measured(row, value, field, error);
    case OPTION_TIME:
        return read_time(value, field, error);
    case OPTION_TIME_UNIT:
        return parse_time_unit(row, value, field, error);
    case OPTION_CHOICE:
        return read_choice(text_of(value), row->choices, field, error);
    case OPTION_CHOICES:
        return read_choices(value, row->choices, field, error);
    case OPTION_PROPERTY:
        break;
    }
    return ACCRETE_OK;
}

struct option_text option_default(const struct option_row *row)
{
    const struct options defaults = option_defaults();
    const void *field = (const char *)&defaults + row->offset;
    struct option_text shown = {""};
    if (row->unset != NULL)
        (void)snprintf(shown.text, sizeof shown.text, "%s", row->unset);
    else if (row->kind == OPTION_CHOICE)
        (void)snprintf(shown.text, sizeof shown.text, "%s", row->choices[*(const unsigned *)field]);
    else if (row->kind == OPTION_NUMBER)
        (void)snprintf(shown.text, sizeof shown.text, "%g", *(const double *)field);
    else if (row->kind == OPTION_COUNT)
        (void)snprintf(shown.text, sizeof shown.text, "%" PRId64, *(const int64_t *)field);
    else if (row->kind == OPTION_DURATION || row->kind == OPTION_SIZE)
        shown = show_measured(row, (double)*(const int64_t *)field);
    return shown;
}
