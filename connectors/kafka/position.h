/* How far a store has read a topic, as kept with each commit:
 *
 *     'K'  version  identity  cluster  input topic  output topic  { offset  index  last offset  fingerprint
 * }...
 *
 * with numbers and texts as support/buffer.h writes them, and one group for each partition. A shard's has
 * version 2, its partition and the output's count of partitions after the topics, and one group. */
#ifndef ACCRETE_KAFKA_POSITION_H
#define ACCRETE_KAFKA_POSITION_H

#include "support/buffer.h"

struct kafka_place {
    int64_t offset;       /* Of the next record to read. */
    uint32_t index;       /* Of the next event within that record. */
    uint32_t fingerprint; /* Of the last record read; 0 for none. */
    int64_t last_offset;  /* Of that record. */
};

struct kafka_position {
    uint64_t identity; /* Drawn at random for a new store, and shown in all that it publishes. */
    struct accrete_text cluster, input_topic, output_topic; /* Borrowed. */
    int32_t first;                                          /* Partition: that of a shard, or 0. */
    int32_t output_partitions; /* Those over which a shard spreads its graphs. 0 unless it is a shard's. */
    struct buffer places;      /* An array of kafka_place, from partition `first` on. */
};

static inline bool kafka_position_is_shard(const struct kafka_position *position)
{
    return position->output_partitions > 0;
}

/* One past the last that it has a place for. */
static inline int32_t kafka_position_partitions(const struct kafka_position *position)
{
    return position->first + (int32_t)(position->places.length / sizeof(struct kafka_place));
}

/* A partition that was never set is at its very start. */
struct kafka_place kafka_position_get(const struct kafka_position *position, int32_t partition);

/* A lack of memory shows when the position is written. */
void kafka_position_set(struct kafka_position *position, int32_t partition, struct kafka_place place);

void kafka_position_write(const struct kafka_position *position, struct buffer *out);

/* Fill a zeroed position, whose texts then point into `bytes`. Free it even after a failure. */
enum accrete_status kafka_position_read(struct kafka_position *position, struct accrete_text bytes,
                                        struct accrete_error *error);
void kafka_position_free(struct kafka_position *position);

#endif
