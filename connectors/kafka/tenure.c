/* Joins the store and the topics in a pipeline. */
#include "kafka/tenure.h"

#include "engine.h"
#include "kafka/input.h"
#include "kafka/sink.h"
#include "kafka/source.h"

/* While a backlog lasts. A transaction costs the broker as much as thousands of records do. */
enum { COMMIT_INTERVAL_MS = 100 };

struct rig {
    struct kafka_tenure *tenure;
    struct accrete_settings settings;
    struct kafka_input input;
    struct kafka_source *source;
    struct kafka_sink sink;
    struct pipeline pipeline;
};

enum accrete_status kafka_tenure_settings(const struct kafka_service *service, struct accrete_store *store,
                                          struct accrete_settings *settings, struct accrete_error *error)
{
    const struct accrete_store_state state = accrete_store_state(store);
    *settings =
        service->settings(service->context, state.commit > 0 ? state.settings : accrete_default_settings());
    if (state.commit == 0 || settings_compare(&state.settings, settings, error) == ACCRETE_OK)
        return settings_check(settings, error);
    return error_set(
        error, ACCRETE_BAD_SETTING,
        "store %s %s; its communities depend on that, so leave the option out, or use a new store "
        "and a new --output-topic",
        service->directory, error->message);
}

static enum accrete_status claim(void *context, struct graph_claim *claims, size_t count,
                                 struct accrete_error *error)
{
    const struct kafka_tenure *tenure = context;
    return kafka_homes_claim(tenure->homes, tenure->context, claims, count, error);
}

/* A new shard has the settings of the others, which may have remembered what the options leave out. */
static enum accrete_status adopt_settings(struct rig *rig, struct accrete_error *error)
{
    const struct kafka_tenure *tenure = rig->tenure;
    struct accrete_settings agreed = rig->settings;
    TRY(kafka_homes_agree(tenure->homes, tenure->context, &agreed, error));
    rig->settings = tenure->service->settings(tenure->service->context, agreed);
    if (settings_compare(&agreed, &rig->settings, error) == ACCRETE_OK) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_SETTING,
        "topic %s %s; all shards must agree, so leave the option out, or use a new store and a new "
        "--output-topic",
        quote(text_of(tenure->context->options->homes_topic)).text, error->message);
}

static enum accrete_status load(struct rig *rig, struct accrete_stats *stats, struct accrete_error *error)
{
    struct kafka_tenure *tenure = rig->tenure;
    if (tenure->homes) {
        *stats = (struct accrete_stats){.events = shard_events(tenure->store)};
        const struct graphs_setup setup = {tenure->store, rig->settings, tenure->context->shard, claim,
                                           tenure};
        rig->pipeline.rota = rota_of_process();
        return graphs_create(&setup, &rig->pipeline.graphs, error);
    }
    if (!rig->pipeline.engine)
        TRY(accrete_store_load(tenure->store, &rig->settings, &rig->pipeline.engine, error));
    *stats = accrete_stats(rig->pipeline.engine);
    return ACCRETE_OK;
}

/* A commit without events, so that the shard's next owner finds its settings and its topics. */
static enum accrete_status found_shard(struct rig *rig, struct accrete_error *error)
{
    struct buffer position = {0};
    kafka_position_write(&rig->input.position, &position);
    enum accrete_status status = ACCRETE_OK;
    if (position.failed)
        status = error_no_memory(error);
    else
        status = shard_write(rig->tenure->store, &rig->settings, NULL, 0, buffer_text(&position), text_of(""),
                             error);
    buffer_free(&position);
    TRY(status);
    return rig->pipeline.sink.publish(&rig->sink, &(struct pipeline_output){0}, error);
}

static enum accrete_status start(struct rig *rig, struct accrete_error *error)
{
    struct kafka_tenure *tenure = rig->tenure;
    const struct kafka_options *options = tenure->context->options;
    const struct accrete_store_state state = accrete_store_state(tenure->store);
    struct kafka_position *position = &rig->input.position;
    struct accrete_stats stats;
    TRY(kafka_tenure_settings(tenure->service, tenure->store, &rig->settings, error));
    TRY(kafka_input_open(&rig->input, tenure->context, state, error));
    if (tenure->homes && state.commit == 0) TRY(adopt_settings(rig, error));
    TRY(load(rig, &stats, error));

