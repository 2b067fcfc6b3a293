/* The ids of a group's members, and what they tell one of them about the others.
 *
 * An id holds the time of joining, the place of the store, and the service: its kind and its output topic.
 * Services may have been given one --group, and the brokers then deal the input out among all of them. */
#ifndef ACCRETE_KAFKA_PEERS_H
#define ACCRETE_KAFKA_PEERS_H

#include "kafka/client.h"

struct kafka_member_id {
    char text[64];
};

struct kafka_member_id kafka_member_id_of(const struct kafka_options *options, int64_t joined_ms,
                                          uint64_t place);

/* Whether they differ at most in the time of joining. */
bool kafka_member_id_matches(const struct kafka_member_id *a, const struct kafka_member_id *b);

/* The members that have served longer. */
struct kafka_elders {
    bool of_this_service, of_another;
    bool of_many_graphs; /* One of another service has --graph-per-key. */
};

/* Returns the queue that the answer comes on, or NULL if there is no need to ask. */
rd_kafka_queue_t *kafka_peers_ask(const struct kafka_client *member);

enum accrete_status kafka_peers_read(rd_kafka_event_t *answer, const struct kafka_member_id *own,
                                     struct kafka_elders *elders, struct accrete_error *error);

#endif
