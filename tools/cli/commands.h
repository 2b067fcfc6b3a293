/* The commands. Each reports a failure through `error`; main prints it and exits with status 2 for
 * ACCRETE_BAD_SETTING (wrong usage) and 1 for the rest. */
#ifndef ACCRETE_CLI_COMMANDS_H
#define ACCRETE_CLI_COMMANDS_H

#include "option_table.h"

typedef enum accrete_status command_function(const struct options *options, struct accrete_error *error);

command_function command_run;    /* Has brokers, input_topic, output_topic and store. */
command_function command_replay; /* Has the operand. */
command_function command_send;   /* Has the operand, brokers and input_topic. */
command_function command_record; /* Has the operand, brokers and input_topic. */
command_function command_watch;  /* Has brokers and output_topic. */
command_function command_query_node, command_query_community; /* The second operand is the id. */
command_function command_query_top, command_query_stats, command_query_graphs;
command_function command_serve;
command_function command_export;
command_function command_verify;
command_function command_backup;
command_function command_restore; /* Has brokers, output_topic and store. */
command_function command_score;   /* Has both operands. */
command_function command_generate_evolving, command_generate_web, command_generate_planted;
command_function command_predict_evolving, command_predict_web; /* The second operand is the trace, if any. */

struct command {
    enum command_bit bit;
    const char *name;
    /* As shown in the usage line: NULL, one word or two, with an optional second in brackets. A word in
     * lower case chooses among the rows that have the same name. */
    const char *operand;
    const char *summary;
    command_function *function;
};

/* Ends with a row whose name is NULL. */
extern const struct command commands[];

/* The word that chooses this row among those of its name, as in `generate web`. Empty if none does. */
struct accrete_text command_form(const struct command *command);

/* How messages name the row: "watch", "generate web" or "replay to Kafka". */
struct option_text command_title(const struct command *command);

#endif
