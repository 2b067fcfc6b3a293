/* Keys, batches and produces events. */
#include "kafka/sender.h"

#include "codec/by_graph.h"
#include "codec/fields.h"
#include "kafka/topic.h"
#include "support/buffer.h"

#include <stdlib.h>

enum {
    RECORD_BYTES = 900000,     /* Within Kafka's usual limit of 1 MB. */
    EVENT_OVERHEAD = 128,      /* The most that an event takes besides its ids, in either format. */
    JSON_ESCAPE_BYTES = 6,     /* The most that one byte of an id takes in JSON. */
    POLL_INTERVAL = 4096,      /* Records between looks at the delivery reports. */
    GATHERED_BYTES = 64 << 20, /* After taking in this much, the batches of all graphs go, full or not. */
    GRAPH_OVERHEAD = 512,      /* About the memory that a graph's batch takes besides its events and name. */
    QUEUE_WAIT_MS = 1,
    FLUSH_SLICE_MS = 200,
};

/* The events that wait to go as one record. */
struct pending {
    struct buffer events; /* An array of accrete_event, whose texts are yet to be pointed into `ids`. */
    struct buffer ids;
    size_t count;
    size_t bytes; /* At least the size of the record. */
};

struct kafka_sender {
    const struct kafka_options *options;
    struct kafka_client client;
    struct kafka_topic topic;
    struct record_encoder *encoder;
    struct buffer key, value;
    struct pending *pending; /* By partition, for a single graph. */
    struct by_graph graphs;  /* Of pending. */
    size_t gathered;         /* Bytes that `graphs` has taken in since it was last empty. */
    uint64_t records;
};

static const struct kafka_setting settings[] = {
    {"enable.idempotence", "true", true},
    /* Once a record has failed, none that follows it is written. */
    {"enable.gapless.guarantee", "true", false},
    {"delivery.report.only.error", "true", false},
    {"message.timeout.ms", "60000", false},
    /* librdkafka allocates each record by itself, and a longer queue of them falls out of the cache. */
    {"queue.buffering.max.messages", "20000", false},
    {"queue.buffering.max.kbytes", "65536", false},
    {NULL, NULL, false},
};

enum accrete_status kafka_sender_open(const struct kafka_context *context, struct kafka_sender **sender,
                                      struct accrete_error *error)
{
    const struct kafka_options *options = context->options;
    struct kafka_sender *made = *sender = calloc(1, sizeof *made);
    if (!made) return error_no_memory(error);
    made->options = options;
    TRY(kafka_client_open(&made->client, context, RD_KAFKA_PRODUCER, settings, error));
    TRY(kafka_topic_ensure(&made->topic, &made->client, options->input_topic, (int32_t)options->partitions,
                           KAFKA_KEEP_ALL, error));
    made->encoder = record_encoder_create(options->input_format);
    made->pending = calloc((size_t)made->topic.partitions, sizeof *made->pending);
    return made->encoder && made->pending ? ACCRETE_OK : error_no_memory(error);
}

static void pending_free(struct pending *pending)
{
    buffer_free(&pending->events);
    buffer_free(&pending->ids);
}

static void forget_graphs(struct kafka_sender *sender)
{
    for (size_t i = 0; i < by_graph_count(&sender->graphs); i++)
        pending_free(by_graph_at(&sender->graphs, i, sizeof(struct pending)));
    by_graph_free(&sender->graphs);
    sender->gathered = 0;
}

void kafka_sender_close(struct kafka_sender *sender)
{
    if (!sender) return;
    for (int32_t i = 0; sender->pending && i < sender->topic.partitions; i++)
        pending_free(&sender->pending[i]);
    forget_graphs(sender);
    free(sender->pending);
    buffer_free(&sender->key);
    buffer_free(&sender->value);
    record_encoder_destroy(sender->encoder);
    kafka_topic_close(&sender->topic);
    kafka_client_close(&sender->client);
    free(sender);
}

static enum accrete_status check_deliveries(struct kafka_sender *sender, int wait_ms,
                                            struct accrete_error *error)
{
    rd_kafka_poll(sender->client.handle, wait_ms);
    char cause[512];
    if (rd_kafka_fatal_error(sender->client.handle, cause, sizeof cause))
        return kafka_topic_error(&sender->topic, "send to", cause, error);
    if (sender->client.undelivered)
        return kafka_topic_error(&sender->topic, "send to", rd_kafka_err2str(sender->client.undelivered),
                                 error);
    return ACCRETE_OK;
}

static enum accrete_status produce(struct kafka_sender *sender, int32_t partition, struct accrete_text key,
                                   const struct accrete_event *events, size_t count,
                                   struct accrete_error *error)
{
    sender->value.length = 0;
    record_encode_events(sender->encoder, events, count, &sender->value);
    if (sender->value.failed) return error_no_memory(error);
    /* librdkafka stamps the record with the present. Event time there would let retention delete it. */
    while (rd_kafka_produce(sender->topic.handle, partition, RD_KAFKA_MSG_F_COPY, sender->value.bytes,
                            sender->value.length, key.length ? key.bytes : NULL, key.length, NULL) != 0) {
        const rd_kafka_resp_err_t code = rd_kafka_last_error();
        TRY(check_deliveries(sender, QUEUE_WAIT_MS, error));
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            return kafka_topic_error(&sender->topic, "send to", rd_kafka_err2str(code), error);
    }
    return ++sender->records % POLL_INTERVAL == 0 ? check_deliveries(sender, 0, error) : ACCRETE_OK;
}

