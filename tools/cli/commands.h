/* The commands. Each reports a failure through `error`; main prints it and exits with status 2 for
 * ACCRETE_BAD_SETTING (wrong usage) and 1 for the rest. */
#ifndef ACCRETE_CLI_COMMANDS_H
#define ACCRETE_CLI_COMMANDS_H

#include "options.h"

typedef enum accrete_status command_function(const struct options *options, struct accrete_error *error);

command_function command_run;    /* Has brokers, input_topic, output_topic and store. */
command_function command_replay; /* Has the operand. */
command_function command_send;   /* Has the operand, brokers and input_topic. */
command_function command_watch;  /* Has brokers and output_topic. */
command_function command_query;
command_function command_export;
command_function command_verify;
command_function command_backup;

struct command {
    enum command_bit bit;
    const char *name;
    const char *operand; /* As shown in the usage line, or NULL if it takes none. */
    const char *summary;
    command_function *function;
};

/* Ends with a row whose name is NULL. */
extern const struct command commands[];

#endif
