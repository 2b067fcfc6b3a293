#include "kafka/shard_topics.h"

#include "kafka/frame.h"
#include "kafka/mark.h"

struct topics {
    struct kafka_client consumer;
    struct kafka_topic input, output, changelog, dead_letters;
};

/* The homes topic is made before any shard publishes, so it is looked for last: another instance may be
 * starting. */
static enum accrete_status screen_output(struct topics *topics, struct accrete_error *error)
{
    const struct kafka_options *options = topics->consumer.context->options;
    struct kafka_span span = {0};
    for (int32_t partition = 0; partition < topics->output.partitions && span.end == span.first; partition++)
        TRY(kafka_topic_span(&topics->output, partition, &span, error));
    if (span.end == span.first) return ACCRETE_OK;
    struct kafka_topic homes;
    const enum accrete_status status =
        kafka_topic_open(&homes, &topics->consumer, options->homes_topic, error);
    kafka_topic_close(&homes);
    if (status != ACCRETE_OK || homes.partitions > 0) return status;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "output topic %s holds records that `accrete run --graph-per-key` did not write. Give "
                     "a new --output-topic",
                     quote(text_of(options->output_topic)).text);
}

static enum accrete_status ensure(struct kafka_topic *topic, int32_t partitions, enum kafka_keep keep,
                                  struct accrete_error *error)
{
    kafka_topic_close(topic);
    return kafka_topic_ensure(topic, topic->client, topic->name, partitions, keep, error);
}

static enum accrete_status prepare(struct topics *topics, struct kafka_context *context,
                                   struct accrete_error *error)
{
    const struct kafka_options *options = context->options;
    struct kafka_client *consumer = &topics->consumer;
    TRY(kafka_consumer_open(consumer, context, NULL, error));
    TRY(kafka_topic_require(&topics->input, consumer, options->input_topic, error));
    context->shards = topics->input.partitions;
    TRY(kafka_topic_open(&topics->changelog, consumer, options->changelog_topic, error));
    struct kafka_extent log;
    TRY(kafka_extent_find(&topics->changelog, 0, 0, &log, error));
    TRY(kafka_extent_check(&log, options, error));
    /* After the changelog, which an instance that is starting writes only once it has made the output. */
    TRY(kafka_topic_open(&topics->output, consumer, options->output_topic, error));
    if (log.last.commit > 0 && topics->output.partitions == 0 && !options->partial_history)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "output topic %s does not exist, but changelog topic %s shows that changes were "
                         "published. To go on without those, add --partial-history",
                         quote(text_of(options->output_topic)).text,
                         quote(text_of(options->changelog_topic)).text);
    if (topics->changelog.partitions == 0) TRY(screen_output(topics, error));
    TRY(ensure(&topics->changelog, context->shards, KAFKA_KEEP_UNTIL_TRIMMED, error));
    TRY(ensure(&topics->output, context->shards, KAFKA_KEEP_ALL, error));
    context->output_partitions = topics->output.partitions;
    return kafka_topic_ensure(&topics->dead_letters, consumer, options->dead_letter_topic, 1, KAFKA_KEEP_ALL,
                              error);
}

enum accrete_status kafka_shard_topics_prepare(struct kafka_context *context, struct accrete_error *error)
{
    /* One id for all shards would make them fence each other. */
    if (kafka_property(context, "transactional.id"))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "-X transactional.id cannot be set with --graph-per-key");
    struct topics topics = {0};
    const enum accrete_status status = prepare(&topics, context, error);
    kafka_topic_close(&topics.input);
    kafka_topic_close(&topics.output);
    kafka_topic_close(&topics.changelog);
    kafka_topic_close(&topics.dead_letters);
    kafka_client_close(&topics.consumer);
    return status;
}
