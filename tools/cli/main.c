/* The accrete program: finds the command, runs it and turns its result into an exit status. */
#include "commands.h"
#include "help.h"
#include "progress.h"
#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

const struct command commands[] = {
    {COMMAND_RUN, "run", NULL, "The service: read events from Kafka and publish the changes.", command_run},
    {COMMAND_REPLAY, "replay", "TRACE",
     "Run a trace (- is stdin) through the engine, and print the changes as JSON Lines.", command_replay},
    {COMMAND_SEND, "replay", "TRACE", "Send a trace to Kafka.", command_send},
    {COMMAND_RECORD, "record", "TRACE",
     "Save a topic as a trace (- is stdout), in the order in which run would apply it.", command_record},
    {COMMAND_WATCH, "watch", NULL, "Print the published changes as JSON Lines.", command_watch},
    {COMMAND_QUERY_NODE, "query", "node ID",
     "Print a node's community, strongest attractors and recent moves, as JSON.", command_query_node},
    {COMMAND_QUERY_COMMUNITY, "query", "community ID",
     "Print a community's size, density, centre, members, neighbours and lineage.", command_query_community},
    {COMMAND_QUERY_TOP, "query", "top", "Print the largest, densest or fastest growing communities.",
     command_query_top},
    {COMMAND_QUERY_STATS, "query", "stats", "Print a store's counts, modularity and settings.",
     command_query_stats},
    {COMMAND_QUERY_GRAPHS, "query", "graphs",
     "Print the names and sizes of the graphs of run --graph-per-key.", command_query_graphs},
    {COMMAND_SERVE, "serve", NULL, "Show a store in a web page, and answer queries over HTTP.",
     command_serve},
    {COMMAND_EXPORT, "export", "members|edges|changes|graphml",
     "Print a store's members or edges as CSV, its changes as JSON Lines, or its graph as GraphML.",
     command_export},
    {COMMAND_VERIFY, "verify", NULL, "Recount everything in a store from its edges.", command_verify},
    {COMMAND_BACKUP, "backup", "DESTINATION", "Copy a store to a new directory, even while it is in use.",
     command_backup},
    {COMMAND_RESTORE, "restore", NULL, "Rebuild a store from its changelog in Kafka, or bring it up to date.",
     command_restore},
    {COMMAND_SCORE, "score", "GRAPH MEMBERS",
     "Print the modularity and EQ of communities on a trace's final graph, and NMI and AMI against a truth.",
     command_score},
    {COMMAND_GENERATE_EVOLVING, "generate", "evolving", "Write a trace of Zhang and Zhao's evolving network.",
     command_generate_evolving},
    {COMMAND_GENERATE_WEB, "generate", "web", "Write a trace of the web community evolution model.",
     command_generate_web},
    {COMMAND_GENERATE_PLANTED, "generate", "planted",
     "Write a trace of known groups that are born, grow, merge, split and die.", command_generate_planted},
    {COMMAND_PREDICT_EVOLVING, "predict", "evolving [TRACE]",
     "Print the degrees that the theory expects, beside those of a trace.", command_predict_evolving},
    {COMMAND_PREDICT_WEB, "predict", "web [TRACE]",
     "Print the community sizes and degrees that the theory expects, beside those of a trace.",
     command_predict_web},
    {0},
};

/* If a standard stream is closed, the store's file could get its number, and output would land in the
 * store. A stand-in that is open in the wrong direction holds the number and still fails when used. */
static void hold_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool is_help_flag(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool asks_for_help(char **arguments)
{
    for (; *arguments != NULL && strcmp(*arguments, "--") != 0; arguments++)
        if (is_help_flag(*arguments)) return true;
    return false;
}

static enum accrete_status find_command(const char *name, const struct command **command,
                                        struct accrete_error *error)
{
    for (*command = commands; (*command)->name != NULL; ++*command)
        if (strcmp((*command)->name, name) == 0) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "expected a command first, not %s (see accrete --help)",
                     quote((struct accrete_text){name, strcspn(name, "=")}).text);
}

static enum accrete_status print_help(const char *topic, struct accrete_error *error)
{
    const struct command *command = NULL;
    if (topic == NULL) {
        help_print_overview();
    } else if (strcmp(topic, "options") == 0) {
        help_print_reference();
    } else if (strcmp(topic, "man") == 0) {
        help_print_manual();
    } else {
        TRY(find_command(topic, &command, error));
        help_print_command(command->name);
    }
    return ACCRETE_OK;
}

static enum accrete_status dispatch(const char *name, char **arguments, struct accrete_error *error)
{
    if (strcmp(name, "--version") == 0) {
        printf("accrete %s\n", ACCRETE_VERSION);
        return ACCRETE_OK;
    }
    if (strcmp(name, "--complete") == 0) {
        help_print_completions(arguments);
        return ACCRETE_OK;
    }
    if (is_help_flag(name) || strcmp(name, "help") == 0) return print_help(arguments[0], error);
    if (asks_for_help(arguments)) return print_help(name, error);

    const struct command *command = NULL;
    TRY(find_command(name, &command, error));
    struct options options;
    enum accrete_status status = options_read(&options, &command, arguments, error);
    if (status == ACCRETE_OK)
        status = command->function(&options, error);
    else if (status == ACCRETE_BAD_SETTING)
        error_format(error, "%s (see accrete %s --help)", error->message, name);
    options_free(&options);
    return status;
}

int main(int count, char **arguments)
{
    hold_standard_streams();
    /* A closed pipe and a file size limit then show as write errors, which are reported. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    struct accrete_error error = {"expected a command, such as replay or run (see accrete --help)"};
    enum accrete_status status =
        count < 2 ? ACCRETE_BAD_SETTING : dispatch(arguments[1], arguments + 2, &error);
    if (status == ACCRETE_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = error_set(&error, ACCRETE_FAILED, "cannot write to standard output: %s", strerror(errno));
    if (status == ACCRETE_OK) return EXIT_SUCCESS;
    note("%s", error.message);
    return status == ACCRETE_BAD_SETTING ? EXIT_USAGE : EXIT_FAILURE;
}
