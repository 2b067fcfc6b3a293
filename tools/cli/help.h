/* The help texts and the reference page, written to stdout from the tables of commands and options. */
#ifndef ACCRETE_CLI_HELP_H
#define ACCRETE_CLI_HELP_H

#include "commands.h"

void help_print_overview(void);
void help_print_command(const char *name);

/* The Markdown of docs/options.md. */
void help_print_reference(void);

/* The roff of accrete.1. */
void help_print_manual(void);

/* What may take the place of the last of `words`, which follow the program's name and end with NULL. Each
 * line has a word, a tab and its meaning. No line means that the shell should offer files. */
void help_print_completions(char **words);

/* ---- Parts that the texts share ---- */

extern const char help_option_rules[]; /* A Markdown list. */

/* As in `--store DIR`, with `separator` between choices. */
struct option_text help_spelling(const struct option_row *row, const char *separator);

/* One line. What may need escaping goes through `print`. */
void help_print_usage(const struct command *command, void (*print)(const char *text));

/* The commands that take the option. */
void help_print_takers(const struct option_row *row);

#endif
