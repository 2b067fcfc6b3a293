/* Creates topics, adds partitions, deletes records and reads settings. */
#include "kafka/topic.h"

#include "support/buffer.h"

#define SMALL_SEGMENT_BYTES "16777216"

enum { BROKER_DEFAULT = -1 };

/* Output waits meanwhile, and the answer is slow in coming while a replica of the partition is going down. */
enum { TRIM_WAIT_MS = 2000 };

static int timeout_of(const struct kafka_topic *topic)
{
    return kafka_timeout_ms(topic->client->context);
}

/* Wait for the answer to a request, and destroy its queue. NULL if none comes. */
static rd_kafka_event_t *await_answer(rd_kafka_queue_t *answers, int timeout_ms)
{
    rd_kafka_event_t *answer = rd_kafka_queue_poll(answers, timeout_ms);
    rd_kafka_queue_destroy(answers);
    return answer;
}

/* NULL if the request was carried out, or another's had done the same. */
static const char *failure_in(rd_kafka_event_t *answer)
{
    if (!answer) return "the brokers did not answer";
    if (rd_kafka_event_error(answer)) return rd_kafka_event_error_string(answer);
    if (rd_kafka_event_type(answer) == RD_KAFKA_EVENT_DELETERECORDS_RESULT) {
        const rd_kafka_topic_partition_list_t *offsets = rd_kafka_DeleteRecords_result_offsets(answer);
        return offsets->cnt > 0 && offsets->elems[0].err ? rd_kafka_err2str(offsets->elems[0].err) : NULL;
    }
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        rd_kafka_event_type(answer) == RD_KAFKA_EVENT_CREATETOPICS_RESULT
            ? rd_kafka_CreateTopics_result_topics(answer, &count)
            : rd_kafka_CreatePartitions_result_topics(answer, &count);
    const rd_kafka_resp_err_t code = count > 0 ? rd_kafka_topic_result_error(results[0]) : 0;
    if (!code || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ||
        (code == RD_KAFKA_RESP_ERR_INVALID_PARTITIONS &&
         rd_kafka_event_type(answer) == RD_KAFKA_EVENT_CREATEPARTITIONS_RESULT))
        return NULL;
    const char *cause = rd_kafka_topic_result_error_string(results[0]);
    return cause ? cause : rd_kafka_err2str(code);
}

static enum accrete_status await_result(const struct kafka_topic *topic, const char *action,
                                        rd_kafka_queue_t *answers, int timeout_ms,
                                        struct accrete_error *error)
{
    rd_kafka_event_t *answer = await_answer(answers, timeout_ms);
    const char *failure = failure_in(answer);
    const enum accrete_status status =
        failure ? kafka_topic_error(topic, action, failure, error) : ACCRETE_OK;
    rd_kafka_event_destroy(answer);
    return status;
}

/* A new partition is listed a moment before its leader serves it. Writing to it in that moment would make an
 * idempotent producer retry out of order. */
static enum accrete_status await_leaders(struct kafka_topic *topic, int32_t partitions,
                                         struct accrete_error *error)
{
    const int32_t before = topic->partitions;
    TRY(kafka_topic_await(topic, partitions, error));
    for (int32_t partition = before; partition < topic->partitions; partition++) {
        struct kafka_span span;
        TRY(kafka_topic_span(topic, partition, &span, error));
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_topic_ensure(struct kafka_topic *topic, struct kafka_client *client,
                                       const char *name, int32_t partitions, enum kafka_keep keep,
                                       struct accrete_error *error)
{
    TRY(kafka_topic_open(topic, client, name, error));
    if (topic->partitions > 0) return ACCRETE_OK;
    char cause[256];
    rd_kafka_NewTopic_t *request =
        rd_kafka_NewTopic_new(name, partitions, BROKER_DEFAULT, cause, sizeof cause);
    if (!request) return kafka_topic_error(topic, "create", cause, error);
    rd_kafka_NewTopic_set_config(request, "cleanup.policy", keep == KAFKA_KEEP_LATEST ? "compact" : "delete");
    rd_kafka_NewTopic_set_config(request, "retention.ms", "-1");
    rd_kafka_NewTopic_set_config(request, "retention.bytes", "-1");
    if (keep == KAFKA_KEEP_UNTIL_TRIMMED)
        rd_kafka_NewTopic_set_config(request, "segment.bytes", SMALL_SEGMENT_BYTES);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(client->handle);
    rd_kafka_CreateTopics(client->handle, &request, 1, NULL, answers);
    rd_kafka_NewTopic_destroy(request);
    TRY(await_result(topic, "create", answers, timeout_of(topic), error));
    topic->is_new = true;
    return await_leaders(topic, 1, error);
}

enum accrete_status kafka_topic_grow(struct kafka_topic *topic, int32_t partitions,
                                     struct accrete_error *error)
{
    if (topic->partitions >= partitions) return ACCRETE_OK;
    char cause[256];
    rd_kafka_NewPartitions_t *request =
        rd_kafka_NewPartitions_new(topic->name, (size_t)partitions, cause, sizeof cause);
    if (!request) return kafka_topic_error(topic, "add partitions to", cause, error);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(topic->client->handle);
    rd_kafka_CreatePartitions(topic->client->handle, &request, 1, NULL, answers);
    rd_kafka_NewPartitions_destroy(request);
    TRY(await_result(topic, "add partitions to", answers, timeout_of(topic), error));
    return await_leaders(topic, partitions, error);
}

enum accrete_status kafka_topic_trim(const struct kafka_topic *topic, int32_t partition, int64_t offset,
                                     struct accrete_error *error)
{
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(offsets, topic->name, partition)->offset = offset;
    rd_kafka_DeleteRecords_t *request = rd_kafka_DeleteRecords_new(offsets);
    rd_kafka_topic_partition_list_destroy(offsets);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(topic->client->handle);
    rd_kafka_DeleteRecords(topic->client->handle, &request, 1, NULL, answers);
    rd_kafka_DeleteRecords_destroy(request);
    return await_result(topic, "delete the old records of", answers, TRIM_WAIT_MS, error);
}

/* NULL if the answer does not have it. */
static const char *setting_in(rd_kafka_event_t *answer, const char *name)
{
    if (!answer || rd_kafka_event_error(answer)) return NULL;
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources =
        rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(answer), &count);
    if (count != 1) return NULL;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resources[0], &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), name) == 0)
            return rd_kafka_ConfigEntry_value(entries[i]);
    return NULL;
}

static bool is_limit(const char *retention)
{
    return retention && retention[0] != '-';
}

struct kafka_policy kafka_topic_policy(const struct kafka_topic *topic)
{
    rd_kafka_ConfigResource_t *request = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic->name);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(topic->client->handle);
    rd_kafka_DescribeConfigs(topic->client->handle, &request, 1, NULL, answers);
    rd_kafka_ConfigResource_destroy(request);
    rd_kafka_event_t *answer = await_answer(answers, timeout_of(topic));
    const char *words = setting_in(answer, "cleanup.policy");
    const bool compacts = words && strstr(words, "compact");
    const struct kafka_policy policy = {.may_compact = !words || compacts,
                                        .deletes = words && strstr(words, "delete"),
                                        .forgets = compacts || is_limit(setting_in(answer, "retention.ms")) ||
                                                   is_limit(setting_in(answer, "retention.bytes"))};
    rd_kafka_event_destroy(answer);
    return policy;
}