    const struct accrete_text output_topic = text_of(options->output_topic);
    const bool is_new_output = state.commit > 0 && !text_equal(position->output_topic, output_topic);
    const bool founds = tenure->homes && (state.commit == 0 || is_new_output);
    if (founds) position->output_partitions = tenure->context->output_partitions;
    /* The source opens first, so that it fetches while the sink starts. */
    TRY(kafka_source_open(&rig->input.topic, tenure->service->input, position, &stats, tenure->homes,
                          &rig->source, error));
    rig->sink = (struct kafka_sink){.context = tenure->context,
                                    .store = tenure->store,
                                    .identity = position->identity,
                                    .may_fence = tenure->may_fence,
                                    .engine = rig->pipeline.engine,
                                    .has_followed = tenure->has_followed,
                                    .output_partitions = position->output_partitions,
                                    .is_new_output = is_new_output};
    TRY(kafka_sink_start(&rig->sink, tenure->consumer, error));
    rig->sink.is_new_output = false;
    if (tenure->homes && state.commit == 0)
        TRY(kafka_homes_check_vacant(tenure->homes, tenure->context, error));
    if (tenure->homes && state.commit > 0)
        TRY(kafka_homes_renew(tenure->homes, tenure->context, tenure->store, error));
    if (is_new_output && !tenure->homes)
        kafka_log(tenure->context, "the store last published to topic %s; topic %s now has all its changes",
                  quote(position->output_topic).text, quote(output_topic).text);
    position->input_topic = text_of(options->input_topic);
    position->output_topic = output_topic;
    rig->pipeline.source = kafka_source_stage(rig->source);
    rig->pipeline.sink = kafka_sink_stage(&rig->sink);
    return founds ? found_shard(rig, error) : ACCRETE_OK;
}

/* Runs that are all shorter than a snapshot must still keep the changelog short. */
static enum accrete_status finish_snapshot(struct rig *rig, struct accrete_error *error)
{
    for (bool more = true; more && !atomic_load(rig->pipeline.stop);)
        TRY(rig->pipeline.sink.rest(&rig->sink, &more, error));
    return ACCRETE_OK;
}

static enum accrete_status run(struct rig *rig, struct accrete_error *error)
{
    struct kafka_tenure *tenure = rig->tenure;
    const struct kafka_service *service = tenure->service;
    struct pipeline *pipeline = &rig->pipeline;
    struct meter meter;
    pipeline->meter = meter_attach(service->meter, &meter);
    if (pipeline->engine) {
        service->began(service->context, pipeline->engine);
        pipeline->report = service->report;
        pipeline->report_context = service->context;
    }
    enum accrete_status status = pipeline_run(pipeline, error);
    if (status == ACCRETE_OK) status = finish_snapshot(rig, error);
    meter_detach(service->meter, &meter);
    const uint64_t rejected = pipeline->source.rejected(pipeline->source.context);
    if (pipeline->graphs) {
        const struct accrete_stats stats = graphs_stats(pipeline->graphs);
        tenure->tally = (struct kafka_tally){stats.events, stats.changes, rejected};
    } else if (status == ACCRETE_OK) {
        service->ended(service->context, pipeline->engine, rejected);
    }
    return status;
}

enum accrete_status kafka_tenure_run(struct kafka_tenure *tenure, struct accrete_error *error)
{
    struct rig rig = {.tenure = tenure,
                      .pipeline = {.engine = tenure->engine,
                                   .store = tenure->store,
                                   .commit_interval_ms = COMMIT_INTERVAL_MS,
                                   .stop = tenure->context->stop,
                                   .max_memory_bytes = tenure->service->max_memory_bytes}};
    enum accrete_status status = start(&rig, error);
    kafka_client_close(tenure->consumer);
    tenure->has_run = status == ACCRETE_OK;
    if (tenure->has_run && tenure->began) atomic_store(tenure->began, true);
    if (tenure->has_run) status = run(&rig, error);
    tenure->superseded = rig.sink.superseded;
    /* First, or each question to the brokers would wait behind a fetch. */
    kafka_source_close(rig.source);
    kafka_sink_finish(&rig.sink, &rig.input.consumer);
    kafka_sink_close(&rig.sink);
    kafka_input_close(&rig.input);
    graphs_destroy(rig.pipeline.graphs);
    accrete_destroy(rig.pipeline.engine);
    return status;
}
