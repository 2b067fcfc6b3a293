/* Checks that the store and the topics belong together, and joins them in a pipeline. */
#include "kafka/service.h"

#include "kafka/fingerprint.h"
#include "kafka/lane.h"
#include "kafka/sink.h"
#include "kafka/source.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

/* While a backlog lasts. A transaction costs the broker as much as thousands of records do. */
enum { COMMIT_INTERVAL_MS = 100 };

struct service {
    struct kafka_options options; /* With the default names filled in. */
    struct kafka_context context;
    char dead_letter_topic[320], group[320];
    struct kafka_client consumer;
    struct kafka_topic input;
    char *cluster;
    struct kafka_position position;
    struct kafka_source *source;
    struct kafka_sink sink;
};

static enum accrete_status choose_names(struct service *service, struct accrete_error *error)
{
    struct kafka_options *options = &service->options;
    (void)snprintf(service->dead_letter_topic, sizeof service->dead_letter_topic, "%s.dead-letters",
                   options->output_topic);
    (void)snprintf(service->group, sizeof service->group, "accrete.%s", options->output_topic);
    if (!options->dead_letter_topic) options->dead_letter_topic = service->dead_letter_topic;
    if (!options->group) options->group = kafka_property(&service->context, "group.id");
    if (!options->group) options->group = service->group;
    if (strcmp(options->input_topic, options->output_topic) == 0 ||
        strcmp(options->input_topic, options->dead_letter_topic) == 0 ||
        strcmp(options->output_topic, options->dead_letter_topic) == 0)
        return error_set(
            error, ACCRETE_BAD_SETTING,
            "--input-topic, --output-topic and --dead-letter-topic must be three different topics");
    const char *members = options->members_topic;
    if (members &&
        (strcmp(members, options->input_topic) == 0 || strcmp(members, options->output_topic) == 0 ||
         strcmp(members, options->dead_letter_topic) == 0))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--members-topic must differ from the input, output and dead-letter topics");
    return ACCRETE_OK;
}

static enum accrete_status recall_position(struct service *service, struct accrete_store_state state,
                                           struct accrete_error *error)
{
    struct kafka_position *position = &service->position;
    if (state.commit == 0) {
        if (getentropy(&position->identity, sizeof position->identity) != 0)
            return error_set(error, ACCRETE_FAILED, "cannot draw a random identity: %s", strerror(errno));
        position->identity |= 1; /* 0 means no store. */
        return ACCRETE_OK;
    }
    TRY(kafka_position_read(position, state.position, error));
    if (text_equal(position->input_topic, text_of(service->options.input_topic))) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the store belongs to input topic %s, not %s. Give that topic, or a new --store",
                     quote(position->input_topic).text, quote(text_of(service->options.input_topic)).text);
}

static enum accrete_status check_cluster(struct service *service, bool is_new, struct accrete_error *error)
{
    service->cluster = rd_kafka_clusterid(service->consumer.handle, kafka_timeout_ms(&service->context));
    const struct accrete_text cluster = text_of(service->cluster ? service->cluster : "");
    if (!is_new && !text_equal(service->position.cluster, cluster))
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the store belongs to Kafka cluster %s, and the brokers at %s are cluster %s. Give "
                         "that cluster's --brokers, or a new --store",
                         quote(service->position.cluster).text, quote(text_of(service->options.brokers)).text,
                         quote(cluster).text);
    service->position.cluster = cluster;
    return ACCRETE_OK;
}

static enum accrete_status refuse_shorter(const struct service *service, int32_t partition,
                                          struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the store has read more of partition %d of topic %s than there is, so the topic was "
                     "recreated or has lost records. Give a new --store and a new --output-topic",
                     partition, quote(text_of(service->input.name)).text);
}

