/* Fetches one partition, and tracks whether it is read to its end. */
#include "kafka/lane.h"

#include "support/buffer.h"

#include <time.h>

#define STILL_OPEN                                                                                           \
    "another producer has a transaction open on it. If that lasts, the brokers may have left one hanging, "  \
    "which `kafka-transactions.sh find-hanging` shows"

/* A lane stops fetching once it holds this much. Keep them equal to the settings below. */
enum { QUEUED_RECORDS = 20000, QUEUED_BYTES = 4096 * 1000 };
enum { WAKE_TIMEOUT_MS = 100, SCAN_POLL_MS = 20 };

enum accrete_status kafka_consumer_open(struct kafka_client *client, const struct kafka_context *context,
                                        const char *group, struct accrete_error *error)
{
    const struct kafka_setting settings[] = {
        {"isolation.level", "read_committed", true},
        {"enable.partition.eof", "true", true},
        {"enable.auto.commit", "false", true},
        {"enable.auto.offset.store", "false", false},
        {"auto.offset.reset", "error", false},
        {"check.crcs", "true", false},
        {"queued.min.messages", "20000", false},
        {"queued.max.messages.kbytes", "4096", false},
        {"fetch.max.bytes", "16777216", false},
        /* A fetch of small records takes ten times its size in memory, and each shard has one of its own. */
        {"max.partition.fetch.bytes", context->names_shard && !group ? "262144" : "1048576", false},
        /* The end of a partition is reported only by a fetch that has waited this long in vain. */
        {"fetch.wait.max.ms", "20", false},
        {"fetch.error.backoff.ms", "50", false},
        {group ? "group.id" : NULL, group, true},
        {NULL, NULL, false},
    };
    return kafka_client_open(client, context, RD_KAFKA_CONSUMER, settings, error);
}

void kafka_consumer_wait(struct kafka_client *client, int timeout_ms)
{
    rd_kafka_poll(client->handle, 0);
    kafka_consumer_nap(client, timeout_ms);
}

void kafka_consumer_nap(struct kafka_client *client, int timeout_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const int64_t nanoseconds = deadline.tv_nsec + (int64_t)timeout_ms * 1000000;
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    sem_timedwait(&client->arrivals, &deadline);
    while (sem_trywait(&client->arrivals) == 0) continue;
}

/* On one of librdkafka's threads, when an empty queue gets something. */
static void on_arrival(rd_kafka_t *handle, void *opaque)
{
    (void)handle;
    struct kafka_lane *lane = opaque;
    atomic_store(&lane->stirred, true);
    sem_post(&lane->topic->client->arrivals);
}

enum accrete_status kafka_lane_open(struct kafka_lane *lane, const struct kafka_topic *topic,
                                    int32_t partition, int64_t offset, struct accrete_error *error)
{
    *lane = (struct kafka_lane){.topic = topic, .partition = partition, .next_offset = offset};
    lane->queue = rd_kafka_queue_new(topic->client->handle);
    rd_kafka_queue_cb_event_enable(lane->queue, on_arrival, lane);
    if (rd_kafka_consume_start_queue(topic->handle, partition, offset, lane->queue) == 0) return ACCRETE_OK;
    rd_kafka_queue_destroy(lane->queue);
    lane->queue = NULL;
    return kafka_topic_error(topic, "read", rd_kafka_err2str(rd_kafka_last_error()), error);
}

void kafka_lane_close(struct kafka_lane *lane)
{
    if (!lane->queue) return;
    if (lane->record) rd_kafka_message_destroy(lane->record);
    rd_kafka_queue_cb_event_enable(lane->queue, NULL, NULL);
    rd_kafka_consume_stop(lane->topic->handle, lane->partition);
    rd_kafka_queue_destroy(lane->queue);
    lane->record = NULL;
    lane->queue = NULL;
}

/* A fetcher that found the queue full sleeps for up to a second, and emptying the queue does not wake it.
 * Any request to the same broker does. */
static void note_empty(struct kafka_lane *lane)
{
    if (lane->run_records >= QUEUED_RECORDS || lane->run_bytes >= QUEUED_BYTES) {
        struct kafka_span unused;
        rd_kafka_query_watermark_offsets(lane->topic->client->handle, lane->topic->name, lane->partition,
                                         &unused.first, &unused.end, WAKE_TIMEOUT_MS);
    }
    lane->run_records = lane->run_bytes = 0;
}

