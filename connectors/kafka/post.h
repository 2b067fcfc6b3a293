/* The thread that looks after one shard, or the single graph, for as long as the instance lives. It runs the
 * shard while the group gives it to this instance. Otherwise it follows a single graph as a standby, or sets
 * a shard aside. */
#ifndef ACCRETE_KAFKA_POST_H
#define ACCRETE_KAFKA_POST_H

#include "kafka/follower.h"
#include "kafka/tenure.h"

#include <pthread.h>
#include <semaphore.h>

/* What the posts of an instance share. */
struct kafka_crew {
    const struct kafka_service *service;
    struct kafka_homes *homes;
    atomic_bool quitting;
    atomic_bool is_up; /* It has run or stood by, so its options are right, and a failure may pass. */
};

/* It must not move. */
struct kafka_post {
    struct kafka_crew *crew;
    struct kafka_context context;
    pthread_t thread;
    sem_t news;

    /* Set by the instance. */
    atomic_bool assigned;
    atomic_bool may_fence;            /* It is assigned, and no rebalance is under way. */
    atomic_bool halt;                 /* End the tenure. The post clears it. */
    atomic_uint_fast64_t assignments; /* Of the group, so far. */

    /* Set by the post. */
    atomic_bool finished; /* With exit_at_end: it has reached the end of the input. */
    atomic_bool ended;    /* Then `status` and `error` can be read. */
    enum accrete_status status;
    struct accrete_error error;
    struct kafka_tally tally;
};

/* `context` says which shard. */
enum accrete_status kafka_post_start(struct kafka_post *post, struct kafka_crew *crew,
                                     const struct kafka_context *context, struct accrete_error *error);

/* Tell it how things stand. */
void kafka_post_tell(struct kafka_post *post, bool assigned, bool settled, uint64_t assignments);

/* Once the crew is quitting: call the first until the post has ended, and then the second. */
void kafka_post_dismiss(struct kafka_post *post);
void kafka_post_join(struct kafka_post *post);

#endif
