/* Drives librdkafka's transactions, and sorts their failures into passing and lasting ones. */
#include "kafka/publisher.h"

#include "kafka/position.h"
#include "kafka/reject.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SLICE_MS = 500, /* Calls that can be resumed wait this long at a time. */
    QUEUE_WAIT_MS = 1,
    DEAD_LETTER_BYTES = 900000, /* Leaves room for the headers within Kafka's usual limit of 1 MB. */
};

static const struct accrete_text no_key;

static bool is_passing(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__QUEUE_FULL:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING: /* The id expired while the input was idle. */
    case RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER:
        return true;
    default:
        return false;
    }
}

/* A new start makes a deleted changelog again. It also shows whether a successor has ended the transaction.
 */
static bool is_mendable(const struct kafka_publisher *publisher, rd_kafka_resp_err_t code)
{
    return !publisher->client.context->options->no_changelog &&
           (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
            code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION || code == RD_KAFKA_RESP_ERR_INVALID_TXN_STATE);
}

static bool is_overdue(const struct kafka_publisher *publisher)
{
    return kafka_now_ms() - publisher->began_ms >= publisher->timeout_ms;
}

static enum accrete_status fail(struct kafka_publisher *publisher, rd_kafka_resp_err_t code,
                                const char *cause, struct accrete_error *error)
{
    /* Once a transaction has gone wrong, calls fail for its state, and the first cause is elsewhere. */
    char first_cause[512];
    rd_kafka_poll(publisher->client.handle, 0);
    const rd_kafka_resp_err_t fatal =
        rd_kafka_fatal_error(publisher->client.handle, first_cause, sizeof first_cause);
    const rd_kafka_resp_err_t undelivered = publisher->client.undelivered;
    const bool is_sequel = code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__INCONSISTENT;
    if (fatal) {
        code = fatal;
        cause = first_cause;
    } else if (is_sequel && undelivered && undelivered != RD_KAFKA_RESP_ERR__PURGE_QUEUE) {
        code = undelivered;
        cause = rd_kafka_err2str(code);
    } else if (is_sequel) {
        /* A transaction that has failed gives its cause to whoever tries to begin another. */
        rd_kafka_error_t *first = rd_kafka_begin_transaction(publisher->client.handle);
        if (first && rd_kafka_error_txn_requires_abort(first)) {
            code = rd_kafka_error_code(first);
            (void)snprintf(first_cause, sizeof first_cause, "%s", rd_kafka_error_string(first));
            cause = first_cause;
        }
        rd_kafka_error_destroy(first);
    }
    /* The brokers also fence a producer whose transaction ran out of time. That one has no rival. */
    publisher->hopeless = !is_passing(code) && !is_mendable(publisher, code) && !is_overdue(publisher);
    publisher->fenced = publisher->hopeless &&
                        (code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
                         code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH);
    if (publisher->fenced) cause = KAFKA_FENCED;
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        return error_set(error, ACCRETE_FAILED,
                         "cannot publish to topic %s or one that goes with it: %s. Set -X message.max.bytes "
                         "to the least max.message.bytes of those topics, or raise both",
                         quote(text_of(publisher->output.name)).text, cause);
    return kafka_topic_error(&publisher->output, "publish to", cause, error);
}

static enum accrete_status settle(struct kafka_publisher *publisher, rd_kafka_error_t *result,
                                  struct accrete_error *error)
{
    if (!result) return ACCRETE_OK;
    const enum accrete_status status =
        fail(publisher, rd_kafka_error_code(result), rd_kafka_error_string(result), error);
    rd_kafka_error_destroy(result);
    return status;
}

/* True, with the result destroyed, if the call that gave it is to be made again. */
static bool resumes(struct kafka_publisher *publisher, rd_kafka_error_t *result)
{
    if (!result || !rd_kafka_error_is_retriable(result) || is_overdue(publisher)) return false;
    rd_kafka_error_destroy(result);
    return true;
}

/* Shards cannot give a new topic the earlier changes, so they wait for one that was deleted under them. */
static enum accrete_status open_output(struct kafka_publisher *publisher, struct accrete_error *error)
{
    struct kafka_client *client = &publisher->client;
    const struct kafka_options *options = client->context->options;
    if (!options->graph_per_key)
        return kafka_topic_ensure(&publisher->output, client, options->output_topic, 1, KAFKA_KEEP_ALL,
                                  error);
    TRY(kafka_topic_open(&publisher->output, client, options->output_topic, error));
    return publisher->output.partitions > 0 ? ACCRETE_OK : kafka_topic_await(&publisher->output, 1, error);
}

