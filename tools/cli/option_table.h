/* The one table of options, which drives flags, variables, the config file, --help and the reference. */
#ifndef ACCRETE_CLI_OPTION_TABLE_H
#define ACCRETE_CLI_OPTION_TABLE_H

#include "options.h"

enum option_kind {
    OPTION_SWITCH,    /* bool */
    OPTION_TEXT,      /* const char * */
    OPTION_NUMBER,    /* double */
    OPTION_COUNT,     /* int64_t */
    OPTION_DURATION,  /* int64_t, in microseconds */
    OPTION_SIZE,      /* int64_t, in bytes */
    OPTION_TIME,      /* int64_t, in microseconds since 1970 */
    OPTION_TIME_UNIT, /* int64_t, in nanoseconds */
    OPTION_CHOICE,    /* An enum, whose values index `choices`. */
    OPTION_CHOICES,   /* unsigned, with a bit for each of `choices`. */
    OPTION_PROPERTY,  /* key=value; the only kind that adds up instead of replacing. */
};

struct option_row {
    const char *name;
    size_t offset, size; /* Of its field in struct options. */
    enum option_kind kind;
    unsigned commands, required; /* Command bits: those that take it, and those that need it. */
    const char *value_name;
    const char *const *choices; /* Ends with NULL. */
    double least, most;
    const char *unset;   /* What happens without it, where the field's default does not tell. */
    const char *heading; /* On the first row of a group. */
    const char *help;
};

/* Ends with a row whose name is NULL. */
extern const struct option_row option_rows[];

struct option_text {
    char text[96];
};

struct options option_defaults(void);
const struct option_row *option_find(struct accrete_text name); /* NULL if there is none. */
struct option_text option_variable(const struct option_row *row);

/* Set the row's field from `value`, which must outlive the options. The error says what was expected. */
enum accrete_status option_parse(const struct option_row *row, const char *value, struct options *options,
                                 struct accrete_error *error);

/* The default as a user would write it; empty if there is none. */
struct option_text option_default(const struct option_row *row);

/* The row's choices, with `separator` between them. */
struct option_text option_choices(const struct option_row *row, const char *separator);

#endif
