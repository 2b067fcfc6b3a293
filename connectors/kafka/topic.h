/* A topic as one client sees it: whether it exists, its partitions and their ends. */
#ifndef ACCRETE_KAFKA_TOPIC_H
#define ACCRETE_KAFKA_TOPIC_H

#include "kafka/client.h"

struct kafka_topic {
    struct kafka_client *client;
    rd_kafka_topic_t *handle;
    const char *name;
    int32_t partitions; /* 0 if the topic does not exist. */
    bool is_new;        /* It was missing until it was opened. */
};

/* The offsets that a partition holds: from `first` up to, but not including, `end`. */
struct kafka_span {
    int64_t first, end;
};

enum kafka_keep {
    KAFKA_KEEP_ALL,
    KAFKA_KEEP_LATEST,        /* The latest record of each key, by compaction. */
    KAFKA_KEEP_UNTIL_TRIMMED, /* All, in small segments, since the brokers free only whole ones. */
};

/* The brokers may not say, as when the user may read a topic but not its settings. Then it may be compacted,
 * and is not known to delete or to forget. */
struct kafka_policy {
    bool may_compact, deletes;
    bool forgets; /* It is compacted, or its retention is limited. */
};

/* Three ways to open a topic, which differ if it is missing: leave `partitions` 0, fail, or create it with
 * unlimited retention. Close it even after a failure. */
enum accrete_status kafka_topic_open(struct kafka_topic *topic, struct kafka_client *client, const char *name,
                                     struct accrete_error *error);
enum accrete_status kafka_topic_require(struct kafka_topic *topic, struct kafka_client *client,
                                        const char *name, struct accrete_error *error);
enum accrete_status kafka_topic_ensure(struct kafka_topic *topic, struct kafka_client *client,
                                       const char *name, int32_t partitions, enum kafka_keep keep,
                                       struct accrete_error *error);
void kafka_topic_close(struct kafka_topic *topic);

/* Add partitions until there are at least `partitions`. */
enum accrete_status kafka_topic_grow(struct kafka_topic *topic, int32_t partitions,
                                     struct accrete_error *error);

/* Delete the records before `offset`. */
enum accrete_status kafka_topic_trim(const struct kafka_topic *topic, int32_t partition, int64_t offset,
                                     struct accrete_error *error);

/* Ask the brokers for `partitions` again. It is unchanged on failure. */
rd_kafka_resp_err_t kafka_topic_refresh(struct kafka_topic *topic, int timeout_ms);

/* The same, but wait until there are at least so many. */
enum accrete_status kafka_topic_await(struct kafka_topic *topic, int32_t partitions,
                                      struct accrete_error *error);

/* For a read_committed client, the end is where the oldest open transaction begins. */
enum accrete_status kafka_topic_span(const struct kafka_topic *topic, int32_t partition,
                                     struct kafka_span *span, struct accrete_error *error);

/* Fail unless the partition still reaches `end`. A producer does not notice that its topic was recreated. */
enum accrete_status kafka_topic_check_end(const struct kafka_topic *topic, int32_t partition, int64_t end,
                                          struct accrete_error *error);

struct kafka_policy kafka_topic_policy(const struct kafka_topic *topic);

/* Where Java's producers put a key. */
static inline int32_t kafka_topic_partition(const struct kafka_topic *topic, struct accrete_text key)
{
    return rd_kafka_msg_partitioner_murmur2(topic->handle, key.bytes, key.length, topic->partitions, NULL,
                                            NULL);
}

/* Fail with "cannot <action> topic <name>: <cause>". */
#define kafka_topic_error(topic, action, cause, error)                                                       \
    error_set((error), ACCRETE_FAILED, "cannot %s topic %s: %s", (action),                                   \
              quote(text_of((topic)->name)).text, (cause))

#endif
