/* The manual page, in roff, from the tables of commands and options. */
#include "help.h"

#include <stdio.h>

/* Markdown's backticks become bold. Left alone, roff would typeset dashes and quotes that a shell refuses. */
static void print_escaped(const char *text)
{
    bool bold = false;
    printf("\\&");
    for (const char *c = text; *c != '\0'; c++) {
        switch (*c) {
        case '`':
            bold = !bold;
            printf("\\f%c", bold ? 'B' : 'R');
            break;
        case '-':
            printf("\\-");
            break;
        case '\\':
            printf("\\e");
            break;
        case '\'':
            printf("\\(aq");
            break;
        default:
            putchar(*c);
        }
    }
}

static void print_line(const char *text)
{
    print_escaped(text);
    printf("\n");
}

static void print_commands(void)
{
    printf(".SH COMMANDS\n");
    for (const struct command *command = commands; command->name != NULL; command++) {
        printf(".TP\n.B ");
        help_print_usage(command, print_escaped);
        print_line(command->summary);
    }
}

static void print_rules(void)
{
    for (const char *rest = help_option_rules; *rest != '\0'; rest += strcspn(rest, "\n") + 1) {
        char line[256];
        (void)snprintf(line, sizeof line, "%.*s", (int)strcspn(rest, "\n"), rest);
        if (*line == '-') printf(".IP \\(bu 2\n");
        print_line(line + strlen("- "));
    }
}

static void print_options(void)
{
    printf(".SH OPTIONS\n");
    print_line(
        "An option can come from a flag (`--time-scale 6h`), a variable (`ACCRETE_TIME_SCALE=6h`) or a "
        "config file (`time-scale = 6h`), in that order of precedence. So can a librdkafka property: "
        "`-X sasl.username=ann`, `ACCRETE_X_SASL_USERNAME=ann`, or a line under `[librdkafka]`.");
    print_rules();
    for (const struct option_row *row = option_rows; row->name != NULL; row++) {
        if (row->heading != NULL) printf(".SS %s\n", row->heading);
        printf(".TP\n.B ");
        print_line(help_spelling(row, "|").text);
        print_line(row->help);
        const struct option_text fallback = option_default(row);
        if (*fallback.text != '\0') {
            printf("Default: ");
            print_escaped(fallback.text);
            printf(".\n");
        }
        printf(".br\nFor: ");
        help_print_takers(row);
        printf(".\n");
    }
}

void help_print_manual(void)
{
    printf(".TH ACCRETE 1 \"\" \"Accrete %s\" \"User Commands\"\n.nh\n.ad l\n", ACCRETE_VERSION);
    printf(".SH NAME\naccrete \\- keep the communities of a changing graph up to date\n");
    printf(".SH SYNOPSIS\n.B accrete\n.I COMMAND\n.RI [ OPERANDS \"] [\" OPTIONS ]\n");
    printf(".SH DESCRIPTION\n");
    print_line(
        "Accrete reads insertions and deletions of nodes and edges from a file or from Kafka, and after "
        "each one tells which communities were born, split, merged or died, and which nodes moved. "
        "Data goes to standard output, and progress and diagnostics to standard error.");
    print_commands();
    print_options();
    printf(".SH EXIT STATUS\n0 for success, 1 for a failure or bad input, and 2 for wrong usage.\n");
    printf(".SH EXAMPLES\n.nf\n");
    print_line("accrete replay payments.csv --store graph > changes.jsonl");
    print_line("accrete export --store graph members > members.csv");
    printf(".fi\n.SH SEE ALSO\n");
    print_line("Under the prefix where Accrete is installed, `share/doc/accrete` has the full manual, and "
               "`share/accrete` the protobuf schemas and example programs.");
}
