/* Driving a generator, and turning its events and communities into text. */
#include "codec/decimal.h"
#include "models/run.h"
#include "support/error.h"

#include <stdlib.h>

enum { DRAIN_BYTES = 128 * 1024 };

static void drain(struct run *run)
{
    run->status = run->output->drain(run->output->context, &run->pending, run->error);
    if (run->status != ACCRETE_OK) longjmp(run->memory.escape, 1);
}

static void end_line(struct run *run)
{
    buffer_append(&run->pending, "\n", 1);
    if (run->pending.length >= DRAIN_BYTES || run->pending.failed) drain(run);
}

void run_put_event(struct run *run, enum accrete_op op, uint32_t src, uint32_t dst)
{
    char src_id[DECIMAL_MAX], dst_id[DECIMAL_MAX];
    const struct accrete_event event = {.op = op,
                                        .src = {src_id, decimal_write_whole(src_id, src)},
                                        .dst = {dst_id, dst != 0 ? decimal_write_whole(dst_id, dst) : 0},
                                        .time_us = run->time_us,
                                        .weight = ACCRETE_MILLION};
    record_encode_events(run->encoder, &event, 1, &run->pending);
    run->events++;
    end_line(run);
}

void run_put_member(struct run *run, uint32_t node, uint32_t community)
{
    char number[DECIMAL_MAX];
    buffer_append(&run->pending, number, decimal_write_whole(number, node));
    buffer_append(&run->pending, ",", 1);
    buffer_append(&run->pending, number, decimal_write_whole(number, community));
    end_line(run);
}

static enum accrete_status drive(const struct generator *generator, void *state, struct run *run,
                                 const struct model_output *truth)
{
    if (setjmp(run->memory.escape) != 0) {
        TRY(run->status);
        return error_no_memory(run->error);
    }

    /* Mixed, so that no simple relation between two seeds makes one stream a shift of the other. */
    run->random = (uint64_t)run->model.seed;
    run->random = draw_bits(run);
    generator->start(state, run);
    for (int64_t step = 0; step < run->model.steps; step++) {
        run->time_us += run->model.interval_us;
        generator->step(state);
    }
    drain(run);
    if (truth == NULL) return ACCRETE_OK;

    run->output = truth;
    const struct accrete_text header = text_of("node,community\n");
    buffer_append(&run->pending, header.bytes, header.length);
    if (generator->tell_truth != NULL) generator->tell_truth(state);
    drain(run);
    return ACCRETE_OK;
}

enum accrete_status model_generate(enum model_kind kind, const struct model *model,
                                   const struct model_output *trace, const struct model_output *truth,
                                   uint64_t *events, struct accrete_error *error)
{
    static const struct generator *const generators[] = {[MODEL_EVOLVING] = &evolving_generator,
                                                         [MODEL_WEB] = &web_generator,
                                                         [MODEL_PLANTED] = &planted_generator};
    const struct generator *generator = generators[kind];
    struct run run = {
        .model = *model, .encoder = record_encoder_create(RECORD_JSON), .output = trace, .error = error};
    if (run.encoder == NULL) return error_no_memory(error);
    void *state = calloc(1, generator->state_bytes);
    enum accrete_status status = ACCRETE_OK;
    if (state == NULL) {
        status = error_no_memory(error);
    } else {
        status = drive(generator, state, &run, truth);
        generator->release(state);
    }
    *events = run.events;
    free(state);
    record_encoder_destroy(run.encoder);
    buffer_free(&run.pending);
    return status;
}
