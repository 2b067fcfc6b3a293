/* Rebuilding a store from its changelog by hand. It joins no group and writes nothing to Kafka. */
#ifndef ACCRETE_KAFKA_RESTORE_H
#define ACCRETE_KAFKA_RESTORE_H

#include "kafka/context.h"

struct kafka_restored {
    int32_t shards; /* 0 for a single graph. */
    uint64_t graphs, nodes, edges;
};

/* Bring the store or the folder of shards in `directory`, which may be missing, up to the changelog's end. */
enum accrete_status kafka_restore(const struct kafka_context *context, const char *directory,
                                  uint64_t history_bytes, struct kafka_restored *restored,
                                  struct accrete_error *error);

#endif
