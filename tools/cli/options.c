/* Gathering options from their three sources, and settling which value counts. */
#include "options.h"

#include "commands.h"
#include "config_file.h"
#include "option_table.h"
#include "store/graphs.h"
#include "support/error.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PROPERTY_VARIABLE "ACCRETE_X_"

/* In rising order of precedence. */
enum source { FROM_NOWHERE, FROM_CONFIG, FROM_ENVIRONMENT, FROM_FLAG, SOURCES };

struct owned_text {
    struct owned_text *next;
    _Alignas(void *) char bytes[];
};

struct candidate {
    enum source source;
    const char *value;
    int line;
};

struct gathering {
    struct options *options;
    struct candidate candidates[OPTION_ROWS_MAX]; /* The best so far for each row. */
    struct buffer properties[SOURCES];            /* Arrays of strings. */
};

/* Memory that lasts until options_free, or NULL. */
static void *own(struct options *options, size_t size)
{
    struct owned_text *owned = malloc(sizeof *owned + size);
    if (owned == NULL) return NULL;
    owned->next = options->owned;
    options->owned = owned;
    return owned->bytes;
}

static char *own_joined(struct options *options, const char *first, const char *middle, const char *last)
{
    const size_t size = strlen(first) + strlen(middle) + strlen(last) + 1;
    char *joined = own(options, size);
    if (joined != NULL) (void)snprintf(joined, size, "%s%s%s", first, middle, last);
    return joined;
}

void options_free(struct options *options)
{
    while (options->owned != NULL) {
        struct owned_text *owned = options->owned;
        options->owned = owned->next;
        free(owned);
    }
}

const char *options_trace_name(const struct options *options)
{
    return strcmp(options->operand, "-") == 0 ? "stdin" : options->operand;
}

struct input_options options_for_trace(const struct options *options)
{
    struct input_options input = options->input;
    input.graph = options->graph;
    input.graph_per_key = options->kafka.graph_per_key;
    return input;
}

static const struct option_row *row_named(const char *name)
{
    return option_find(text_of(name));
}

static const struct candidate *candidate_named(const struct gathering *gathering, const char *name)
{
    return &gathering->candidates[row_named(name) - option_rows];
}

/* Its name in the usage line, or NULL. */
static const char *second_operand(const struct command *command)
{
    const char *space = command->operand != NULL ? strchr(command->operand, ' ') : NULL;
    return space != NULL ? space + 1 : NULL;
}

/* A null value is a copy that could not be made. */
static enum accrete_status offer(struct gathering *gathering, const struct option_row *row,
                                 struct candidate candidate, struct accrete_error *error)
{
    if (candidate.value == NULL) return error_no_memory(error);
    if (row->kind == OPTION_PROPERTY) {
        /* The text is not shown, since it may be a password. */
        if (candidate.value[0] == '=' || strchr(candidate.value, '=') == NULL)
            return error_set(error, ACCRETE_BAD_SETTING, "-X (--%s) expects KEY=VALUE", row->name);
        struct buffer *properties = &gathering->properties[candidate.source];
        buffer_append(properties, (const void *)&candidate.value, sizeof candidate.value);
        if (properties->failed) return error_no_memory(error);
    }
    struct candidate *best = &gathering->candidates[row - option_rows];
    if (candidate.source >= best->source) *best = candidate;
    return ACCRETE_OK;
}

static enum accrete_status unexpected(const char *argument, struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_SETTING, "unexpected argument %s", quote(text_of(argument)).text);
}

/* ---- The sources ---- */

/* Read the flag at *next, and leave *next on its last argument. The list ends with NULL. */
static enum accrete_status gather_flag(struct gathering *gathering, char ***next, struct accrete_error *error)
{
    const char *flag = **next;
    const size_t length = flag[1] == '-' ? strcspn(flag, "=") : 2;
    const char *value = flag[length] == '\0' ? NULL : flag + length + (flag[1] == '-');
    const struct option_row *row = NULL;
    if (flag[1] == '-') row = option_find((struct accrete_text){flag + 2, length - 2});
    if (flag[1] == 'X') row = row_named("kafka-property");
    if (row == NULL)
        return error_set(error, ACCRETE_BAD_SETTING, "unknown option %s",
                         quote((struct accrete_text){flag, strcspn(flag, "=")}).text);

    if (value == NULL && row->kind == OPTION_SWITCH) value = "true";
    if (value == NULL) {
        value = *++*next;
        if (value == NULL || strncmp(value, "--", 2) == 0)
            return error_set(error, ACCRETE_BAD_SETTING, "%s needs a value", flag);
    }
    return offer(gathering, row, (struct candidate){FROM_FLAG, value, 0}, error);
}

