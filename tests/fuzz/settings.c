/* Fuzzes flags, the config file and the values of options. No command is run. */
#include "values.h"

#include "cli/commands.h"

#include <stdlib.h>
#include <unistd.h>

enum { ARGUMENTS_MAX = 32 };

/* Stands in for the program's table, which would bring every command with it. */
const struct command commands[] = {
    {.bit = COMMAND_RUN, .name = "run"},
    {.bit = COMMAND_REPLAY, .name = "replay", .operand = "TRACE"},
    {.bit = COMMAND_SEND, .name = "replay", .operand = "TRACE"},
    {.bit = COMMAND_WATCH, .name = "watch"},
    {.bit = COMMAND_QUERY_NODE, .name = "query", .operand = "node ID"},
    {.bit = COMMAND_QUERY_TOP, .name = "query", .operand = "top"},
    {.bit = COMMAND_SCORE, .name = "score", .operand = "FOUND TRUTH"},
    {.bit = COMMAND_GENERATE_EVOLVING, .name = "generate", .operand = "evolving"},
    {.bit = COMMAND_GENERATE_PLANTED, .name = "generate", .operand = "planted"},
    {.bit = COMMAND_PREDICT_WEB, .name = "predict", .operand = "web [TRACE]"},
    {0},
};

static void read_options(const struct command *command, char **arguments)
{
    struct options options;
    struct accrete_error error;
    const enum accrete_status status = options_read(&options, &command, arguments, &error);
    if (status == ACCRETE_OK) {
        /* What the options allow, the engine must accept. */
        const struct accrete_settings settings = options_settings(&options, accrete_default_settings());
        struct accrete *engine = NULL;
        REQUIRE_OK(accrete_create(&settings, &engine, &error), error);
        accrete_destroy(engine);
        for (size_t i = 0; i < options.kafka.property_count; i++)
            REQUIRE(strchr(options.kafka.properties[i], '=') != NULL);
    } else {
        REQUIRE(status == ACCRETE_BAD_SETTING);
        require_message(error.message);
    }
    options_free(&options);
}

void fuzz_settings(struct accrete_text input)
{
    const struct command *command = &commands[take_byte(&input) % (sizeof commands / sizeof *commands - 1)];
    char *line = take_line(&input);
    /* The only file that may be opened is the one made here. */
    if (strstr(line, "--config") == NULL) {
        const int file = file_holding(input);
        struct path path = path_of(file);
        char *arguments[ARGUMENTS_MAX + 1] = {"--config", path.text};
        char *rest = *line ? line : NULL;
        for (size_t count = 2; count < ARGUMENTS_MAX; count++) arguments[count] = strsep(&rest, " ");
        read_options(command, arguments);
        close(file);
    }
    free(line);
}
