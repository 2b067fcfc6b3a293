/* Input that was turned away, as it waits in a commit's `rejects` to become a dead letter. In a shard,
 * each is followed by its record's key, as a text. */
#ifndef ACCRETE_KAFKA_REJECT_H
#define ACCRETE_KAFKA_REJECT_H

#include "support/buffer.h"

struct kafka_reject {
    int32_t partition;
    int64_t offset;
    uint32_t index; /* Of the event within its record. */
    struct accrete_text cause, payload;
};

static inline void kafka_reject_write(const struct kafka_reject *reject, struct buffer *out)
{
    buffer_put_number(out, (uint64_t)reject->partition);
    buffer_put_number(out, (uint64_t)reject->offset);
    buffer_put_number(out, reject->index);
    buffer_put_text(out, reject->cause);
    buffer_put_text(out, reject->payload);
}

static inline struct kafka_reject kafka_reject_read(struct cursor *cursor)
{
    struct kafka_reject reject;
    reject.partition = (int32_t)cursor_number(cursor);
    reject.offset = (int64_t)cursor_number(cursor);
    reject.index = (uint32_t)cursor_number(cursor);
    reject.cause = cursor_text(cursor);
    reject.payload = cursor_text(cursor);
    return reject;
}

#endif
