/* Telling an input topic from a later one of the same name. Old clients cannot see topic ids, so the
 * position keeps a hash of the last record read from each partition, which must still be in its place. */
#ifndef ACCRETE_KAFKA_FINGERPRINT_H
#define ACCRETE_KAFKA_FINGERPRINT_H

#include "kafka/position.h"
#include "kafka/topic.h"

/* As many as travel with each event through the pipeline at no cost. */
enum { KAFKA_FINGERPRINT_BITS = 24 };

/* Of the record's timestamp and value. Never 0. */
uint32_t kafka_fingerprint(const rd_kafka_message_t *record);

/* BAD_INPUT if a record that `position` remembers has given way to another. Every remembered offset must be
 * one that its partition holds, and no lane of the topic may be open. */
enum accrete_status kafka_fingerprints_check(const struct kafka_topic *topic,
                                             const struct kafka_position *position,
                                             struct accrete_error *error);

#endif
