/* An instance as a member of the consumer group, which deals out the input's partitions.
 *
 * The group only says who should work. What keeps two instances from both publishing is the transactional id.
 * So work goes on through a rebalance, and ends only once the partition has gone to another.
 */
#ifndef ACCRETE_KAFKA_GROUP_H
#define ACCRETE_KAFKA_GROUP_H

#include "kafka/peers.h"
#include "kafka/topic.h"

/* A zeroed one counts as left. It must not move. */
struct kafka_group {
    const struct kafka_context *context;
    struct kafka_client client;
    struct kafka_member_id id;
    rd_kafka_queue_t *events;
    rd_kafka_queue_t *peers; /* While it asks who else is in the group, before it accepts `offered`. */
    struct kafka_span offered;
    char *note_path; /* A file that holds the member's id, and is touched while it lives. */
    int note;
    int64_t session_ms, polled_ms, touched_ms;

    bool settled;               /* No rebalance is under way, as far as it knows. */
    uint64_t assignments;       /* Received so far. */
    struct kafka_span assigned; /* The partitions of the last. */
};

/* `directory` is the store, which this process has locked. Leave even after a failure. */
enum accrete_status kafka_group_join(struct kafka_group *group, const struct kafka_context *context,
                                     const char *directory, struct accrete_error *error);

/* Wait at most `timeout_ms` for news. Call it many times a second. */
enum accrete_status kafka_group_poll(struct kafka_group *group, int timeout_ms, struct accrete_error *error);

void kafka_group_leave(struct kafka_group *group);

#endif
