/* Shell completion, from the tables of commands and options. The scripts in tools/package ask for it. */
#include "help.h"

#include <ctype.h>
#include <stdio.h>

/* What has been typed. */
struct line {
    const char *command;
    struct accrete_text operand;      /* The first, or empty. */
    const struct option_row *waiting; /* The option whose value is being typed, or NULL. */
    const char *word;                 /* The one to complete. */
};

/* The candidate is `before` and `rest` together. */
static void offer(const char *word, struct accrete_text before, struct accrete_text rest, const char *meaning)
{
    char candidate[256];
    (void)snprintf(candidate, sizeof candidate, "%.*s%.*s", (int)before.length, before.bytes,
                   (int)rest.length, rest.bytes);
    if (strncmp(candidate, word, strlen(word)) == 0) printf("%s\t%s\n", candidate, meaning);
}

static void offer_word(const char *word, const char *candidate, const char *meaning)
{
    offer(word, text_of(""), text_of(candidate), meaning);
}

static void offer_commands(const char *word)
{
    for (const struct command *command = commands; command->name != NULL; command++)
        if (command == commands || strcmp(command[-1].name, command->name) != 0)
            offer_word(word, command->name, command->summary);
}

/* The words in lower case that a usage line begins with, as in `members|edges` or `web [TRACE]`. */
static bool next_keyword(const char **rest, struct accrete_text *keyword)
{
    if (*rest == NULL || !islower((unsigned char)**rest)) return false;
    *keyword = (struct accrete_text){*rest, strcspn(*rest, "| ")};
    *rest += keyword->length + ((*rest)[keyword->length] == '|');
    return true;
}

static void offer_operands(const struct line *line)
{
    for (const struct command *command = commands; command->name != NULL; command++) {
        if (strcmp(command->name, line->command) != 0) continue;
        struct accrete_text keyword;
        for (const char *rest = command->operand; next_keyword(&rest, &keyword);)
            offer(line->word, text_of(""), keyword, command->summary);
    }
}

static void offer_options(const struct line *line)
{
    unsigned named = 0, chosen = 0;
    for (const struct command *command = commands; command->name != NULL; command++) {
        if (strcmp(command->name, line->command) != 0) continue;
        named |= command->bit;
        if (line->operand.length > 0 && text_equal(command_form(command), line->operand))
            chosen |= command->bit;
    }
    for (const struct option_row *row = option_rows; row->name != NULL; row++)
        if ((row->commands & (chosen != 0 ? chosen : named)) != 0)
            offer(line->word, text_of("--"), text_of(row->name), row->help);
    offer_word(line->word, "--help", "Show the options of this command.");
}

/* `value` is the end of `word`. */
static void offer_values(const struct option_row *row, const char *word, const char *value)
{
    if (row == NULL || row->choices == NULL) return;
    const char *comma = row->kind == OPTION_CHOICES ? strrchr(value, ',') : NULL;
    const struct accrete_text before = {word, (size_t)((comma != NULL ? comma + 1 : value) - word)};
    for (const char *const *choice = row->choices; *choice != NULL; choice++)
        offer(word, before, text_of(*choice), "");
}

static const struct option_row *row_of(const char *flag)
{
    if (strcmp(flag, "-X") == 0) return option_find(text_of("kafka-property"));
    if (strncmp(flag, "--", 2) != 0) return NULL;
    return option_find((struct accrete_text){flag + 2, strcspn(flag + 2, "=")});
}

static struct line read_line(char **words)
{
    struct line line = {.command = *words++};
    for (; words[1] != NULL; words++) {
        const struct option_row *row = row_of(*words);
        if (line.waiting != NULL)
            line.waiting = NULL;
        else if (row != NULL && row->kind != OPTION_SWITCH && strchr(*words, '=') == NULL)
            line.waiting = row;
        else if (row == NULL && line.operand.length == 0)
            line.operand = text_of(*words);
    }
    line.word = *words;
    return line;
}

void help_print_completions(char **words)
{
    if (words[0] == NULL) return;
    if (words[1] == NULL) {
        offer_commands(words[0]);
        offer_word(words[0], "help", "Explain a command.");
        if (*words[0] == '-') offer_word(words[0], "--help", "List the commands.");
        if (*words[0] == '-') offer_word(words[0], "--version", "Print the version.");
        return;
    }
    const struct line line = read_line(words);
    const char *equals = strchr(line.word, '=');
    if (strcmp(line.command, "help") == 0) {
        offer_commands(line.word);
        offer_word(line.word, "options", "All options, as Markdown.");
        offer_word(line.word, "man", "The manual page.");
    } else if (line.waiting != NULL) {
        offer_values(line.waiting, line.word, line.word);
    } else if (equals != NULL) {
        offer_values(row_of(line.word), line.word, equals + 1);
    } else if (*line.word == '-') {
        offer_options(&line);
    } else if (line.operand.length == 0) {
        offer_operands(&line);
    }
}
