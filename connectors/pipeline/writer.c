/* The writing thread: makes each commit durable, then publishes it, and tidies the store in the lulls. */
#include "pipeline/stages.h"

#include "support/error.h"

/* Tidying syncs the disk too, so in the short gaps of a busy stream it would only delay the next commit. */
enum { LULL_US = 250 * 1000 };

/* While nothing happens, a sink that has deferred work gets a turn this often. */
enum { ROUND_US = 1000 * 1000 };

enum task { TASK_WRITE, TASK_TIDY, TASK_CLOSE };

static enum task await_task(struct stages *stages, bool uses_lulls, int64_t idle_at_us)
{
    stages_lock(stages);
    while (!stages->writing && !stages->closing) {
        if (!uses_lulls)
            stages_wait(stages, STAGE_WRITER);
        else if (!stages_wait_until(stages, STAGE_WRITER, idle_at_us))
            break;
    }
    enum task task = stages->closing ? TASK_CLOSE : TASK_TIDY;
    if (stages->writing) task = TASK_WRITE;
    stages_unlock(stages);
    return task;
}

static enum accrete_status write_parcel(struct stages *stages, uint64_t *number, struct accrete_error *error)
{
    const struct pipeline *pipeline = stages->pipeline;
    const struct parcel *parcel = &stages->parcel;
    struct pipeline_output output = {.commit = parcel->commit,
                                     .number = *number + 1,
                                     .seq = parcel->seq,
                                     .position = buffer_text(&parcel->position),
                                     .rejects = buffer_text(&parcel->rejects)};
    if (pipeline->store != NULL) {
        TRY(pipeline->graphs != NULL ? graphs_write(pipeline->graphs, output.position, output.rejects, error)
                                     : accrete_store_write(pipeline->store, output.commit, output.position,
                                                           output.rejects, error));
        output.number = accrete_store_state(pipeline->store).commit;
    }
    TRY(pipeline->sink.publish(pipeline->sink.context, &output, error));
    if (pipeline->store != NULL) accrete_store_release(pipeline->store, output.number);
    *number = output.number;
    meter_note_published(pipeline->meter, parcel->items);

    stages_lock(stages);
    stages->writing = false;
    stages_announce(stages, STAGE_ENGINE);
    return ACCRETE_OK;
}

/* The sink's work goes first, as it may be keeping the store from reusing pages. */
static enum accrete_status use_lull(const struct pipeline *pipeline, bool *more, struct accrete_error *error)
{
    *more = false;
    if (pipeline->sink.rest != NULL) TRY(pipeline->sink.rest(pipeline->sink.context, more, error));
    return *more ? ACCRETE_OK : accrete_store_tidy(pipeline->store, more, error);
}

static enum accrete_status serve(struct stages *stages, struct accrete_error *error)
{
    struct accrete_store *store = stages->pipeline->store;
    const int64_t lull_us = LULL_US + INT64_C(1000) * stages->pipeline->commit_interval_ms;
    int64_t idle_at_us = monotonic_us() + lull_us;
    uint64_t number = 0;
    bool untidy = store != NULL;
    for (;;) {
        switch (await_task(stages, untidy || stages->pipeline->sink.rest != NULL, idle_at_us)) {
        case TASK_WRITE:
            TRY(write_parcel(stages, &number, error));
            untidy = store != NULL;
            idle_at_us = monotonic_us() + lull_us;
            break;
        case TASK_TIDY:
            TRY(use_lull(stages->pipeline, &untidy, error));
            if (!untidy) idle_at_us = monotonic_us() + ROUND_US;
            break;
        case TASK_CLOSE:
            return untidy ? accrete_store_tidy(store, &untidy, error) : ACCRETE_OK;
        }
    }
}

void *writer_main(void *argument)
{
    struct stages *stages = argument;
    stages_finish(stages, &stages->writer, serve(stages, &stages->writer.error));
    return NULL;
}
