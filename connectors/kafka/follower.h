/* Bringing a store up to date from its changelog: once, or again and again as a standby. It writes nothing to
 * Kafka and fences nobody. */
#ifndef ACCRETE_KAFKA_FOLLOWER_H
#define ACCRETE_KAFKA_FOLLOWER_H

#include "kafka/frame.h"

/* Fill in the first three fields, and zero the rest. */
struct kafka_follower {
    struct kafka_client *consumer;
    int32_t partition;
    struct accrete_store *store;

    struct kafka_extent log; /* As it was last inspected. */
    bool in_step;            /* The store has all that lies before `next_offset`, and no more. */
    int64_t next_offset;
    uint64_t commit, identity, digest; /* Of the store, once what is pending is applied. */
    struct buffer pending;             /* Entries or slices. */
    size_t whole_bytes;                /* Of those, without the pieces of an unfinished entry. */
    uint64_t next_index;
    bool restoring, lost;
    bool broken; /* The failure is that the changelog has lost records, which its writer makes good. */
};

/* Apply what has been committed to the changelog. A last commit of the store that is not known to be
 * published gives way to the changelog's. A store that is ahead, and any that is refused, is left as it is.
 * After a failure the store is sound, but may be empty. */
enum accrete_status kafka_follower_catch_up(struct kafka_follower *follower, struct accrete_error *error);

void kafka_follower_close(struct kafka_follower *follower);

#endif
