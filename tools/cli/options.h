/* What the user asked for, gathered from flags, ACCRETE_* variables and the --config file. */
#ifndef ACCRETE_CLI_OPTIONS_H
#define ACCRETE_CLI_OPTIONS_H

#include "answers/filter.h"
#include "answers/question.h"
#include "kafka/options.h"
#include "models/model.h"

/* The commands, as bits. `replay` is COMMAND_SEND when it is told where in Kafka to send the trace. */
enum command_bit {
    COMMAND_RUN = 1U << 0U,
    COMMAND_REPLAY = 1U << 1U,
    COMMAND_SEND = 1U << 2U,
    COMMAND_WATCH = 1U << 3U,
    COMMAND_QUERY_STATS = 1U << 4U,
    COMMAND_EXPORT = 1U << 5U,
    COMMAND_VERIFY = 1U << 6U,
    COMMAND_BACKUP = 1U << 7U,
    COMMAND_SCORE = 1U << 8U,
    COMMAND_GENERATE_EVOLVING = 1U << 9U,
    COMMAND_GENERATE_WEB = 1U << 10U,
    COMMAND_GENERATE_PLANTED = 1U << 11U,
    COMMAND_PREDICT_EVOLVING = 1U << 12U,
    COMMAND_PREDICT_WEB = 1U << 13U,
    COMMAND_RECORD = 1U << 14U,
    COMMAND_QUERY_NODE = 1U << 15U,
    COMMAND_QUERY_COMMUNITY = 1U << 16U,
    COMMAND_QUERY_TOP = 1U << 17U,
    COMMAND_SERVE = 1U << 18U,
    COMMAND_RESTORE = 1U << 19U,
    COMMAND_QUERY_GRAPHS = 1U << 20U,
};

enum { OPTION_ROWS_MAX = 128 }; /* Room for the rows of the option table; any number will do. */

/* Strings are NULL when not given. Every other field holds its default. */
struct options {
    const char *operand; /* The trace, the model, what to export or query, or where to back up. */
    const char *second_operand;
    const char *config;
    const char *store;
    const char *graph;
    struct accrete_settings settings; /* Use options_settings, which knows what was given. */
    struct input_options input;
    struct kafka_options kafka;
    struct change_filter filter;
    struct question question; /* Its min_size is the filter's. */
    const char *http, *http_token;
    int64_t history_bytes;
    int64_t max_memory_bytes; /* 0: no limit. */
    double speed;             /* 0: as fast as possible. */
    bool quiet, sort, skip_bad, append;
    struct model model;
    const char *output, *truth, *plot;
    bool json;

    bool given[OPTION_ROWS_MAX]; /* By row of the option table. */
    struct owned_text *owned;    /* Strings from the config file and the environment. */
};

struct command;

/* Read `arguments` (those after the command's name, ending with NULL), the environment and the config file.
 * On OK, every option that *command requires is there. It may change *command to another row of
 * the same name. Call options_free whatever it returns. */
enum accrete_status options_read(struct options *options, const struct command **command, char **arguments,
                                 struct accrete_error *error);
void options_free(struct options *options);

/* True if the option of this name, such as "after-seq", came from any source. */
bool options_has(const struct options *options, const char *name);

/* The trace as messages name it. */
const char *options_trace_name(const struct options *options);

/* The input options, with the graphs that are to be read from a trace. */
struct input_options options_for_trace(const struct options *options);

/* BAD_SETTING if more than one of a command's input paths, which may be NULL, is "-". */
enum accrete_status options_check_stdin(const char *const *paths, size_t count, struct accrete_error *error);

/* `base`, with the engine options that were given put over it. */
struct accrete_settings options_settings(const struct options *options, struct accrete_settings base);

#endif
