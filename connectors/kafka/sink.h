/* The output topic as the sink of a pipeline. Each commit of the store becomes one Kafka transaction. */
#ifndef ACCRETE_KAFKA_SINK_H
#define ACCRETE_KAFKA_SINK_H

#include "kafka/publisher.h"
#include "pipeline/pipeline.h"

/* Fill in the first three fields, and zero the rest. */
struct kafka_sink {
    const struct kafka_context *context;
    struct accrete_store *store;
    uint64_t identity;
    struct kafka_publisher publisher;
    uint64_t term; /* Of this instance, as in its marks. 0 until it has taken the topic over. */
    uint64_t seq;  /* Of the last change published. */
    int64_t end;   /* The output topic reaches at least this offset. */
    int64_t published_ms;
    bool is_current; /* The store's last commit is published. */
};

/* Take the output topic over, and publish whatever the store holds beyond it. If the store cannot continue
 * the topic, nothing is changed and nobody is fenced. Close the sink even after a failure. */
enum accrete_status kafka_sink_start(struct kafka_sink *sink, struct accrete_error *error);

/* Wait until the read_committed client `reader` could see all that was published, so that whatever runs after
 * this process finds it. */
void kafka_sink_finish(const struct kafka_sink *sink, struct kafka_client *reader);
void kafka_sink_close(struct kafka_sink *sink);

struct pipeline_sink kafka_sink_stage(struct kafka_sink *sink);

#endif
