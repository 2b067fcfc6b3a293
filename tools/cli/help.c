/* Laying out the help texts and the reference page. */
#include "help.h"

#include "commands.h"
#include "option_table.h"

#include <stdio.h>

enum { HELP_COLUMN = 34, LINE_COLUMNS = 100, TEXT_BYTES = 512 };

static const char reference_introduction[] =
    "# Options\n\n"
    "<!-- Generated: accrete help options > docs/options.md -->\n\n"
    "An option can come from a flag, a variable or a config file, in that order of precedence.\n\n"
    "| Source | Option | Switch | librdkafka property |\n"
    "|---|---|---|---|\n"
    "| Flag | `--time-scale 6h` or `--time-scale=6h` | `--directed` or `--directed=false` | "
    "`-X sasl.username=ann` |\n"
    "| Variable | `ACCRETE_TIME_SCALE=6h` | `ACCRETE_DIRECTED=true` | `ACCRETE_X_SASL_USERNAME=ann` |\n"
    "| `--config FILE` | `time-scale = 6h` | `directed = true` | `sasl.username = ann` under `[librdkafka]` "
    "|\n\n";

const char help_option_rules[] =
    "- A command ignores the variables and config lines that are meant for other commands. It refuses such\n"
    "  a flag, and any flag or config line with an unknown name. An empty variable counts as unset.\n"
    "- The config file is INI, with options at the top or under `[accrete]`. A comment is a line that "
    "starts\n"
    "  with `#` or `;`, or the rest of a line after a space and `;`. Values take no quotes. A line holds at\n"
    "  most 16,384 bytes.\n"
    "- Other users of a machine can see flags, so put passwords in a variable or the config file.\n"
    "- A duration is a number and a unit (`us`, `ms`, `s`, `m`, `h`, `d` or `w`), such as `1.5h`. A bare\n"
    "  number is seconds.\n"
    "- A size is a number of bytes, or a number and a unit: `KiB`, `MiB`, `GiB` or `TiB` (also written `K`,\n"
    "  `M`, `G` or `T`), or the decimal `KB`, `MB`, `GB` or `TB`.\n"
    "- A store remembers its engine options. They are the defaults when it is reopened, and a different\n"
    "  value is refused.\n";

struct option_text help_spelling(const struct option_row *row, const char *separator)
{
    struct option_text value = {""};
    if (row->value_name != NULL)
        (void)snprintf(value.text, sizeof value.text, "%s", row->value_name);
    else if (row->choices != NULL)
        value = option_choices(row, separator);
    struct option_text shown;
    (void)snprintf(shown.text, sizeof shown.text, "%s--%.30s%s%.50s",
                   row->kind == OPTION_PROPERTY ? "-X, " : "", row->name, *value.text != '\0' ? " " : "",
                   value.text);
    return shown;
}

void help_print_usage(const struct command *command, void (*print)(const char *text))
{
    printf("accrete %s ", command->name);
    if (command->operand != NULL) {
        print(command->operand);
        printf(" ");
    }
    for (const struct option_row *row = option_rows; row->name != NULL; row++) {
        if ((row->required & command->bit) == 0) continue;
        print(help_spelling(row, "|").text);
        printf(" ");
    }
    printf("[OPTIONS]\n");
}

static void print_plain(const char *text)
{
    printf("%s", text);
}

void help_print_overview(void)
{
    printf("Accrete keeps the communities of a changing graph up to date, event by event.\n\n");
    for (const struct command *command = commands; command->name != NULL; command++) {
        printf("  ");
        help_print_usage(command, print_plain);
        printf("      %s\n", command->summary);
    }
    printf("\n  accrete COMMAND --help    The options of one command.\n"
           "  accrete help options      All options, their variables and the config file, as Markdown.\n"
           "  accrete help man          The manual page, for `man -l -`.\n"
           "  accrete --version\n\n"
           "Exit status: 0 success, 1 failure or bad input, 2 wrong usage.\n");
}

static void print_option(const struct option_row *row)
{
    const struct option_text fallback = option_default(row);
    char text[TEXT_BYTES];
    if (*fallback.text != '\0')
        (void)snprintf(text, sizeof text, "%s Default: %s.", row->help, fallback.text);
    else
        (void)snprintf(text, sizeof text, "%s", row->help);

    int column = printf("  %-*s", HELP_COLUMN - 2, help_spelling(row, "|").text);
    for (const char *word = text; *word != '\0'; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (column + 1 + length > LINE_COLUMNS) column = printf("\n%*s", HELP_COLUMN, "") - 1;
        column += printf(" %.*s", length, word);
        word += length;
    }
    printf("\n");
}

static unsigned forms_of(const char *name)
{
    unsigned forms = 0;
    for (const struct command *command = commands; command->name != NULL; command++)
        if (strcmp(command->name, name) == 0) forms |= command->bit;
    return forms;
}

void help_print_command(const char *name)
{
    const unsigned forms = forms_of(name);
    for (const struct command *command = commands; command->name != NULL; command++) {
        if (strcmp(command->name, name) != 0) continue;
        printf("Usage: ");
        help_print_usage(command, print_plain);
        printf("  %s\n", command->summary);
    }
    const char *heading = NULL;
    for (const struct option_row *row = option_rows; row->name != NULL; row++) {
        if (row->heading != NULL) heading = row->heading;
        if ((row->commands & forms) == 0) continue;
        if (heading != NULL) printf("\n%s:\n", heading);
        heading = NULL;
        print_option(row);
    }
    const struct option_row *sample = option_rows + 1; /* Past --config, which a config file cannot name. */
    while ((sample->commands & forms) == 0 || sample->value_name == NULL) sample++;
    printf("\nAn option such as --%s can also come from %s, or from `%s = %s` in the config file.\n",
           sample->name, option_variable(sample).text, sample->name, sample->value_name);
}

/* A command whose rows all take the option is named once. */
void help_print_takers(const struct option_row *row)
{
    const char *separator = "";
    unsigned named = 0;
    for (const struct command *command = commands; command->name != NULL; command++) {
        if ((row->commands & command->bit & ~named) == 0) continue;
        const unsigned forms = forms_of(command->name);
        if ((row->commands & forms) == forms) {
            printf("%s%s", separator, command->name);
            named |= forms;
        } else {
            printf("%s%s%s", separator, command_title(command).text,
                   command->bit == COMMAND_REPLAY ? " to the engine" : "");
        }
        separator = ", ";
    }
}

void help_print_reference(void)
{
    printf("%s%s", reference_introduction, help_option_rules);
    for (const struct option_row *row = option_rows; row->name != NULL; row++) {
        if (row->heading != NULL)
            printf("\n## %s\n\n| Option | Meaning | Default | Commands |\n|---|---|---|---|\n", row->heading);
        const struct option_text fallback = option_default(row);
        const char *tick = *fallback.text != '\0' ? "`" : "";
        printf("| `%s` | %s | %s%s%s | ", help_spelling(row, "\\|").text, row->help, tick, fallback.text,
               tick);
        help_print_takers(row);
        printf(" |\n");
    }
}