static enum accrete_status gather_arguments(struct gathering *gathering, const struct command *command,
                                            char **arguments, struct accrete_error *error)
{
    bool flags_ended = false;
    for (char **next = arguments; *next != NULL; next++) {
        const char *argument = *next;
        if (!flags_ended && strcmp(argument, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && argument[0] == '-' && argument[1] != '\0')
            TRY(gather_flag(gathering, &next, error));
        else if (command->operand != NULL && gathering->options->operand == NULL)
            gathering->options->operand = argument;
        else if (second_operand(command) != NULL && gathering->options->second_operand == NULL)
            gathering->options->second_operand = argument;
        else if (candidate_named(gathering, "kafka-property")->source == FROM_FLAG ||
                 candidate_named(gathering, "http-token")->source == FROM_FLAG)
            return error_set(error, ACCRETE_BAD_SETTING,
                             "argument %td is unexpected, and is not shown as it may be part of a password; "
                             "quote a value that has spaces",
                             next - arguments + 2);
        else
            return unexpected(argument, error);
    }
    return ACCRETE_OK;
}

/* Other ACCRETE_* variables are left alone: orchestrators and scripts set their own. */
static enum accrete_status gather_environment(struct gathering *gathering, struct accrete_error *error)
{
    for (const struct option_row *row = option_rows; row->name != NULL; row++) {
        const char *value = getenv(option_variable(row).text);
        if (value != NULL && *value != '\0')
            TRY(offer(gathering, row, (struct candidate){FROM_ENVIRONMENT, value, 0}, error));
    }
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strncmp(*variable, PROPERTY_VARIABLE, strlen(PROPERTY_VARIABLE)) != 0) continue;
        char *property = own_joined(gathering->options, *variable + strlen(PROPERTY_VARIABLE), "", "");
        for (char *c = property; c != NULL && *c != '=' && *c != '\0'; c++)
            *c = (char)(*c == '_' ? '.' : tolower((unsigned char)*c));
        TRY(offer(gathering, row_named("kafka-property"), (struct candidate){FROM_ENVIRONMENT, property, 0},
                  error));
    }
    return ACCRETE_OK;
}

static enum accrete_status gather_config_entry(void *context, const struct config_entry *entry,
                                               struct accrete_error *error)
{
    struct gathering *gathering = context;
    const bool is_property = strcmp(entry->section, "librdkafka") == 0;
    if (!is_property && *entry->section != '\0' && strcmp(entry->section, "accrete") != 0)
        return error_set(error, ACCRETE_BAD_SETTING, "unknown section %s; expected [accrete] or [librdkafka]",
                         quote(text_of(entry->section)).text);
    const struct option_row *row = row_named(is_property ? "kafka-property" : entry->name);
    if (row == NULL)
        return error_set(error, ACCRETE_BAD_SETTING, "unknown option %s", quote(text_of(entry->name)).text);
    if (row == row_named("config"))
        return error_set(error, ACCRETE_BAD_SETTING, "a config file cannot name another");
    const char *value = is_property ? own_joined(gathering->options, entry->name, "=", entry->value)
                                    : own_joined(gathering->options, entry->value, "", "");
    return offer(gathering, row, (struct candidate){FROM_CONFIG, value, entry->line}, error);
}

/* ---- Settling ---- */

static bool has_flag_only_for(const struct gathering *gathering, enum command_bit bit)
{
    for (size_t i = 0; option_rows[i].name != NULL; i++)
        if (gathering->candidates[i].source == FROM_FLAG &&
            (option_rows[i].commands & (COMMAND_REPLAY | COMMAND_SEND)) == bit)
            return true;
    return false;
}

/* Flags choose between the two forms of `replay`, since the other sources may be shared with `run`. */
static enum accrete_status choose_replay(const struct gathering *gathering, const struct command **command,
                                         struct accrete_error *error)
{
    if (!has_flag_only_for(gathering, COMMAND_SEND)) {
        if (has_flag_only_for(gathering, COMMAND_REPLAY) ||
            candidate_named(gathering, "brokers")->source == FROM_NOWHERE ||
            candidate_named(gathering, "input-topic")->source == FROM_NOWHERE)
            return ACCRETE_OK;
        if (candidate_named(gathering, "store")->source != FROM_NOWHERE)
            return error_set(error, ACCRETE_BAD_SETTING,
                             "both a store and an input topic are configured; say where the trace goes "
                             "with the flag --store or --input-topic");
    }
    for (*command = commands; (*command)->bit != COMMAND_SEND;) ++*command;
    return ACCRETE_OK;
}

/* Where a command has a row for each model or question, the first operand says which. *command is the first
 * of them. */
static enum accrete_status choose_form(const char *operand, const struct command **command,
                                       struct accrete_error *error)
{
    const char *name = (*command)->name;
    if (command_form(*command).length == 0) return ACCRETE_OK;
    error_format(error, "%s expects", name);
    for (const struct command *row = *command; row->name != NULL && strcmp(row->name, name) == 0; row++) {
        const struct accrete_text form = command_form(row);
        error_format(error, "%s%s %.*s", error->message, row == *command ? "" : " or", (int)form.length,
                     form.bytes);
        if (operand == NULL || !text_equal(form, text_of(operand))) continue;
        *command = row;
        return ACCRETE_OK;
    }
    if (operand != NULL) error_format(error, "%s, not %s", error->message, quote(text_of(operand)).text);
    return ACCRETE_BAD_SETTING;
}

