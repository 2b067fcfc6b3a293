/* What every Kafka job is given by the program that runs it. */
#ifndef ACCRETE_KAFKA_CONTEXT_H
#define ACCRETE_KAFKA_CONTEXT_H

#include "kafka/options.h"

#include <stdatomic.h>

struct kafka_context {
    const struct kafka_options *options;
    const atomic_bool *stop;       /* Once set, the job winds up, which waits for the brokers. */
    void (*log)(const char *line); /* Warnings, librdkafka's too. Called from any thread. */
    int32_t shard, shards;         /* Under `run`: the one that is worked on, and how many there are. */
    int32_t output_partitions;     /* With --graph-per-key. */
    bool names_shard;              /* In the log. */
};

#endif
