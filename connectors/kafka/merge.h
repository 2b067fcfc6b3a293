/* All partitions of a topic, or the one of a shard, as one stream of events.
 *
 * Each partition keeps its own order. Of the events at their heads, the earliest goes first, and on a tie
 * the one in the lowest partition. Faults and events without a time count as earliest, and among themselves
 * go by their records' timestamps. But until some event has had a time, an added edge without one lets the
 * earliest timed event pass, since a window could not place it. Nothing is yielded while a partition that is
 * not read to its end has no record at hand, so the order of records that were stored beforehand is always
 * the same. */
#ifndef ACCRETE_KAFKA_MERGE_H
#define ACCRETE_KAFKA_MERGE_H

#include "kafka/position.h"
#include "kafka/topic.h"

enum kafka_step {
    KAFKA_ITEM,
    KAFKA_GAP,       /* Tombstones or transaction markers, and nothing else, lie before `offset`. */
    KAFKA_WAITING,   /* There is more, but it is not at hand. */
    KAFKA_CAUGHT_UP, /* Every partition is read to its end. */
};

/* Valid until the next call. */
struct kafka_entry {
    enum kafka_step step;
    struct input_item item;
    struct accrete_text payload; /* The record's value, with the first fault in that record. */
    struct accrete_text key;     /* The record's key. */
    int32_t partition;
    int64_t offset;
    uint32_t index;       /* Of the item within its record. */
    uint32_t fingerprint; /* Of its record. */
    bool last;            /* Of its record. */
};

struct kafka_merge;

/* `clocked` says whether an event before `start` had a time. `topic` and `input` must outlive the merge.
 * Close it even after a failure. */
enum accrete_status kafka_merge_open(struct kafka_topic *topic, const struct input_options *input,
                                     const struct kafka_position *start, bool clocked,
                                     struct kafka_merge **merge, struct accrete_error *error);
void kafka_merge_close(struct kafka_merge *merge);

enum accrete_status kafka_merge_next(struct kafka_merge *merge, struct kafka_entry *entry,
                                     struct accrete_error *error);

/* After WAITING or CAUGHT_UP: sleep until it is worth asking again, which is at most 50 ms. */
void kafka_merge_wait(struct kafka_merge *merge);

/* Take in partitions that were added to the topic. Call it often; it asks the brokers once a second. */
enum accrete_status kafka_merge_survey(struct kafka_merge *merge, struct accrete_error *error);

/* When the brokers last answered a survey, or else when the merge was opened. */
int64_t kafka_merge_answered_us(const struct kafka_merge *merge);

/* Of the records known to be in the topic. */
struct kafka_progress {
    double share; /* Read since the start, or −1. */
    uint64_t unread;
};

struct kafka_progress kafka_merge_progress(const struct kafka_merge *merge);

#endif
