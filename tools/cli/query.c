/* `accrete query`: answers about a store, as JSON. */
#include "answers/answers.h"
#include "commands.h"
#include "output.h"
#include "support/error.h"

static enum accrete_status print(answer_function *function, const struct options *options,
                                 struct accrete_error *error)
{
    struct inquiry inquiry = {.question = options->question, .indented = true};
    inquiry.question.id = options->second_operand;
    inquiry.question.min_size = options->filter.min_size;
    struct accrete_viewer *viewer = NULL;
    TRY(accrete_viewer_open(options->store, &viewer, error));
    struct buffer out = {0};
    enum accrete_status status = answer(viewer, function, &inquiry, &out, error);
    accrete_viewer_close(viewer);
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