static enum accrete_status send_pending(struct kafka_sender *sender, struct pending *pending,
                                        int32_t partition, struct accrete_text key,
                                        struct accrete_error *error)
{
    if (pending->count == 0) return ACCRETE_OK;
    struct accrete_event *events = (struct accrete_event *)(void *)pending->events.bytes;
    struct cursor ids = cursor_over(buffer_text(&pending->ids));
    const size_t count = pending->count;
    for (size_t i = 0; i < count; i++) {
        events[i].src = cursor_text(&ids);
        events[i].dst = cursor_text(&ids);
    }
    pending->events.length = pending->ids.length = pending->count = pending->bytes = 0;
    return produce(sender, partition, key, events, count, error);
}

static enum accrete_status send_graph(struct kafka_sender *sender, struct pending *pending,
                                      struct accrete_text graph, struct accrete_error *error)
{
    return send_pending(sender, pending, kafka_topic_partition(&sender->topic, graph), graph, error);
}

/* All partitions go together, or a quiet one would fall behind in time and its events would come late. */
enum accrete_status kafka_sender_push(struct kafka_sender *sender, struct accrete_error *error)
{
    for (int32_t partition = 0; partition < sender->topic.partitions; partition++)
        TRY(send_pending(sender, &sender->pending[partition], partition, text_of(""), error));
    for (size_t i = 0; i < by_graph_count(&sender->graphs); i++) {
        struct pending *pending = by_graph_at(&sender->graphs, i, sizeof *pending);
        TRY(send_graph(sender, pending, by_graph_name(&sender->graphs, i), error));
    }
    if (sender->gathered > 0) forget_graphs(sender);
    return check_deliveries(sender, 0, error);
}

static size_t bytes_of(const struct kafka_sender *sender, const struct accrete_event *event)
{
    const size_t growth = sender->options->input_format == RECORD_JSON ? JSON_ESCAPE_BYTES : 1;
    return EVENT_OVERHEAD + growth * (event->src.length + event->dst.length);
}

static enum accrete_status hold(struct pending *pending, const struct accrete_event *event, size_t bytes,
                                struct accrete_error *error)
{
    buffer_append(&pending->events, event, sizeof *event);
    buffer_put_text(&pending->ids, event->src);
    buffer_put_text(&pending->ids, event->dst);
    if (pending->events.failed || pending->ids.failed) return error_no_memory(error);
    pending->bytes += bytes;
    pending->count++;
    return ACCRETE_OK;
}

static enum accrete_status add_to_batch(struct kafka_sender *sender, int32_t partition,
                                        const struct accrete_event *event, struct accrete_error *error)
{
    struct pending *pending = &sender->pending[partition];
    const size_t bytes = bytes_of(sender, event);
    if (pending->bytes + bytes > RECORD_BYTES) TRY(kafka_sender_push(sender, error));
    TRY(hold(pending, event, bytes, error));
    return (int64_t)pending->count >= sender->options->batch_events ? kafka_sender_push(sender, error)
                                                                    : ACCRETE_OK;
}

/* Each graph has its own clock, so a full batch need not take the others along. */
static enum accrete_status add_to_graph(struct kafka_sender *sender, struct accrete_text graph,
                                        const struct accrete_event *event, struct accrete_error *error)
{
    if (sender->options->batch_events == 1)
        return produce(sender, kafka_topic_partition(&sender->topic, graph), graph, event, 1, error);
    struct pending *pending = by_graph_find(&sender->graphs, graph, sizeof *pending);
    if (pending == NULL) return error_no_memory(error);
    const size_t bytes = bytes_of(sender, event);
    sender->gathered += bytes + (pending->events.capacity == 0 ? GRAPH_OVERHEAD + graph.length : 0);
    if (pending->bytes + bytes > RECORD_BYTES) TRY(send_graph(sender, pending, graph, error));
    TRY(hold(pending, event, bytes, error));
    if ((int64_t)pending->count >= sender->options->batch_events)
        TRY(send_graph(sender, pending, graph, error));
    return sender->gathered >= GATHERED_BYTES ? kafka_sender_push(sender, error) : ACCRETE_OK;
}

static bool sorts_before(struct accrete_text a, struct accrete_text b)
{
    const int order = memcmp(a.bytes, b.bytes, a.length < b.length ? a.length : b.length);
    return order ? order < 0 : a.length < b.length;
}

/* Both directions of an edge get one key, so that all events of a pair stay in order. */
static void write_key(const struct accrete_event *event, struct buffer *key)
{
    key->length = 0;
    if (op_is_on_edge(event->op)) {
        const bool swap = sorts_before(event->dst, event->src);
        const struct accrete_text low = swap ? event->dst : event->src;
        const struct accrete_text high = swap ? event->src : event->dst;
        buffer_append(key, low.bytes, low.length);
        buffer_append(key, "|", 1);
        buffer_append(key, high.bytes, high.length);
    } else if (op_is_on_node(event->op)) {
        buffer_append(key, event->src.bytes, event->src.length);
    }
}

enum accrete_status kafka_sender_add(struct kafka_sender *sender, struct accrete_text graph,
                                     const struct accrete_event *event, struct accrete_error *error)
{
    if (graph.length > 0) return add_to_graph(sender, graph, event, error);
    write_key(event, &sender->key);
    if (sender->key.failed) return error_no_memory(error);
    const struct accrete_text key = buffer_text(&sender->key);
    const int32_t partition = key.length == 0 ? 0 : kafka_topic_partition(&sender->topic, key);
    if (sender->options->batch_events > 1) return add_to_batch(sender, partition, event, error);
    return produce(sender, partition, key, event, 1, error);
}

enum accrete_status kafka_sender_finish(struct kafka_sender *sender, struct accrete_error *error)
{
    TRY(kafka_sender_push(sender, error));
    while (rd_kafka_flush(sender->client.handle, FLUSH_SLICE_MS)) TRY(check_deliveries(sender, 0, error));
    return check_deliveries(sender, 0, error);
}
