/* The reading thread: has the source fill batches for as long as the ring has room. */
#include "pipeline/stages.h"

/* NULL if no more input is wanted. */
static struct batch *await_free_batch(struct stages *stages)
{
    const atomic_bool *stop = stages->pipeline->stop;
    stages_lock(stages);
    while (!stages->closing && stages->filled - stages->emptied == QUEUED_BATCHES)
        stages_wait(stages, STAGE_READER);
    const bool wanted = !stages->closing && (stop == NULL || !atomic_load(stop));
    struct batch *batch = wanted ? stages->batches[stages->filled % QUEUED_BATCHES] : NULL;
    stages_unlock(stages);
    return batch;
}

static void pass_on(struct stages *stages, struct batch *batch)
{
    batch->read_us = monotonic_us();
    stages_lock(stages);
    if (stages->filled == stages->emptied && !batch_is_of_backlog(batch)) stages->kept_up_us = batch->read_us;
    if (batch->count == 0) {
        stages_unlock(stages);
        return;
    }
    stages->filled++;
    stages_announce(stages, STAGE_ENGINE);
}

void *reader_main(void *argument)
{
    struct stages *stages = argument;
    const struct pipeline_source *source = &stages->pipeline->source;
    enum accrete_status status = ACCRETE_OK;
    bool finished = false;
    while (status == ACCRETE_OK && !finished) {
        struct batch *batch = await_free_batch(stages);
        if (batch == NULL) break;
        batch_clear(batch);
        status = source->fill(source->context, batch, &finished, &stages->reader.error);
        meter_note_read(stages->pipeline->meter, batch->count, batch->unread, batch->progress,
                        batch->heard_us);
        pass_on(stages, batch);
    }
    stages_finish(stages, &stages->reader, status);
    return NULL;
}
