/* Reading the committed records of one partition, through a bounded queue of its own. With a queue for
 * each partition, a reader can wait for a slow one while the fast ones stop fetching. */
#ifndef ACCRETE_KAFKA_LANE_H
#define ACCRETE_KAFKA_LANE_H

#include "kafka/topic.h"

/* librdkafka points to it, so it must not move while it is open. */
struct kafka_lane {
    const struct kafka_topic *topic;
    int32_t partition;
    rd_kafka_queue_t *queue;
    rd_kafka_message_t *record;    /* The current one, or NULL if none is at hand. */
    int64_t next_offset;           /* After the current record, or at the end after all that was skipped. */
    bool at_end;                   /* There is no record, and the broker had none when it last said. */
    atomic_bool stirred;           /* The queue may hold something. */
    size_t run_records, run_bytes; /* Taken since the queue was last empty. */
};

/* Open a client for lanes. `group` is needed only to read a group's offsets, and may be NULL. */
enum accrete_status kafka_consumer_open(struct kafka_client *client, const struct kafka_context *context,
                                        const char *group, struct accrete_error *error);

/* Sleep until something reaches one of the client's lanes, or at most `timeout_ms`. */
void kafka_consumer_wait(struct kafka_client *client, int timeout_ms);

/* The same without serving the client's callbacks, so that several threads may. */
void kafka_consumer_nap(struct kafka_client *client, int timeout_ms);

enum accrete_status kafka_lane_open(struct kafka_lane *lane, const struct kafka_topic *topic,
                                    int32_t partition, int64_t offset, struct accrete_error *error);
void kafka_lane_close(struct kafka_lane *lane);

/* Drop the current record, and take the next if one is at hand. */
enum accrete_status kafka_lane_advance(struct kafka_lane *lane, struct accrete_error *error);

/* The same, but wait until there is one, or the partition is read to its end. */
enum accrete_status kafka_lane_await(struct kafka_lane *lane, struct accrete_error *error);

/* Visit the committed records in a span of offsets, waiting for any transaction that is open within it. */
typedef enum accrete_status kafka_record_visitor(void *context, const struct kafka_lane *lane,
                                                 struct accrete_error *error);
enum accrete_status kafka_lane_scan(const struct kafka_topic *topic, int32_t partition,
                                    struct kafka_span span, kafka_record_visitor *visit, void *context,
                                    struct accrete_error *error);

static inline struct accrete_text kafka_lane_value(const struct kafka_lane *lane)
{
    return (struct accrete_text){lane->record->payload, lane->record->len};
}

#endif
