/* Publishes each commit exactly once.
 *
 * The store commits first, so a crash can only leave Kafka behind it. The remedy is always the same, at a
 * start and after a transaction whose outcome is unclear: fence the old producer, read back how far it got,
 * and publish the rest from the store. */
#include "kafka/sink_kind.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* After a pause this long, the topics are looked at before they are written to. The members topic and the
 * changelog are looked at without a pause too, since no reader would notice a gap in them. */
enum { IDLE_MS = 200, CHECK_MS = 1000 };

enum { RETRY_PAUSE_US = 50 * 1000, RETRY_PAUSES = 20 };

/* Readers see a transaction a moment after its commit has returned. This bounds the wait for that. */
enum { SHOWING_MS = 5000, SHOWING_POLL_US = 2000 };

static const struct kafka_sink_kind *kind_of(const struct kafka_sink *sink)
{
    return sink->context->options->graph_per_key ? &KAFKA_SINK_SHARD : &KAFKA_SINK_SINGLE;
}

struct kafka_mark kafka_sink_mark(const struct kafka_sink *sink)
{
    const struct accrete_store_state state = accrete_store_state(sink->store);
    return kafka_mark_of(sink->identity, sink->term, state.commit, state.seq, state.position);
}

enum accrete_status kafka_sink_check_kept(const struct kafka_sink *sink, struct kafka_client *consumer,
                                          uint64_t shown, struct accrete_error *error)
{
    const uint64_t released = accrete_store_state(sink->store).released;
    const uint64_t logged = sink->changelog.found.last.commit;
    if (sink->is_new_output || logged == 0 || logged >= released || shown > logged) return ACCRETE_OK;
    /* The changelog also falls behind while runs leave it out, but the group's mark does not. */
    struct kafka_mark group = {0};
    TRY(kafka_mark_of_group(consumer, &group, error));
    if (group.identity != sink->identity || group.commit != logged) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the brokers acknowledged commit %" PRIu64 " and now end at commit %" PRIu64
                     ", so they have lost a transaction, as Kafka 4.3 and 4.4 can. Move %s away; the next "
                     "start restores it from the changelog, and reads the rest of the input again",
                     released, logged,
                     sink->context->options->graph_per_key ? "this shard's folder" : "the store");
}

static enum accrete_status add_rejects(void *context, uint64_t commit, struct accrete_text rejects,
                                       struct accrete_error *error)
{
    (void)commit;
    struct kafka_sink *sink = context;
    return kafka_publisher_add_rejects(&sink->publisher, rejects, kafka_sink_mark(sink), error);
}

enum accrete_status kafka_sink_commit(struct kafka_sink *sink, uint64_t after_commit,
                                      struct accrete_error *error)
{
    const struct kafka_mark mark = kafka_sink_mark(sink);
    TRY(accrete_store_each_rejects(sink->store, after_commit, add_rejects, sink, error));
    TRY(kafka_changelog_add(&sink->changelog, mark, error));
    TRY(kafka_publisher_add_offsets(&sink->publisher, accrete_store_state(sink->store).position, mark,
                                    error));
    return kafka_publisher_commit(&sink->publisher, error);
}

static enum accrete_status settle(struct kafka_sink *sink, struct accrete_error *error)
{
    const struct kafka_mark mark = kafka_sink_mark(sink);
    accrete_store_release(sink->store, mark.commit);
    TRY(kafka_changelog_settle(&sink->changelog, mark, error));
    sink->is_current = true;
    sink->published_ms = kafka_now_ms();
    return ACCRETE_OK;
}

static enum accrete_status give_way(struct kafka_sink *sink, struct accrete_error *error)
{
    sink->superseded = true;
    return error_set(error, ACCRETE_BAD_INPUT, "cannot publish to topic %s: " KAFKA_FENCED,
                     quote(text_of(sink->context->options->output_topic)).text);
}

static enum accrete_status take_over(struct kafka_sink *sink, struct kafka_client *consumer,
                                     struct accrete_error *error)
{
    TRY(kind_of(sink)->screen(sink, consumer, error));
    TRY(kafka_publisher_open(&sink->publisher, sink->context, error));
    if (!sink->context->options->no_changelog)
        TRY(kafka_changelog_open(&sink->changelog, &sink->publisher, consumer, sink->store, sink->writer,
                                 error));
    if (kafka_changelog_is_ahead(&sink->changelog)) return give_way(sink, error);
    TRY(kind_of(sink)->catch_up(sink, consumer, error));
    sink->checked_ms = kafka_now_ms();
    return settle(sink, error);
}

enum accrete_status kafka_sink_start(struct kafka_sink *sink, struct kafka_client *consumer,
                                     struct accrete_error *error)
{
    if (sink->writer == 0) arc4random_buf(&sink->writer, sizeof sink->writer);
    const enum accrete_status status = take_over(sink, consumer, error);
    sink->superseded |= sink->publisher.fenced;
    return status;
}

