/* `accrete generate`: a model's trace, and its true communities. */
#include "models/generate.h"
#include "commands.h"
#include "destination.h"
#include "progress.h"
#include "support/error.h"

#include <inttypes.h>

static enum accrete_status write_files(enum model_kind kind, const struct options *options,
                                       struct destination *trace, struct destination *truth,
                                       struct accrete_error *error)
{
    const bool has_truth = truth->path != NULL;
    TRY(destination_open(trace, error));
    TRY(destination_open(truth, error));
    if (has_truth && (trace->descriptor == truth->descriptor || destination_overwrites(trace, truth->path)))
        return error_set(error, ACCRETE_BAD_SETTING, "the trace and --truth would go to the same file");

    const struct model_output events = {destination_write, trace}, members = {destination_write, truth};
    uint64_t count = 0;
    TRY(model_generate(kind, &options->model, &events, has_truth ? &members : NULL, &count, error));
    note("%" PRIu64 " events in %" PRId64 " steps", count, options->model.steps);
    return ACCRETE_OK;
}

static enum accrete_status generate(enum model_kind kind, const struct options *options,
                                    struct accrete_error *error)
{
    TRY(model_check(kind, &options->model, error));
    struct destination trace = {.path = options->output}, truth = {.path = options->truth};
    enum accrete_status status = write_files(kind, options, &trace, &truth, error);
    status = destination_close(&trace, status, error);
    return destination_close(&truth, status, error);
}

enum accrete_status command_generate_evolving(const struct options *options, struct accrete_error *error)
{
    return generate(MODEL_EVOLVING, options, error);
}

enum accrete_status command_generate_web(const struct options *options, struct accrete_error *error)
{
    return generate(MODEL_WEB, options, error);
}

enum accrete_status command_generate_planted(const struct options *options, struct accrete_error *error)
{
    return generate(MODEL_PLANTED, options, error);
}
