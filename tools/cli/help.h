/* The help texts and the reference page, written to stdout from the tables of commands and options. */
#ifndef ACCRETE_CLI_HELP_H
#define ACCRETE_CLI_HELP_H

void help_print_overview(void);
void help_print_command(const char *name);

/* The Markdown of docs/options.md. */
void help_print_reference(void);

#endif
