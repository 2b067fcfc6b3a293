#include "store/replica_steps.h"

#include <xxhash.h>

struct frame_head {
    uint64_t length, checksum; /* Of the steps, little-endian. */
};

_Static_assert(sizeof(struct frame_head) == FRAME_HEAD_BYTES, "a frame's head has no padding");

size_t frame_begin(struct buffer *out)
{
    const size_t start = out->length;
    buffer_append(out, &(struct frame_head){0}, FRAME_HEAD_BYTES);
    return start;
}

void frame_end(struct buffer *out, size_t start)
{
    if (out->failed) return;
    const size_t length = out->length - start - FRAME_HEAD_BYTES;
    const struct frame_head head = {htole64(length),
                                    htole64(XXH3_64bits(out->bytes + start + FRAME_HEAD_BYTES, length))};
    memcpy(out->bytes + start, &head, sizeof head);
}

struct accrete_text frame_open(struct cursor *in)
{
    const size_t left = (size_t)(in->end - in->next);
    if (left >= FRAME_HEAD_BYTES) {
        struct frame_head head;
        memcpy(&head, in->next, sizeof head);
        const struct accrete_text steps = {in->next + sizeof head, le64toh(head.length)};
        if (steps.length <= left - sizeof head &&
            XXH3_64bits(steps.bytes, steps.length) == le64toh(head.checksum)) {
            in->next = steps.bytes + steps.length;
            return steps;
        }
    }
    in->failed = true;
    return text_of("");
}
