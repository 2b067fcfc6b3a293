/* Reads the partitions of an output topic in turn, and decodes their changes. */
#include "kafka/subscriber.h"

#include "kafka/lane.h"
#include "kafka/mark.h"
#include "store/graphs.h"
#include "support/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { IDLE_MS = 100, TURN_RECORDS = 4096 };

struct subscription {
    const struct kafka_subscriber *subscriber;
    struct kafka_client consumer;
    struct kafka_topic topic;
    struct kafka_lane *lanes;
    int32_t lane_count;
    bool narrowed; /* The lanes that do not hold the wanted graph are closed. */
    struct record_decoder *decoder;
};

static enum accrete_status open_lanes(struct subscription *subscription, struct accrete_error *error)
{
    const struct kafka_topic *topic = &subscription->topic;
    const int32_t count = topic->partitions;
    subscription->lanes = calloc((size_t)count, sizeof *subscription->lanes);
    if (!subscription->lanes) return error_no_memory(error);
    subscription->lane_count = count;

    /* All are asked first, since a question would wait behind the fetches of the open lanes. */
    bool shortened = false;
    for (int32_t i = 0; i < count; i++) {
        struct kafka_span span;
        TRY(kafka_topic_span(topic, i, &span, error));
        subscription->lanes[i].next_offset = span.first;
        shortened = shortened || span.first > 0;
    }
    if (shortened)
        kafka_log(subscription->consumer.context, "the oldest changes of topic %s have been removed",
                  quote(text_of(topic->name)).text);
    for (int32_t i = 0; i < count; i++) {
        struct kafka_lane *lane = &subscription->lanes[i];
        TRY(kafka_lane_open(lane, topic, i, lane->next_offset, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status start(struct subscription *subscription, const struct kafka_context *context,
                                 struct accrete_error *error)
{
    static const struct input_options no_mapping = {0};
    TRY(record_decoder_create(&no_mapping, &subscription->decoder, error));
    TRY(kafka_consumer_open(&subscription->consumer, context, NULL, error));
    TRY(kafka_topic_require(&subscription->topic, &subscription->consumer, context->options->output_topic,
                            error));
    return open_lanes(subscription, error);
}

/* A graph stays in one partition. Its name does not say which, since the topic may have grown since. */
static void narrow_to(struct subscription *subscription, int32_t partition)
{
    for (int32_t i = 0; i < subscription->lane_count; i++)
        if (i != partition) kafka_lane_close(&subscription->lanes[i]);
    subscription->narrowed = true;
}

static enum accrete_status deliver(struct subscription *subscription, const struct kafka_lane *lane,
                                   struct accrete_error *error)
{
    const struct kafka_subscriber *subscriber = subscription->subscriber;
    const struct accrete_text key = {lane->record->key, lane->record->key_len};
    /* A single graph uses one partition, and leaves the others to whoever wants them. */
    if (key.length == 0 && lane->partition != KAFKA_OUTPUT_PARTITION) return ACCRETE_OK;
    if (key.length > 0 && subscriber->graph && !text_equal(key, text_of(subscriber->graph)))
        return ACCRETE_OK;

    struct accrete_change change;
    enum accrete_status status =
        record_decode_change(subscription->decoder, kafka_lane_value(lane), &change, error);
    if (status == ACCRETE_OK && key.length > 0) status = graph_name_check("the key", key, error);
    if (status != ACCRETE_OK)
        return error_set(error, status,
                         "topic %s, offset %" PRId64 " of partition %d"
                         ": %s. Is it the output topic of `accrete run`?",
                         quote(text_of(subscription->topic.name)).text, lane->record->offset, lane->partition,
                         error->message);
    if (key.length == 0 && subscriber->graph)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "topic %s holds a single graph, which has no name; leave out --graph",
                         quote(text_of(subscription->topic.name)).text);
    if (subscriber->graph && !subscription->narrowed) narrow_to(subscription, lane->partition);
    return subscriber->visit(subscriber->context, key, &change, error);
}

static enum accrete_status take_turn(struct subscription *subscription, struct kafka_lane *lane,
                                     struct accrete_error *error)
{
    for (int taken = 0; taken < TURN_RECORDS && !atomic_load(subscription->consumer.context->stop); taken++) {
        TRY(kafka_lane_advance(lane, error));
        if (!lane->record) break;
        TRY(deliver(subscription, lane, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status follow(struct subscription *subscription, struct accrete_error *error)
{
    const struct kafka_context *context = subscription->consumer.context;
    while (!atomic_load(context->stop)) {
        bool busy = false, finished = true;
        for (int32_t i = 0; i < subscription->lane_count; i++) {
            struct kafka_lane *lane = &subscription->lanes[i];
            if (!lane->queue) continue;
            /* The partitions of a busy topic might never be at their ends all at once. */
            if (lane->at_end && context->options->exit_at_end) continue;
            TRY(take_turn(subscription, lane, error));
            busy = busy || lane->record;
            finished = finished && lane->at_end;
        }
        if (finished && context->options->exit_at_end) break;
        if (busy) continue;
        TRY(subscription->subscriber->pause(subscription->subscriber->context, error));
        kafka_consumer_wait(&subscription->consumer, IDLE_MS);
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_subscribe(const struct kafka_context *context,
                                    const struct kafka_subscriber *subscriber, struct accrete_error *error)
{
    struct subscription subscription = {.subscriber = subscriber};
    enum accrete_status status = start(&subscription, context, error);
    if (status == ACCRETE_OK)
        status = follow(&subscription, error);
    else if (status == ACCRETE_FAILED && atomic_load(context->stop))
        status = ACCRETE_OK; /* Told to stop while still waiting for the brokers. */
    for (int32_t i = 0; i < subscription.lane_count; i++) kafka_lane_close(&subscription.lanes[i]);
    free(subscription.lanes);
    kafka_topic_close(&subscription.topic);
    kafka_client_close(&subscription.consumer);
    record_decoder_destroy(subscription.decoder);
    return status;
}