static rd_kafka_message_t *take(struct kafka_lane *lane)
{
    /* Idle lanes are asked at every event, and the flag spares them the queue's lock. */
    if (!atomic_load(&lane->stirred)) return NULL;
    rd_kafka_message_t *message = rd_kafka_consume_queue(lane->queue, 0);
    if (message) return message;
    /* Look again after lowering the flag, or an arrival just before that would be missed. */
    atomic_store(&lane->stirred, false);
    message = rd_kafka_consume_queue(lane->queue, 0);
    if (message)
        atomic_store(&lane->stirred, true);
    else
        note_empty(lane);
    return message;
}

static enum accrete_status heed(struct kafka_lane *lane, const rd_kafka_message_t *notice,
                                struct accrete_error *error)
{
    if (notice->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        lane->at_end = true;
        if (notice->offset > lane->next_offset) lane->next_offset = notice->offset;
        return ACCRETE_OK;
    }
    const bool gone = notice->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET;
    return error_set(error, ACCRETE_FAILED, "cannot read partition %d of topic %s: %s%s", lane->partition,
                     quote(text_of(lane->topic->name)).text,
                     gone ? "retention removed the next record, or the topic was recreated: " : "",
                     rd_kafka_message_errstr(notice));
}

enum accrete_status kafka_lane_advance(struct kafka_lane *lane, struct accrete_error *error)
{
    if (lane->record) rd_kafka_message_destroy(lane->record);
    lane->record = NULL;
    for (rd_kafka_message_t *message = take(lane); message; message = take(lane)) {
        lane->run_records++;
        if (!message->err) {
            /* Transaction markers take up room in the queue too, and show only as gaps. */
            lane->run_records += (size_t)(message->offset - lane->next_offset);
            lane->run_bytes += message->len;
            lane->record = message;
            lane->next_offset = message->offset + 1;
            lane->at_end = false;
            break;
        }
        const enum accrete_status status = heed(lane, message, error);
        rd_kafka_message_destroy(message);
        TRY(status);
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_lane_await(struct kafka_lane *lane, struct accrete_error *error)
{
    struct kafka_client *client = lane->topic->client;
    const int64_t deadline_ms = kafka_now_ms() + kafka_timeout_ms(client->context);
    for (;;) {
        TRY(kafka_lane_advance(lane, error));
        if (lane->record || lane->at_end) return ACCRETE_OK;
        if (atomic_load(client->context->stop))
            return kafka_topic_error(lane->topic, "read", "told to stop before the brokers answered", error);
        if (kafka_now_ms() >= deadline_ms)
            return kafka_topic_error(lane->topic, "read", "the brokers did not answer", error);
        kafka_consumer_wait(client, SCAN_POLL_MS);
    }
}

static enum accrete_status scan(struct kafka_lane *lane, int64_t end, kafka_record_visitor *visit,
                                void *context, struct accrete_error *error)
{
    struct kafka_client *consumer = lane->topic->client;
    int64_t waiting_since_ms = kafka_now_ms();
    while (lane->next_offset < end) {
        TRY(kafka_lane_advance(lane, error));
        if (lane->record) {
            TRY(visit(context, lane, error));
            waiting_since_ms = kafka_now_ms();
        } else if (lane->next_offset < end) {
            if (kafka_now_ms() - waiting_since_ms > kafka_timeout_ms(consumer->context))
                return kafka_topic_error(lane->topic, "read to the end of",
                                         lane->at_end ? STILL_OPEN : "the brokers did not answer", error);
            kafka_consumer_wait(consumer, SCAN_POLL_MS);
        }
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_lane_scan(const struct kafka_topic *topic, int32_t partition,
                                    struct kafka_span span, kafka_record_visitor *visit, void *context,
                                    struct accrete_error *error)
{
    struct kafka_lane lane;
    enum accrete_status status = kafka_lane_open(&lane, topic, partition, span.first, error);
    if (status == ACCRETE_OK) status = scan(&lane, span.end, visit, context, error);
    kafka_lane_close(&lane);
    return status;
}
