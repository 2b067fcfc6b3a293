/* A batch's items, and the blocks that hold their text. */
#include "pipeline/batch.h"

#include "support/buffer.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 512 * 1024 };

/* Text never moves, since events point into it. The item that overflows the first block gets one of its
 * own, and so fills the batch. */
struct batch_text {
    struct batch_text *earlier;
    size_t used, capacity;
    char bytes[];
};

static bool add_block(struct batch *batch, size_t capacity)
{
    struct batch_text *block = malloc(sizeof *block + capacity);
    if (block == NULL) return false;
    *block = (struct batch_text){.earlier = batch->text, .capacity = capacity};
    batch->text = block;
    return true;
}

struct batch *batch_create(void)
{
    struct batch *batch = calloc(1, sizeof *batch);
    if (batch != NULL && add_block(batch, BLOCK_BYTES)) return batch;
    free(batch);
    return NULL;
}

void batch_clear(struct batch *batch)
{
    while (batch->text->earlier != NULL) {
        struct batch_text *overflow = batch->text;
        batch->text = overflow->earlier;
        free(overflow);
    }
    /* The engine's core has these bytes in its cache. Overwriting them in one sweep takes them back many
     * times faster than the stores of one item after another, each of which would wait for its own cache
     * line. */
    memset(batch->events, 0, batch->count * sizeof *batch->events);
    memset(batch->text->bytes, 0, batch->text->used);
    if (batch->fault_count > 0) memset(batch->faults, 0, batch->count * sizeof *batch->faults);
    batch->text->used = 0;
    batch->count = 0;
    batch->overflowed = batch->may_end_cut = false;
    batch->fault_count = 0;
    batch->progress = -1;
    batch->heard_us = 0;
}

void batch_destroy(struct batch *batch)
{
    if (batch == NULL) return;
    batch_clear(batch);
    free(batch->text);
    free(batch);
}

static bool make_room(struct batch *batch, size_t length)
{
    if (batch->text->capacity - batch->text->used >= length) return true;
    batch->overflowed = add_block(batch, length);
    return batch->overflowed;
}

static struct accrete_text copy_text(struct batch_text *block, struct accrete_text text)
{
    char *copy = block->bytes + block->used;
    if (text.length > 0) memcpy(copy, text.bytes, text.length);
    block->used += text.length;
    return (struct accrete_text){copy, text.length};
}

bool batch_add(struct batch *batch, const struct input_item *item, struct batch_origin origin,
               struct accrete_text payload)
{
    if (item->fault == NULL) {
        const struct accrete_event *event = &item->event;
        if (!make_room(batch, event->src.length + event->dst.length)) return false;
        batch->events[batch->count] = (struct accrete_event){.op = event->op,
                                                             .src = copy_text(batch->text, event->src),
                                                             .dst = copy_text(batch->text, event->dst),
                                                             .time_us = event->time_us,
                                                             .weight = event->weight};
    } else {
        const struct accrete_text cause = {item->fault, strlen(item->fault) + 1};
        if (!make_room(batch, cause.length + payload.length)) return false;
        batch->faults[batch->count] =
            (struct batch_fault){copy_text(batch->text, cause).bytes, copy_text(batch->text, payload)};
        batch->fault_count++;
    }
    batch->origins[batch->count++] = origin;
    return true;
}

bool batch_name_graph(struct batch *batch, struct accrete_text graph)
{
    struct accrete_text *name = &batch->graphs[batch->count - 1];
    if (batch->count > 1 && text_equal(name[-1], graph)) {
        *name = name[-1];
    } else if (make_room(batch, graph.length)) {
        *name = copy_text(batch->text, graph);
    } else {
        batch->fault_count -= batch->faults[--batch->count].cause != NULL;
        return false;
    }
    return true;
}
