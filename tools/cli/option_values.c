/* Reading and showing the values of options. */
#include "option_table.h"

#include "support/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const struct {
    const char *name;
    double us;
} duration_units[] = {{"w", 604800e6}, {"d", 86400e6}, {"h", 3600e6}, {"m", 60e6},
                      {"s", 1e6},      {"ms", 1e3},    {"us", 1},     {"", 1e6}};

enum { DURATION_UNITS = sizeof duration_units / sizeof *duration_units };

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

static struct option_text show_duration(double us)
{
    size_t unit = 1; /* Weeks are read, but days are easier on the eye. */
    while (duration_units[unit].us > 1 && fmod(us, duration_units[unit].us) != 0) unit++;
    struct option_text shown;
    (void)snprintf(shown.text, sizeof shown.text, "%.0f%s", us / duration_units[unit].us,
                   us == 0 ? "" : duration_units[unit].name);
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

static enum accrete_status parse_count(const struct option_row *row, const char *value, int64_t *field,
                                       struct accrete_error *error)
{
    char *end = NULL;
    *field = strtoll(value, &end, 10);
    if (end > value && *end == '\0' && is_in_range(row, (double)*field)) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "a whole number from %g to %g", row->least, row->most);
}

static enum accrete_status parse_duration(const struct option_row *row, const char *value, int64_t *field,
                                          struct accrete_error *error)
{
    double number = 0;
    const char *rest = read_decimal(value, &number);
    for (size_t unit = 0; rest != NULL && unit < DURATION_UNITS; unit++) {
        if (strcmp(rest, duration_units[unit].name) != 0) continue;
        const double us = round(number * duration_units[unit].us);
        /* Rounding must not turn a very short window into none at all. */
        if (!is_in_range(row, us) || (us == 0 && number != 0))
            return error_set(error, ACCRETE_BAD_SETTING, "a duration from %s to %s",
                             show_duration(row->least).text, show_duration(row->most).text);
        *field = (int64_t)us;
        return ACCRETE_OK;
    }
    return error_set(error, ACCRETE_BAD_SETTING, "a duration such as 30d, 1.5h, 10m or 90s");
}

static enum accrete_status parse_choice(const struct option_row *row, struct accrete_text value,
                                        unsigned *index, struct accrete_error *error)
{
    for (*index = 0; row->choices[*index] != NULL; ++*index)
        if (text_equal(value, text_of(row->choices[*index]))) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "%s", option_choices(row, " or ").text);
}

static enum accrete_status parse_choices(const struct option_row *row, const char *value, unsigned *field,
                                         struct accrete_error *error)
{
    do {
        const size_t length = strcspn(value, ", ");
        unsigned index = 0;
        TRY(parse_choice(row, (struct accrete_text){value, length}, &index, error));
        *field |= 1U << index;
        value += length + strspn(value + length, ", ");
    } while (*value != '\0');
    return ACCRETE_OK;
}

static enum accrete_status parse_time_unit(const struct option_row *row, const char *value, int64_t *field,
                                           struct accrete_error *error)
{
    unsigned index = 0;
    TRY(parse_choice(row, text_of(value), &index, error));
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
        return parse_count(row, value, field, error);
    case OPTION_DURATION:
        return parse_duration(row, value, field, error);
    case OPTION_TIME_UNIT:
        return parse_time_unit(row, value, field, error);
    case OPTION_CHOICE:
        return parse_choice(row, text_of(value), field, error);
    case OPTION_CHOICES:
        return parse_choices(row, value, field, error);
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
    else if (row->kind == OPTION_DURATION)
        shown = show_duration((double)*(const int64_t *)field);
    return shown;
}
