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
    batch->text->used = 0;
    batch->count = 0;
    batch->fault_count = 0;
    batch->progress = -1;
}

void batch_destroy(struct batch *batch)
{
    if (batch == NULL) return;
    batch_clear(batch);
    free(batch->text);
    free(batch);
}

bool batch_is_full(const struct batch *batch)
{
    return batch->count == BATCH_ITEMS || batch->text->earlier != NULL;
}

static bool make_room(struct batch *batch, size_t length)
{
    return batch->text->capacity - batch->text->used >= length || add_block(batch, length);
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
    struct accrete_event event = {0};
    struct batch_fault fault = {0};
    if (item->fault == NULL) {
        event = item->event;
        if (!make_room(batch, event.src.length + event.dst.length)) return false;
        event.src = copy_text(batch->text, event.src);
        event.dst = copy_text(batch->text, event.dst);
    } else {
        const struct accrete_text cause = {item->fault, strlen(item->fault) + 1};
        if (!make_room(batch, cause.length + payload.length)) return false;
        fault.cause = copy_text(batch->text, cause).bytes;
        fault.payload = copy_text(batch->text, payload);
        batch->fault_count++;
    }
    batch->events[batch->count] = event;
    batch->faults[batch->count] = fault;
    batch->origins[batch->count++] = origin;
    return true;
}
