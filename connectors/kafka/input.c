/* Checks that the store and the input topic belong together. */
#include "kafka/input.h"

#include "kafka/fingerprint.h"
#include "kafka/lane.h"

#include <inttypes.h>
#include <stdlib.h>

static enum accrete_status recall_position(struct kafka_input *input, struct accrete_store_state state,
                                           struct accrete_error *error)
{
    struct kafka_position *position = &input->position;
    if (state.commit == 0) {
        arc4random_buf(&position->identity, sizeof position->identity);
        position->identity |= 1; /* 0 means no store. */
        return ACCRETE_OK;
    }
    TRY(kafka_position_read(position, state.position, error));
    if (text_equal(position->input_topic, text_of(input->context->options->input_topic))) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the store belongs to input topic %s, not %s. Give that topic, or a new --store and a "
                     "new --output-topic",
                     quote(position->input_topic).text,
                     quote(text_of(input->context->options->input_topic)).text);
}

static enum accrete_status check_cluster(struct kafka_input *input, bool is_new, struct accrete_error *error)
{
    input->cluster = rd_kafka_clusterid(input->consumer.handle, kafka_timeout_ms(input->context));
    const struct accrete_text cluster = text_of(input->cluster ? input->cluster : "");
    if (!is_new && !text_equal(input->position.cluster, cluster))
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the store belongs to Kafka cluster %s, and the brokers at %s are cluster %s. Give "
                         "that cluster's --brokers, or a new --store",
                         quote(input->position.cluster).text,
                         quote(text_of(input->context->options->brokers)).text, quote(cluster).text);
    input->position.cluster = cluster;
    return ACCRETE_OK;
}

static enum accrete_status refuse_shorter(const struct kafka_input *input, int32_t partition,
                                          struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the store has read more of partition %d of topic %s than there is, so the topic was "
                     "recreated or has lost records. Give a new --store and a new --output-topic",
                     partition, quote(text_of(input->topic.name)).text);
}

static enum accrete_status check_partition(struct kafka_input *input, int32_t partition, bool is_new,
                                           struct accrete_error *error)
{
    struct kafka_span span;
    TRY(kafka_topic_span(&input->topic, partition, &span, error));
    const struct kafka_place place = kafka_position_get(&input->position, partition);
    if (place.offset + (place.index > 0) > span.end) return refuse_shorter(input, partition, error);
    if (!is_new && place.last_offset >= span.first) return ACCRETE_OK;
    const bool lost = place.offset < span.first;
    if (!is_new && lost) {
        error_format(error,
                     "retention has removed offsets %" PRId64 " to %" PRId64
                     " of partition %d of topic %s, which the store had not read",
                     place.offset, span.first - 1, partition, quote(text_of(input->topic.name)).text);
        const char *reset = kafka_property(input->context, "auto.offset.reset");
        if (!reset || strcmp(reset, "earliest") != 0)
            return error_set(error, ACCRETE_BAD_INPUT,
                             "%s. To go on without those events, add -X auto.offset.reset=earliest",
                             error->message);
        kafka_log(input->context, "%s. Going on without them", error->message);
    }
    /* The last record read is gone, and its fingerprint goes with it. */
    kafka_position_set(&input->position, partition,
                       (struct kafka_place){.offset = lost ? span.first : place.offset});
    return input->position.places.failed ? error_no_memory(error) : ACCRETE_OK;
}

/* One past the last partition that is this store's to read. */
static int32_t partitions_end(const struct kafka_input *input)
{
    return input->context->options->graph_per_key ? input->context->shard + 1 : input->topic.partitions;
}

static enum accrete_status reach_cluster(struct kafka_input *input, const struct kafka_context *context,
                                         struct accrete_store_state state, struct accrete_error *error)
{
    *input = (struct kafka_input){.context = context, .position.first = context->shard};
    TRY(recall_position(input, state, error));
    if (input->position.first != context->shard)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the store of shard %d holds shard %d. Remove it, and it is restored",
                         context->shard, input->position.first);
    TRY(kafka_consumer_open(&input->consumer, context, NULL, error));
    return check_cluster(input, state.commit == 0, error);
}

enum accrete_status kafka_input_screen(const struct kafka_context *context, struct accrete_store_state state,
                                       struct accrete_error *error)
{
    struct kafka_input input;
    const enum accrete_status status = reach_cluster(&input, context, state, error);
    kafka_input_close(&input);
    return status;
}

enum accrete_status kafka_input_open(struct kafka_input *input, const struct kafka_context *context,
                                     struct accrete_store_state state, struct accrete_error *error)
{
    const bool is_new = state.commit == 0;
    TRY(reach_cluster(input, context, state, error));
    TRY(kafka_topic_require(&input->topic, &input->consumer, context->options->input_topic, error));
    if (kafka_position_partitions(&input->position) > input->topic.partitions)
        return refuse_shorter(input, input->topic.partitions, error);
    for (int32_t partition = context->shard; partition < partitions_end(input); partition++)
        TRY(check_partition(input, partition, is_new, error));
    return kafka_fingerprints_check(&input->topic, &input->position, error);
}

void kafka_input_close(struct kafka_input *input)
{
    kafka_position_free(&input->position);
    if (input->cluster) rd_kafka_mem_free(input->consumer.handle, input->cluster);
    kafka_topic_close(&input->topic);
    kafka_client_close(&input->consumer);
}

static enum accrete_status count_unread(const struct kafka_topic *topic,
                                        const struct kafka_position *position, uint64_t *unread,
                                        struct accrete_error *error)
{
    for (int32_t partition = 0; partition < topic->partitions; partition++) {
        struct kafka_span span;
        TRY(kafka_topic_span(topic, partition, &span, error));
        const int64_t offset = kafka_position_get(position, partition).offset;
        if (offset < span.end) *unread += (uint64_t)(span.end - (offset > span.first ? offset : span.first));
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_input_unread(struct kafka_client *consumer, struct accrete_store_state state,
                                       uint64_t *unread, struct accrete_error *error)
{
    struct kafka_position position = {0};
    struct kafka_topic topic;
    *unread = 0;
    enum accrete_status status =
        kafka_topic_require(&topic, consumer, consumer->context->options->input_topic, error);
    if (status == ACCRETE_OK && state.commit > 0)
        status = kafka_position_read(&position, state.position, error);
    if (status == ACCRETE_OK) status = count_unread(&topic, &position, unread, error);
    kafka_position_free(&position);
    kafka_topic_close(&topic);
    return status;
}
