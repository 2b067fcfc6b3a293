/* The changelog's records, and how to find one's way among them.
 *
 * A partition belongs to one shard, or to the single graph. It holds an entry for each commit and, between
 * those, now and then the slices of a snapshot (store/replica.h). A record's value is a slice or a piece of
 * an entry. Its key is a frame, and the last frame says all that a reader needs to know.
 */
#ifndef ACCRETE_KAFKA_FRAME_H
#define ACCRETE_KAFKA_FRAME_H

#include "kafka/lane.h"
#include "support/buffer.h"

/* Stored as "ACL", the version, and these numbers in order. */
struct kafka_frame {
    uint64_t identity; /* Of the store. */
    uint64_t service;  /* As kafka_names_service gives it. */
    uint64_t input;    /* The hash of the input topic's name. */
    uint64_t is_shard;
    uint64_t writer; /* Drawn at random for each tenure. */
    /* The last commit that can be restored, its last seq, and the hash of its position; 0 for none. */
    uint64_t commit, seq, digest;
    /* The last whole snapshot: the offset from which its slices come, and its commit; 0 for none. */
    uint64_t base, base_commit;
    uint64_t grown; /* Bytes of entries since that commit. */

    uint64_t is_slice;
    uint64_t index, is_last; /* Among the slices of its snapshot, or the pieces of its entry. */
    uint64_t origin; /* The `base` of a slice's snapshot, or the `digest` of the commit before an entry. */
};

void kafka_frame_write(const struct kafka_frame *frame, struct buffer *out);
/* The frame of a lane's current record. It is zero for a stray record, which readers pass over. */
enum accrete_status kafka_frame_read(const struct kafka_lane *lane, struct kafka_frame *frame,
                                     struct accrete_error *error);

/* The first frame from `offset` on. It is zero if there is none. */
enum accrete_status kafka_frame_at(const struct kafka_topic *topic, int32_t partition, int64_t offset,
                                   struct kafka_frame *frame, struct accrete_error *error);

/* A partition of the changelog as a whole. */
struct kafka_extent {
    struct kafka_span span;
    struct kafka_frame last; /* Zero if there is none. */
    bool is_whole;           /* It still holds all that `last.commit` is restored from. */
};

/* The partition, or the topic, may be missing. `true_end` is as for kafka_mark_tail. */
enum accrete_status kafka_extent_find(const struct kafka_topic *topic, int32_t partition, int64_t true_end,
                                      struct kafka_extent *log, struct accrete_error *error);

/* Refuse the changelog of another input or output topic, or of many graphs for a single one, or the reverse.
 */
enum accrete_status kafka_extent_check(const struct kafka_extent *log, const struct kafka_options *options,
                                       struct accrete_error *error);

#endif
