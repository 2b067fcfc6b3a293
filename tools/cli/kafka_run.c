/* `accrete run`: the service, between two Kafka topics. */
#include "commands.h"
#include "kafka/service.h"
#include "kafka_setup.h"
#include "live.h"
#include "progress.h"
#include "support/error.h"

static enum accrete_status run(struct state *state, struct live *live, const struct options *options,
                               struct accrete_error *error)
{
    struct kafka_context context;
    TRY(kafka_setup(options, "any stored changes are safe, and the next start publishes them", &context,
                    error));
    TRY(live_open(live, state, options, error));
    TRY(state_load(state, options, error));
    struct progress progress = progress_start(state->engine, false);
    const struct pipeline pipeline = {.engine = state->engine,
                                      .store = state->store,
                                      .max_memory_bytes = (uint64_t)options->max_memory_bytes,
                                      .report = progress_report,
                                      .report_context = &progress,
                                      .meter = live->meter};
    uint64_t rejected = 0;
    TRY(kafka_serve(&context, &options->input, pipeline, &rejected, error));
    progress_summary(&progress, state->engine, rejected, "dead letters");
    return ACCRETE_OK;
}

enum accrete_status command_run(const struct options *options, struct accrete_error *error)
{
    struct state state = {0};
    struct live live = {0};
    const enum accrete_status status = run(&state, &live, options, error);
    live_close(&live);
    state_close(&state);
    return status;
}
