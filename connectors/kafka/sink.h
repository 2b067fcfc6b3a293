/* The output and members topics as the sink of a pipeline. Each commit of the store becomes one Kafka
 * transaction. */
#ifndef ACCRETE_KAFKA_SINK_H
#define ACCRETE_KAFKA_SINK_H

#include "kafka/members.h"
#include "pipeline/pipeline.h"

/* Fill in the first four fields, and zero the rest. */
struct kafka_sink {
    const struct kafka_context *context;
    struct accrete_store *store;
    const struct accrete *engine; /* Read only by the first start, while it agrees with the store. */
    uint64_t identity;
    struct kafka_publisher publisher;
    struct kafka_members members;
    uint64_t term;        /* Of this instance, as in its marks. 0 until it has taken the topic over. */
    uint64_t seq;         /* Of the last change published. */
    int64_t end;          /* The output topic reaches at least this offset. */
    uint64_t members_seq; /* The members topic needs no change up to this one. */
    int64_t published_ms, members_checked_ms;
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
