/* Looks topics up, and creates them. */
#include "kafka/topic.h"

#include "support/buffer.h"

enum { BROKER_DEFAULT = -1 };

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

static enum accrete_status look_up(struct kafka_topic *topic, bool may_be_missing,
                                   struct accrete_error *error)
{
    const int timeout_ms = kafka_timeout_ms(topic->client->context);
    const int64_t deadline_ms = kafka_now_ms() + timeout_ms;
    for (;;) {
        const rd_kafka_resp_err_t code = kafka_topic_refresh(topic, timeout_ms);
        if (!code || (may_be_missing && code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)) return ACCRETE_OK;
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
    return look_up(topic, true, error);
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

static enum accrete_status check_creation(const struct kafka_topic *topic, rd_kafka_event_t *answer,
                                          struct accrete_error *error)
{
    if (!answer) return kafka_topic_error(topic, "create", "the brokers did not answer", error);
    if (rd_kafka_event_error(answer))
        return kafka_topic_error(topic, "create", rd_kafka_event_error_string(answer), error);
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer), &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(results[i]);
        if (!code || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) continue;
        const char *cause = rd_kafka_topic_result_error_string(results[i]);
        return kafka_topic_error(topic, "create", cause ? cause : rd_kafka_err2str(code), error);
    }
    return ACCRETE_OK;
}

static enum accrete_status create(const struct kafka_topic *topic, int32_t partitions, enum kafka_keep keep,
                                  struct accrete_error *error)
{
    char cause[256];
    rd_kafka_NewTopic_t *request =
        rd_kafka_NewTopic_new(topic->name, partitions, BROKER_DEFAULT, cause, sizeof cause);
    if (!request) return kafka_topic_error(topic, "create", cause, error);
    rd_kafka_NewTopic_set_config(request, "cleanup.policy", keep == KAFKA_KEEP_ALL ? "delete" : "compact");
    rd_kafka_NewTopic_set_config(request, "retention.ms", "-1");
    rd_kafka_NewTopic_set_config(request, "retention.bytes", "-1");

    rd_kafka_queue_t *answers = rd_kafka_queue_new(topic->client->handle);
    rd_kafka_CreateTopics(topic->client->handle, &request, 1, NULL, answers);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(answers, kafka_timeout_ms(topic->client->context));
    const enum accrete_status status = check_creation(topic, answer, error);
    rd_kafka_event_destroy(answer);
    rd_kafka_queue_destroy(answers);
    rd_kafka_NewTopic_destroy(request);
    return status;
}

enum accrete_status kafka_topic_ensure(struct kafka_topic *topic, struct kafka_client *client,
                                       const char *name, int32_t partitions, enum kafka_keep keep,
                                       struct accrete_error *error)
{
    TRY(kafka_topic_open(topic, client, name, error));
    if (topic->partitions > 0) return ACCRETE_OK;
    TRY(create(topic, partitions, keep, error));
    TRY(look_up(topic, false, error));
    /* A new partition is listed a moment before its leader serves it. Writing to it in that moment would
     * make an idempotent producer retry out of order. */
    for (int32_t partition = 0; partition < topic->partitions; partition++) {
        struct kafka_span span;
        TRY(kafka_topic_span(topic, partition, &span, error));
    }
    return ACCRETE_OK;
}

void kafka_topic_close(struct kafka_topic *topic)
{
    if (topic->handle) rd_kafka_topic_destroy(topic->handle);
    topic->handle = NULL;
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

/* NULL if the answer does not have it. */
static const char *policy_in(rd_kafka_event_t *answer)
{
    if (!answer || rd_kafka_event_error(answer)) return NULL;
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources =
        rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(answer), &count);
    if (count != 1) return NULL;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resources[0], &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), "cleanup.policy") == 0)
            return rd_kafka_ConfigEntry_value(entries[i]);
    return NULL;
}

struct kafka_policy kafka_topic_policy(const struct kafka_topic *topic)
{
    rd_kafka_ConfigResource_t *request = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic->name);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(topic->client->handle);
    rd_kafka_DescribeConfigs(topic->client->handle, &request, 1, NULL, answers);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(answers, kafka_timeout_ms(topic->client->context));
    const char *words = policy_in(answer);
    const struct kafka_policy policy = {.may_compact = !words || strstr(words, "compact"),
                                        .deletes = words && strstr(words, "delete")};
    rd_kafka_event_destroy(answer);
    rd_kafka_queue_destroy(answers);
    rd_kafka_ConfigResource_destroy(request);
    return policy;
}
