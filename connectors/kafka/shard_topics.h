/* The topics that all the shards of a group share. */
#ifndef ACCRETE_KAFKA_SHARD_TOPICS_H
#define ACCRETE_KAFKA_SHARD_TOPICS_H

#include "kafka/context.h"

/* Refuse topics that a single graph or another program writes, create those that are missing, and fill in the
 * context's counts of partitions. */
enum accrete_status kafka_shard_topics_prepare(struct kafka_context *context, struct accrete_error *error);

#endif
