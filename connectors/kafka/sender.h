/* Sending events to an input topic, each once and in order within its partition. */
#ifndef ACCRETE_KAFKA_SENDER_H
#define ACCRETE_KAFKA_SENDER_H

#include "kafka/context.h"

struct kafka_sender;

/* Connect, and create the topic if it is missing. Close the sender even after a failure. */
enum accrete_status kafka_sender_open(const struct kafka_context *context, struct kafka_sender **sender,
                                      struct accrete_error *error);
void kafka_sender_close(struct kafka_sender *sender);

/* Queue an event that has passed accrete_event_check. Waits while the queue is full. `graph` is a valid name,
 * which becomes the key, or empty for a topic of a single graph. */
enum accrete_status kafka_sender_add(struct kafka_sender *sender, struct accrete_text graph,
                                     const struct accrete_event *event, struct accrete_error *error);

/* Send the batches that are not full yet. Call it before a pause in the input. */
enum accrete_status kafka_sender_push(struct kafka_sender *sender, struct accrete_error *error);

/* Push, and wait until the brokers have acknowledged every record. */
enum accrete_status kafka_sender_finish(struct kafka_sender *sender, struct accrete_error *error);

#endif