enum accrete_status kafka_publisher_open(struct kafka_publisher *publisher,
                                         const struct kafka_context *context, struct accrete_error *error)
{
    const struct kafka_options *options = context->options;
    /* The id follows the output topic, and the shard, so that each has one writer wherever that runs. */
    char id[320];
    if (options->graph_per_key)
        (void)snprintf(id, sizeof id, "accrete.%s:%d", options->output_topic, context->shard);
    else
        (void)snprintf(id, sizeof id, "accrete.%s", options->output_topic);
    const struct kafka_setting settings[] = {
        {"transactional.id", id, false},
        {"transaction.timeout.ms", "30000", false},
        {"delivery.report.only.error", "true", false},
        {"queue.buffering.max.messages", options->graph_per_key ? "20000" : "100000", false},
        {"queue.buffering.max.kbytes", "65536", false},
        /* So that the end of the output topic, as this client sees it, is the true one. */
        {"isolation.level", "read_uncommitted", false},
        {NULL, NULL, false},
    };
    *publisher = (struct kafka_publisher){.encoder = record_encoder_create(options->output_format)};
    if (!publisher->encoder) return error_no_memory(error);
    struct kafka_client *client = &publisher->client;
    TRY(kafka_client_open(client, context, RD_KAFKA_PRODUCER, settings, error));
    TRY(open_output(publisher, error));
    TRY(kafka_topic_ensure(&publisher->dead_letters, client, options->dead_letter_topic, 1, KAFKA_KEEP_ALL,
                           error));

    publisher->timeout_ms = kafka_client_number(client, "transaction.timeout.ms");
    publisher->began_ms = kafka_now_ms();
    for (;;) {
        rd_kafka_error_t *result = rd_kafka_init_transactions(client->handle, SLICE_MS);
        if (!resumes(publisher, result)) return settle(publisher, result, error);
    }
}

void kafka_publisher_close(struct kafka_publisher *publisher)
{
    kafka_topic_close(&publisher->output);
    kafka_topic_close(&publisher->dead_letters);
    kafka_client_close(&publisher->client);
    record_encoder_destroy(publisher->encoder);
    buffer_free(&publisher->encoded);
    *publisher = (struct kafka_publisher){0};
}

enum accrete_status kafka_publisher_begin(struct kafka_publisher *publisher, struct accrete_error *error)
{
    publisher->began_ms = kafka_now_ms();
    publisher->transactions++;
    publisher->keyed = 0;
    return settle(publisher, rd_kafka_begin_transaction(publisher->client.handle), error);
}

/* Takes over the headers, which may be NULL. */
static enum accrete_status produce(struct kafka_publisher *publisher, const struct kafka_topic *topic,
                                   int32_t partition, struct accrete_text key, struct accrete_text value,
                                   rd_kafka_headers_t *headers, struct accrete_error *error)
{
    for (;;) {
        const rd_kafka_resp_err_t code = rd_kafka_producev(
            publisher->client.handle, RD_KAFKA_V_RKT(topic->handle), RD_KAFKA_V_PARTITION(partition),
            RD_KAFKA_V_KEY(key.bytes, key.length), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_VALUE((void *)value.bytes, value.length), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
        if (!code) return ACCRETE_OK;
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || is_overdue(publisher)) {
            if (headers) rd_kafka_headers_destroy(headers);
            return fail(publisher, code, rd_kafka_err2str(code), error);
        }
        rd_kafka_poll(publisher->client.handle, QUEUE_WAIT_MS);
    }
}

static rd_kafka_headers_t *marked_headers(struct kafka_mark mark)
{
    rd_kafka_headers_t *headers = rd_kafka_headers_new(1);
    rd_kafka_header_add(headers, KAFKA_MARK_HEADER, -1, kafka_mark_format(mark).text, -1);
    return headers;
}

static void add_number(rd_kafka_headers_t *headers, const char *name, int64_t number)
{
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRId64, number);
    rd_kafka_header_add(headers, name, -1, digits, -1);
}

enum accrete_status kafka_publisher_add(struct kafka_publisher *publisher, const struct kafka_topic *topic,
                                        int32_t partition, struct accrete_text key, struct accrete_text value,
                                        struct accrete_error *error)
{
    return produce(publisher, topic, partition, key, value, NULL, error);
}

static enum accrete_status encode(struct kafka_publisher *publisher, const struct accrete_change *change,
                                  struct accrete_error *error)
{
    publisher->encoded.length = 0;
    record_encode_change(publisher->encoder, change, &publisher->encoded);
    return publisher->encoded.failed ? error_no_memory(error) : ACCRETE_OK;
}

enum accrete_status kafka_publisher_add_graph_change(struct kafka_publisher *publisher,
                                                     struct accrete_text graph, int32_t partitions,
                                                     const struct accrete_change *change,
                                                     struct accrete_error *error)
{
    TRY(encode(publisher, change, error));
    struct kafka_topic spread = publisher->output;
    spread.partitions = partitions;
    return kafka_publisher_add(publisher, &spread, kafka_topic_partition(&spread, graph), graph,
                               buffer_text(&publisher->encoded), error);
}

