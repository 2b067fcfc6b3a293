/* Reads an output topic, and decodes its changes. */
#include "kafka/subscriber.h"

#include "kafka/lane.h"
#include "kafka/mark.h"
#include "support/buffer.h"

#include <inttypes.h>

enum { IDLE_MS = 100 };

struct subscription {
    struct kafka_client consumer;
    struct kafka_topic topic;
    struct kafka_lane lane;
    struct record_decoder *decoder;
};

static enum accrete_status start(struct subscription *subscription, const struct kafka_context *context,
                                 struct accrete_error *error)
{
    static const struct input_options no_mapping = {0};
    struct kafka_span span;
    TRY(record_decoder_create(&no_mapping, &subscription->decoder, error));
    TRY(kafka_consumer_open(&subscription->consumer, context, NULL, error));
    TRY(kafka_topic_require(&subscription->topic, &subscription->consumer, context->options->output_topic,
                            error));
    TRY(kafka_topic_span(&subscription->topic, KAFKA_OUTPUT_PARTITION, &span, error));
    if (span.first > 0)
        kafka_log(context, "the oldest changes of topic %s have been removed",
                  quote(text_of(subscription->topic.name)).text);
    return kafka_lane_open(&subscription->lane, &subscription->topic, KAFKA_OUTPUT_PARTITION, span.first,
                           error);
}

static enum accrete_status deliver(struct subscription *subscription,
                                   const struct kafka_subscriber *subscriber, struct accrete_error *error)
{
    struct accrete_change change;
    const enum accrete_status status =
        record_decode_change(subscription->decoder, kafka_lane_value(&subscription->lane), &change, error);
    if (status == ACCRETE_OK) return subscriber->visit(subscriber->context, &change, error);
    return error_set(
        error, status, "topic %s, offset %" PRId64 ": %s. Is it the output topic of `accrete run`?",
        quote(text_of(subscription->topic.name)).text, subscription->lane.record->offset, error->message);
}

static enum accrete_status follow(struct subscription *subscription,
                                  const struct kafka_subscriber *subscriber, struct accrete_error *error)
{
    const struct kafka_context *context = subscription->consumer.context;
    while (!atomic_load(context->stop)) {
        TRY(kafka_lane_advance(&subscription->lane, error));
        if (subscription->lane.record) {
            TRY(deliver(subscription, subscriber, error));
            continue;
        }
        if (subscription->lane.at_end && context->options->exit_at_end) break;
        TRY(subscriber->pause(subscriber->context, error));
        kafka_consumer_wait(&subscription->consumer, IDLE_MS);
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_subscribe(const struct kafka_context *context,
                                    const struct kafka_subscriber *subscriber, struct accrete_error *error)
{
    struct subscription subscription = {0};
    enum accrete_status status = start(&subscription, context, error);
    if (status == ACCRETE_OK)
        status = follow(&subscription, subscriber, error);
    else if (status == ACCRETE_FAILED && atomic_load(context->stop))
        status = ACCRETE_OK; /* Told to stop while still waiting for the brokers. */
    kafka_lane_close(&subscription.lane);
    kafka_topic_close(&subscription.topic);
    kafka_client_close(&subscription.consumer);
    record_decoder_destroy(subscription.decoder);
    return status;
}
