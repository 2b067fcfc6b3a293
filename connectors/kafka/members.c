/* Writes the members topic, and reads from its ends how far it has got. */
#include "kafka/members.h"

#include "codec/decimal.h"

#include <stdlib.h>
#include <xxhash.h>

static enum accrete_status read_tail(const struct kafka_topic *topic, int32_t partition, int64_t true_end,
                                     uint64_t identity, struct kafka_tail *tail, struct accrete_error *error)
{
    TRY(kafka_mark_tail(topic, partition, true_end, tail, error));
    if (tail->marked == tail->records && (tail->records == 0 || tail->mark.identity == identity))
        return ACCRETE_OK;
    return kafka_members_refuse(topic, KAFKA_MEMBERS_FOREIGN, error);
}

static enum accrete_status screen(const struct kafka_topic *topic, uint64_t identity,
                                  struct accrete_error *error)
{
    if (kafka_topic_policy(topic).deletes)
        return kafka_members_refuse(
            topic, "would lose members to retention, as its cleanup.policy is not compact", error);
    struct kafka_tail tail = {0};
    for (int32_t partition = 0; partition < topic->partitions && tail.records == 0; partition++)
        TRY(read_tail(topic, partition, 0, identity, &tail, error));
    return ACCRETE_OK;
}

enum accrete_status kafka_members_screen(struct kafka_client *consumer, uint64_t identity,
                                         struct accrete_error *error)
{
    struct kafka_topic topic;
    enum accrete_status status =
        kafka_topic_open(&topic, consumer, consumer->context->options->members_topic, error);
    if (status == ACCRETE_OK && topic.partitions > 0) status = screen(&topic, identity, error);
    kafka_topic_close(&topic);
    return status;
}

static bool is_later(struct kafka_mark a, struct kafka_mark b)
{
    return a.term != b.term ? a.term > b.term : a.seq > b.seq;
}

static enum accrete_status find_last(struct kafka_members *members, const struct kafka_topic *read,
                                     struct kafka_mark own, struct accrete_error *error)
{
    for (int32_t partition = 0; partition < members->topic.partitions; partition++) {
        struct kafka_span span;
        TRY(kafka_topic_span(&members->topic, partition, &span, error));
        members->partitions[partition].end = span.end;
        if (span.first == span.end) continue;
        struct kafka_tail tail;
        TRY(read_tail(read, partition, span.end, own.identity, &tail, error));
        if (tail.records == 0) continue;
        members->is_empty = false;
        if (tail.mark.term < own.term) continue;
        members->is_sound &= tail.mark.digest == members->digest && (uint64_t)tail.offset >= tail.mark.commit;
        if (is_later(tail.mark, members->last)) members->last = tail.mark;
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_members_open(struct kafka_members *members, struct kafka_publisher *publisher,
                                       struct kafka_client *consumer, struct kafka_mark own,
                                       struct accrete_error *error)
{
    const struct kafka_options *options = consumer->context->options;
    *members = (struct kafka_members){.publisher = publisher, .is_empty = true, .is_sound = true};
    TRY(kafka_topic_ensure(&members->topic, &publisher->client, options->members_topic, 1, KAFKA_KEEP_LATEST,
                           error));
    members->partitions = calloc((size_t)members->topic.partitions, sizeof *members->partitions);
    if (!members->partitions) return error_no_memory(error);
    members->digest = (uint32_t)XXH3_64bits_withSeed(options->output_topic, strlen(options->output_topic),
                                                     (uint64_t)members->topic.partitions);
    struct kafka_topic read;
    enum accrete_status status = kafka_topic_open(&read, consumer, options->members_topic, error);
    if (status == ACCRETE_OK) status = find_last(members, &read, own, error);
    kafka_topic_close(&read);
    return status;
}

void kafka_members_close(struct kafka_members *members)
{
    kafka_topic_close(&members->topic);
    free(members->partitions);
    *members = (struct kafka_members){0};
}

enum accrete_status kafka_members_add(struct kafka_members *members, struct accrete_text node,
                                      uint64_t community, struct kafka_mark mark, struct accrete_error *error)
{
    const int32_t index = kafka_topic_partition(&members->topic, node);
    struct member_partition *partition = &members->partitions[index];
    const uint64_t transaction = members->publisher->transactions;
    /* The marker that ended the earlier transaction took an offset. */
    if (partition->transaction != 0 && partition->transaction != transaction) partition->end++;
    partition->transaction = transaction;
    mark.commit = (uint64_t)partition->end++;
    mark.digest = members->digest;

    char digits[DECIMAL_MAX];
    struct accrete_text value = {0};
    if (community != 0) value = (struct accrete_text){digits, decimal_write_whole(digits, community)};
    return kafka_publisher_add_keyed(members->publisher, &members->topic, index, node, value, mark, error);
}

enum accrete_status kafka_members_check(const struct kafka_members *members, struct accrete_error *error)
{
    struct kafka_topic now = members->topic;
    const rd_kafka_resp_err_t code = kafka_topic_refresh(&now, kafka_timeout_ms(now.client->context));
    if (code) return kafka_topic_error(&now, "publish to", rd_kafka_err2str(code), error);
    if (now.partitions != members->topic.partitions)
        return kafka_topic_error(&now, "publish to", "its number of partitions has changed", error);
    for (int32_t partition = 0; partition < now.partitions; partition++)
        TRY(kafka_topic_check_end(&now, partition, members->partitions[partition].end, error));
    return ACCRETE_OK;
}
