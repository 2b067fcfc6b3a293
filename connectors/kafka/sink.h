/* The output, members and changelog topics as the sink of a pipeline. Each commit of the store becomes one
 * Kafka transaction. */
#ifndef ACCRETE_KAFKA_SINK_H
#define ACCRETE_KAFKA_SINK_H

#include "kafka/changelog.h"
#include "kafka/members.h"
#include "pipeline/pipeline.h"

struct kafka_sink {
    /* Fill these in, and zero the rest. */
    const struct kafka_context *context;
    struct accrete_store *store;
    uint64_t identity;
    const atomic_bool *may_fence; /* The group has this instance as the owner. NULL without a group. */
    const struct accrete
        *engine;       /* Of a single graph. Read only by the first start, while it agrees with the store. */
    bool has_followed; /* It has followed another instance, which may have published more since. */
    int32_t output_partitions; /* Of a shard, as in its position. */
    bool is_new_output;        /* The store's last commit went to another output topic. */

    struct kafka_publisher publisher;
    struct kafka_changelog changelog;
    uint64_t writer;
    int64_t published_ms, checked_ms;
    bool is_current; /* The store's last commit is published. */
    bool superseded; /* The failure is that another instance has published. */

    /* Of a single graph. */
    struct kafka_members members;
    uint64_t term;        /* Of this instance, as in its marks. 0 until it has taken the topic over. */
    uint64_t seq;         /* Of the last change published. */
    int64_t end;          /* The output topic reaches at least this offset. */
    uint64_t members_seq; /* The members topic needs no change up to this one. */
};

/* Take the output over, and publish whatever the store holds beyond it. If the store cannot continue the
 * topic, nothing is changed. `consumer` has the group. Close the sink even after a failure. */
enum accrete_status kafka_sink_start(struct kafka_sink *sink, struct kafka_client *consumer,
                                     struct accrete_error *error);

/* Wait until the read_committed client `reader` could see all that was published, so that whatever runs after
 * this process finds it. */
void kafka_sink_finish(const struct kafka_sink *sink, struct kafka_client *reader);
void kafka_sink_close(struct kafka_sink *sink);

struct pipeline_sink kafka_sink_stage(struct kafka_sink *sink);

#endif
