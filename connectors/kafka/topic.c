/* Looks topics up. */
#include "kafka/topic.h"

#include "support/buffer.h"

rd_kafka_resp_err_t kafka_topic_refresh(struct kafka_topic *topic, int timeout_ms)
{
    const struct rd_kafka_metadata *metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(topic->client->handle, 0, topic->handle, &metadata, timeout_ms);
    if (code) return code;
    code = metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (!code) topic->partitions = metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return code;
}

enum accrete_status kafka_topic_await(struct kafka_topic *topic, int32_t partitions,
                                      struct accrete_error *error)
{
    const int timeout_ms = kafka_timeout_ms(topic->client->context);
    const int64_t deadline_ms = kafka_now_ms() + timeout_ms;
    for (;;) {
        rd_kafka_resp_err_t code = kafka_topic_refresh(topic, timeout_ms);
        if (!code && topic->partitions < partitions) code = RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
        if (!code || (partitions == 0 && code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)) return ACCRETE_OK;
        if (!kafka_client_retries(topic->client, code, deadline_ms))
            return kafka_topic_error(topic, "look up", rd_kafka_err2str(code), error);
    }
}

enum accrete_status kafka_topic_open(struct kafka_topic *topic, struct kafka_client *client, const char *name,
                                     struct accrete_error *error)
{
    *topic = (struct kafka_topic){.client = client, .name = name};
    topic->handle = rd_kafka_topic_new(client->handle, name, NULL);
    if (!topic->handle)
        return kafka_topic_error(topic, "use", rd_kafka_err2str(rd_kafka_last_error()), error);
    return kafka_topic_await(topic, 0, error);
}

enum accrete_status kafka_topic_require(struct kafka_topic *topic, struct kafka_client *client,
                                        const char *name, struct accrete_error *error)
{
    TRY(kafka_topic_open(topic, client, name, error));
    if (topic->partitions > 0) return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED,
                     "topic %s does not exist on the brokers at %s. Check its name, or create it first",
                     quote(text_of(name)).text, quote(text_of(client->context->options->brokers)).text);
}

void kafka_topic_close(struct kafka_topic *topic)
{
    if (topic->handle) rd_kafka_topic_destroy(topic->handle);
    topic->handle = NULL;
}

/* A client would go on with what it knew before a partition was added. */
static void look_again(const struct kafka_topic *topic, int timeout_ms)
{
    struct kafka_topic again = *topic;
    again.handle = rd_kafka_topic_new(topic->client->handle, topic->name, NULL);
    if (again.handle) (void)kafka_topic_refresh(&again, timeout_ms);
    kafka_topic_close(&again);
}

enum accrete_status kafka_topic_span(const struct kafka_topic *topic, int32_t partition,
                                     struct kafka_span *span, struct accrete_error *error)
{
    const int timeout_ms = kafka_timeout_ms(topic->client->context);
    const int64_t deadline_ms = kafka_now_ms() + timeout_ms;
    for (;;) {
        const rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
            topic->client->handle, topic->name, partition, &span->first, &span->end, timeout_ms);
        if (!code) return ACCRETE_OK;
        if (!kafka_client_retries(topic->client, code, deadline_ms))
            return kafka_topic_error(topic, "find the end of", rd_kafka_err2str(code), error);
        if (code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION) look_again(topic, timeout_ms);
    }
}

enum accrete_status kafka_topic_check_end(const struct kafka_topic *topic, int32_t partition, int64_t end,
                                          struct accrete_error *error)
{
    struct kafka_span span;
    TRY(kafka_topic_span(topic, partition, &span, error));
    if (span.end >= end) return ACCRETE_OK;
    return kafka_topic_error(topic, "publish to", "it was recreated or has lost records", error);
}