static enum accrete_status await_showing(const struct kafka_topic *written, int32_t partition,
                                         struct kafka_client *reader, int64_t deadline_ms,
                                         struct accrete_error *error)
{
    const struct kafka_topic read = {.client = reader, .name = written->name};
    struct kafka_span all;
    TRY(kafka_topic_span(written, partition, &all, error));
    for (;;) {
        struct kafka_span committed;
        TRY(kafka_topic_span(&read, partition, &committed, error));
        if (committed.end >= all.end || kafka_now_ms() >= deadline_ms) return ACCRETE_OK;
        usleep(SHOWING_POLL_US);
    }
}

static enum accrete_status await_all(const struct kafka_sink *sink, struct kafka_client *reader,
                                     int64_t deadline_ms, struct accrete_error *error)
{
    if (sink->changelog.publisher)
        TRY(await_showing(&sink->changelog.topic, sink->context->shard, reader, deadline_ms, error));
    const struct kafka_topic *output = &sink->publisher.output;
    const int32_t partitions = sink->context->options->graph_per_key ? output->partitions : 1;
    for (int32_t partition = 0; partition < partitions; partition++)
        TRY(await_showing(output, partition, reader, deadline_ms, error));
    TRY(await_showing(&sink->publisher.dead_letters, KAFKA_OUTPUT_PARTITION, reader, deadline_ms, error));
    for (int32_t partition = 0; partition < sink->members.topic.partitions; partition++)
        TRY(await_showing(&sink->members.topic, partition, reader, deadline_ms, error));
    return ACCRETE_OK;
}

void kafka_sink_finish(const struct kafka_sink *sink, struct kafka_client *reader)
{
    const int64_t deadline_ms = sink->published_ms + SHOWING_MS;
    struct accrete_error ignored; /* The transaction is committed, whatever happens here. */
    if (sink->is_current && kafka_now_ms() < deadline_ms)
        (void)await_all(sink, reader, deadline_ms, &ignored);
}

void kafka_sink_close(struct kafka_sink *sink)
{
    kafka_changelog_close(&sink->changelog);
    kafka_members_close(&sink->members);
    kafka_publisher_close(&sink->publisher);
}

/* A failure leads to a new start, which gives a recreated topic what it lacks. */
static enum accrete_status check_topics(struct kafka_sink *sink, struct accrete_error *error)
{
    const int64_t now_ms = kafka_now_ms();
    const bool idled = now_ms - sink->published_ms >= IDLE_MS;
    if (!idled && now_ms - sink->checked_ms < CHECK_MS) return ACCRETE_OK;
    sink->checked_ms = now_ms;
    if (kind_of(sink)->check) TRY(kind_of(sink)->check(sink, idled, error));
    return kafka_changelog_check(&sink->changelog, error);
}

static enum accrete_status start_again(struct kafka_sink *sink, struct accrete_error *error)
{
    bool succeeded = false;
    if (kind_of(sink)->find_successor) TRY(kind_of(sink)->find_successor(sink, &succeeded, error));
    if (succeeded) return give_way(sink, error);
    struct kafka_client consumer;
    enum accrete_status status =
        kafka_consumer_open(&consumer, sink->context, sink->context->options->group, error);
    if (status == ACCRETE_OK) status = kafka_sink_start(sink, &consumer, error);
    kafka_client_close(&consumer);
    return status;
}

/* False if told to stop meanwhile. */
static bool await_turn(const struct kafka_sink *sink)
{
    for (int pauses = 0; pauses < RETRY_PAUSES || (sink->may_fence && !atomic_load(sink->may_fence));
         pauses++) {
        if (atomic_load(sink->context->stop)) return false;
        usleep(RETRY_PAUSE_US);
    }
    return true;
}

/* While this waits for the brokers, the pipeline's queues fill and hold the input back. */
static enum accrete_status heal(struct kafka_sink *sink, enum accrete_status status,
                                struct accrete_error *error)
{
    sink->superseded |= sink->publisher.fenced;
    while (status == ACCRETE_FAILED && !sink->publisher.hopeless) {
        sink->is_current = false;
        if (!atomic_load(sink->context->stop)) kafka_log(sink->context, "%s. Trying again", error->message);
        /* The producer is replaced, not reused: a late request of its could land in the next transaction. */
        kafka_sink_close(sink);
        if (!await_turn(sink))
            return error_set(error, status, "%s. The changes are stored, and the next start publishes them",
                             error->message);
        status = start_again(sink, error);
    }
    return status;
}

static enum accrete_status publish(void *context, const struct pipeline_output *output,
                                   struct accrete_error *error)
{
    struct kafka_sink *sink = context;
    sink->is_current = false;
    enum accrete_status status = check_topics(sink, error);
    if (status == ACCRETE_OK) status = kind_of(sink)->transact(sink, output->commit, error);
    if (status == ACCRETE_OK) status = settle(sink, error);
    return heal(sink, status, error);
}

static enum accrete_status rest(void *context, bool *more, struct accrete_error *error)
{
    struct kafka_sink *sink = context;
    return heal(sink, kafka_changelog_rest(&sink->changelog, more, error), error);
}

struct pipeline_sink kafka_sink_stage(struct kafka_sink *sink)
{
    return (struct pipeline_sink){sink, publish, rest};
}
