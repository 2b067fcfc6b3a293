/* The service: events from the input topic, through the engine and the store, to the output topic. */
#ifndef ACCRETE_KAFKA_SERVICE_H
#define ACCRETE_KAFKA_SERVICE_H

#include "kafka/context.h"
#include "pipeline/pipeline.h"
#include "shards/folder.h"

/* What a service has applied and turned away. */
struct kafka_tally {
    uint64_t events, changes, rejected;
};

struct kafka_service {
    const struct input_options *input;
    const char *directory;
    struct accrete_store *store; /* For a single graph, */
    struct shard_folder *folder; /* or else for many. */
    uint64_t history_bytes, max_memory_bytes;
    struct meter *meter; /* Optional. */

    /* These are called from the service's own threads. */
    void *context;
    /* The settings to run with, given those of the store or the defaults. */
    struct accrete_settings (*settings)(void *context, struct accrete_settings stored);
    /* For a single graph: around each time that this instance runs it, and as pipeline.report meanwhile. */
    void (*began)(void *context, const struct accrete *engine);
    void (*report)(void *context, const struct accrete_stats *stats, double progress);
    void (*ended)(void *context, const struct accrete *engine, uint64_t rejected);
};

/* Run until told to stop or, with exit_at_end, until the input is read to its end. */
enum accrete_status kafka_serve(const struct kafka_context *context, const struct kafka_service *service,
                                struct kafka_tally *tally, struct accrete_error *error);

#endif
