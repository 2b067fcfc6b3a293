/* `accrete query`: answers about a store, as JSON. */
#include "answers/graphs.h"
#include "commands.h"
#include "output.h"
#include "state.h"
#include "support/error.h"

static enum accrete_status print(answer_function *function, const struct options *options,
                                 struct accrete_error *error)
{
    struct inquiry inquiry = {.question = options->question, .indented = true};
    inquiry.question.id = options->second_operand;
    inquiry.question.min_size = options->filter.min_size;
    const bool or_all = function == answer_stats || function == answer_graphs;
    struct buffer out = {0};
    enum accrete_status status = state_open_source(&inquiry.source, options, or_all, error);
    if (status == ACCRETE_OK) status = answer(function, &inquiry, &out, error);
    state_close_source(&inquiry.source);
    if (status == ACCRETE_OK) status = output_flush(&out, error);
    buffer_free(&out);
    return status;
}

enum accrete_status command_query_node(const struct options *options, struct accrete_error *error)
{
    return print(answer_node, options, error);
}

enum accrete_status command_query_community(const struct options *options, struct accrete_error *error)
{
    return print(answer_community, options, error);
}

enum accrete_status command_query_top(const struct options *options, struct accrete_error *error)
{
    return print(answer_top, options, error);
}

enum accrete_status command_query_stats(const struct options *options, struct accrete_error *error)
{
    return print(answer_stats, options, error);
}

enum accrete_status command_query_graphs(const struct options *options, struct accrete_error *error)
{
    return print(answer_graphs, options, error);
}
