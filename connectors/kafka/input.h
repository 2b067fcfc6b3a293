/* The input topic, and where in it a store goes on. */
#ifndef ACCRETE_KAFKA_INPUT_H
#define ACCRETE_KAFKA_INPUT_H

#include "kafka/position.h"
#include "kafka/topic.h"

/* A zeroed one counts as closed. It must not move. */
struct kafka_input {
    const struct kafka_context *context;
    struct kafka_client consumer;
    struct kafka_topic topic;
    char *cluster;
    struct kafka_position position; /* Its topics' names point into the store's state, or are empty. */
};

/* Refuse a store that has read a topic of another name, or in another cluster. */
enum accrete_status kafka_input_screen(const struct kafka_context *context, struct accrete_store_state state,
                                       struct accrete_error *error);

/* Refuse a topic that is not the one which the store has read. Close it even after a failure. */
enum accrete_status kafka_input_open(struct kafka_input *input, const struct kafka_context *context,
                                     struct accrete_store_state state, struct accrete_error *error);
void kafka_input_close(struct kafka_input *input);

/* How many offsets of the topic lie beyond the store of a single graph. */
enum accrete_status kafka_input_unread(struct kafka_client *consumer, struct accrete_store_state state,
                                       uint64_t *unread, struct accrete_error *error);

#endif