static enum accrete_status check_partition(struct service *service, int32_t partition, bool is_new,
                                           struct accrete_error *error)
{
    struct kafka_span span;
    TRY(kafka_topic_span(&service->input, partition, &span, error));
    const struct kafka_place place = kafka_position_get(&service->position, partition);
    if (place.offset + (place.index > 0) > span.end) return refuse_shorter(service, partition, error);
    if (!is_new && place.last_offset >= span.first) return ACCRETE_OK;
    const bool lost = place.offset < span.first;
    if (!is_new && lost) {
        error_format(error,
                     "retention has removed offsets %" PRId64 " to %" PRId64
                     " of partition %d of topic %s, which the store had not read",
                     place.offset, span.first - 1, partition, quote(text_of(service->input.name)).text);
        const char *reset = kafka_property(&service->context, "auto.offset.reset");
        if (!reset || strcmp(reset, "earliest") != 0)
            return error_set(error, ACCRETE_BAD_INPUT,
                             "%s. To go on without those events, add -X auto.offset.reset=earliest",
                             error->message);
        kafka_log(&service->context, "%s. Going on without them", error->message);
    }
    /* The last record read is gone, and its fingerprint goes with it. */
    kafka_position_set(&service->position, partition,
                       (struct kafka_place){.offset = lost ? span.first : place.offset});
    return service->position.places.failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status open_input(struct service *service, bool is_new, struct accrete_error *error)
{
    TRY(kafka_consumer_open(&service->consumer, &service->context, NULL, error));
    TRY(check_cluster(service, is_new, error));
    TRY(kafka_topic_require(&service->input, &service->consumer, service->options.input_topic, error));
    if (kafka_position_partitions(&service->position) > service->input.partitions)
        return refuse_shorter(service, service->input.partitions, error);
    for (int32_t partition = 0; partition < service->input.partitions; partition++)
        TRY(check_partition(service, partition, is_new, error));
    return kafka_fingerprints_check(&service->input, &service->position, error);
}

static enum accrete_status start(struct service *service, const struct input_options *input,
                                 const struct pipeline *pipeline, struct accrete_error *error)
{
    const struct accrete_store_state state = accrete_store_state(pipeline->store);
    struct kafka_position *position = &service->position;
    TRY(choose_names(service, error));
    TRY(recall_position(service, state, error));
    TRY(open_input(service, state.commit == 0, error));
    const struct accrete_stats stats = accrete_stats(pipeline->engine);
    /* The source opens first, so that it fetches while the sink starts. */
    TRY(kafka_source_open(&service->input, input, position, &stats, &service->source, error));
    service->sink = (struct kafka_sink){.context = &service->context,
                                        .store = pipeline->store,
                                        .engine = pipeline->engine,
                                        .identity = position->identity};
    TRY(kafka_sink_start(&service->sink, error));

    const struct accrete_text output_topic = text_of(service->options.output_topic);
    if (state.commit > 0 && !text_equal(position->output_topic, output_topic))
        kafka_log(&service->context, "the store last published to topic %s; topic %s now has all its changes",
                  quote(position->output_topic).text, quote(output_topic).text);
    position->input_topic = text_of(service->options.input_topic);
    position->output_topic = output_topic;
    return ACCRETE_OK;
}

enum accrete_status kafka_serve(const struct kafka_context *context, const struct input_options *input,
                                struct pipeline pipeline, uint64_t *rejected, struct accrete_error *error)
{
    struct service service = {.options = *context->options, .context = *context};
    service.context.options = &service.options;
    *rejected = 0;
    enum accrete_status status = start(&service, input, &pipeline, error);
    if (status == ACCRETE_OK) {
        pipeline.source = kafka_source_stage(service.source);
        pipeline.sink = kafka_sink_stage(&service.sink);
        pipeline.commit_interval_ms = COMMIT_INTERVAL_MS;
        pipeline.stop = context->stop;
        status = pipeline_run(&pipeline, error);
        *rejected = pipeline.source.rejected(pipeline.source.context);
    } else if (status == ACCRETE_FAILED && atomic_load(context->stop)) {
        status = ACCRETE_OK; /* Told to stop while still waiting for the brokers. */
    }
    /* First, or each question to the brokers would wait behind a fetch. */
    kafka_source_close(service.source);
    kafka_sink_finish(&service.sink, &service.consumer);
    kafka_sink_close(&service.sink);
    kafka_position_free(&service.position);
    if (service.cluster) rd_kafka_mem_free(service.consumer.handle, service.cluster);
    kafka_topic_close(&service.input);
    kafka_client_close(&service.consumer);
    return status;
}