enum accrete_status kafka_publisher_add_change(struct kafka_publisher *publisher,
                                               const struct accrete_change *change,
                                               const struct kafka_mark *mark, struct accrete_error *error)
{
    TRY(encode(publisher, change, error));
    return produce(publisher, &publisher->output, KAFKA_OUTPUT_PARTITION, no_key,
                   buffer_text(&publisher->encoded), mark ? marked_headers(*mark) : NULL, error);
}

enum accrete_status kafka_publisher_add_keyed(struct kafka_publisher *publisher,
                                              const struct kafka_topic *topic, int32_t partition,
                                              struct accrete_text key, struct accrete_text value,
                                              struct kafka_mark mark, struct accrete_error *error)
{
    publisher->keyed++;
    return produce(publisher, topic, partition, key, value, marked_headers(mark), error);
}

enum accrete_status kafka_publisher_add_rejects(struct kafka_publisher *publisher,
                                                struct accrete_text rejects, struct kafka_mark mark,
                                                struct accrete_error *error)
{
    const struct kafka_options *options = publisher->client.context->options;
    for (struct cursor cursor = cursor_over(rejects); cursor_has_more(&cursor);) {
        struct kafka_reject reject = kafka_reject_read(&cursor);
        const struct accrete_text key = options->graph_per_key ? cursor_text(&cursor) : no_key;
        if (cursor.failed) return error_set(error, ACCRETE_CORRUPT, "the store's dead letters are damaged");
        rd_kafka_headers_t *headers = marked_headers(mark);
        rd_kafka_header_add(headers, "accrete.topic", -1, options->input_topic, -1);
        add_number(headers, "accrete.partition", reject.partition);
        add_number(headers, "accrete.offset", reject.offset);
        add_number(headers, "accrete.index", reject.index);
        rd_kafka_header_add(headers, "accrete.cause", -1, reject.cause.bytes, (ssize_t)reject.cause.length);
        if (reject.payload.length > DEAD_LETTER_BYTES) {
            add_number(headers, "accrete.cut-from", (int64_t)reject.payload.length);
            reject.payload.length = DEAD_LETTER_BYTES;
        }
        TRY(produce(publisher, &publisher->dead_letters, KAFKA_OUTPUT_PARTITION,
                    key.length > 0 ? key : no_key, reject.payload, headers, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status send_offsets(struct kafka_publisher *publisher,
                                        const rd_kafka_topic_partition_list_t *offsets,
                                        struct accrete_error *error)
{
    rd_kafka_consumer_group_metadata_t *group =
        rd_kafka_consumer_group_metadata_new(publisher->client.context->options->group);
    rd_kafka_error_t *result = NULL;
    do {
        result = rd_kafka_send_offsets_to_transaction(publisher->client.handle, offsets, group, SLICE_MS);
    } while (resumes(publisher, result));
    rd_kafka_consumer_group_metadata_destroy(group);
    return settle(publisher, result, error);
}

enum accrete_status kafka_publisher_add_offsets(struct kafka_publisher *publisher,
                                                struct accrete_text position, struct kafka_mark mark,
                                                struct accrete_error *error)
{
    struct kafka_position read = {0};
    enum accrete_status status = kafka_position_read(&read, position, error);
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    for (int32_t partition = read.first; partition < kafka_position_partitions(&read); partition++) {
        rd_kafka_topic_partition_t *entry = rd_kafka_topic_partition_list_add(
            offsets, publisher->client.context->options->input_topic, partition);
        entry->offset = kafka_position_get(&read, partition).offset;
        if (partition > read.first) continue;
        entry->metadata = strdup(kafka_mark_format(mark).text); /* The list frees it. */
        if (entry->metadata)
            entry->metadata_size = strlen(entry->metadata);
        else
            status = error_no_memory(error);
    }
    if (status == ACCRETE_OK) status = send_offsets(publisher, offsets, error);
    rd_kafka_topic_partition_list_destroy(offsets);
    kafka_position_free(&read);
    return status;
}

enum accrete_status kafka_publisher_commit(struct kafka_publisher *publisher, struct accrete_error *error)
{
    /* The commit would flush by itself, but it must not be given a timeout, and this wait needs one. */
    while (rd_kafka_flush(publisher->client.handle, SLICE_MS)) {
        if (is_overdue(publisher))
            return fail(publisher, RD_KAFKA_RESP_ERR__TIMED_OUT, "the brokers did not answer", error);
    }
    TRY(settle(publisher, rd_kafka_commit_transaction(publisher->client.handle, -1), error));
    /* librdkafka repeats a request that timed out, and the first one could yet end the next transaction. */
    if (is_overdue(publisher))
        return fail(publisher, RD_KAFKA_RESP_ERR__TIMED_OUT, "the brokers answered too late", error);
    return ACCRETE_OK;
}