static enum accrete_status settle_value(struct gathering *gathering, size_t index,
                                        struct accrete_error *error)
{
    const struct option_row *row = &option_rows[index];
    const struct candidate *candidate = &gathering->candidates[index];
    gathering->options->given[index] = true;
    if (option_parse(row, candidate->value, gathering->options, error) == ACCRETE_OK) return ACCRETE_OK;

    error_format(error, "expects %s, not %s", error->message, quote(text_of(candidate->value)).text);
    if (candidate->source == FROM_FLAG)
        error_format(error, "--%s %s", row->name, error->message);
    else if (candidate->source == FROM_ENVIRONMENT)
        error_format(error, "%s %s", option_variable(row).text, error->message);
    else
        error_format(error, "%s:%d: %s %s", gathering->options->config, candidate->line, row->name,
                     error->message);
    return ACCRETE_BAD_SETTING;
}

/* A variable or a config file may serve several commands, so only a flag can be out of place. */
static enum accrete_status settle_values(struct gathering *gathering, const struct command *command,
                                         struct accrete_error *error)
{
    const struct option_text title = command_title(command);
    const char *second = second_operand(command);
    for (size_t i = 0; option_rows[i].name != NULL; i++) {
        const enum source source = gathering->candidates[i].source;
        if (source != FROM_NOWHERE && (option_rows[i].commands & command->bit) != 0)
            TRY(settle_value(gathering, i, error));
        else if (source == FROM_FLAG)
            return error_set(error, ACCRETE_BAD_SETTING, "--%s is not an option of %s", option_rows[i].name,
                             title.text);
    }
    if ((command->operand != NULL && gathering->options->operand == NULL) ||
        (second != NULL && *second != '[' && gathering->options->second_operand == NULL))
        return error_set(error, ACCRETE_BAD_SETTING, "%s needs %s", command->name, command->operand);
    if (second == NULL && gathering->options->second_operand != NULL)
        return unexpected(gathering->options->second_operand, error);
    for (size_t i = 0; option_rows[i].name != NULL; i++)
        if ((option_rows[i].required & command->bit) != 0 && gathering->candidates[i].source == FROM_NOWHERE)
            return error_set(error, ACCRETE_BAD_SETTING, "%s needs --%s", title.text, option_rows[i].name);
    return ACCRETE_OK;
}

/* In rising order of precedence, because the last setting of a property wins. */
static enum accrete_status settle_properties(struct gathering *gathering, struct accrete_error *error)
{
    struct buffer *all = &gathering->properties[FROM_NOWHERE];
    for (size_t source = FROM_CONFIG; source < SOURCES; source++)
        buffer_append(all, gathering->properties[source].bytes, gathering->properties[source].length);
    void *list = own(gathering->options, all->length);
    if (list == NULL || all->failed) return error_no_memory(error);
    if (all->length > 0) memcpy(list, all->bytes, all->length);
    gathering->options->kafka.properties = (const char *const *)list;
    gathering->options->kafka.property_count = all->length / sizeof(const char *);
    return ACCRETE_OK;
}

static enum accrete_status gather_and_settle(struct gathering *gathering, const struct command **command,
                                             char **arguments, struct accrete_error *error)
{
    TRY(gather_arguments(gathering, *command, arguments, error));
    TRY(gather_environment(gathering, error));
    const char *config = candidate_named(gathering, "config")->value;
    if (config != NULL) TRY(config_file_read(config, gather_config_entry, gathering, error));
    if ((*command)->bit == COMMAND_REPLAY) TRY(choose_replay(gathering, command, error));
    TRY(choose_form(gathering->options->operand, command, error));
    TRY(settle_values(gathering, *command, error));
    const char *graph = gathering->options->graph;
    if (graph != NULL && graph_name_check("--graph", text_of(graph), error) != ACCRETE_OK)
        return ACCRETE_BAD_SETTING;
    return settle_properties(gathering, error);
}

enum accrete_status options_read(struct options *options, const struct command **command, char **arguments,
                                 struct accrete_error *error)
{
    *options = option_defaults();
    struct gathering gathering = {.options = options};
    const enum accrete_status status = gather_and_settle(&gathering, command, arguments, error);
    for (size_t source = 0; source < SOURCES; source++) buffer_free(&gathering.properties[source]);
    return status;
}

enum accrete_status options_check_stdin(const char *const *paths, size_t count, struct accrete_error *error)
{
    size_t readers = 0;
    for (size_t i = 0; i < count; i++) readers += paths[i] != NULL && strcmp(paths[i], "-") == 0;
    if (readers > 1) return error_set(error, ACCRETE_BAD_SETTING, "only one input can be standard input");
    return ACCRETE_OK;
}
