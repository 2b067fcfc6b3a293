/* Publishes each commit exactly once.
 *
 * The store commits first, so a crash can only leave Kafka behind it. The remedy is always the same, at a
 * start and after a transaction whose outcome is unclear: fence the old producer, read back how far it got,
 * and publish the rest from the store.
 *
 * The brokers answer a transaction that ran out of time just as they answer one that a successor has fenced.
 * So each start publishes a new term, and an instance that finds a later term than its own gives way. */
#include "kafka/sink.h"

#include "kafka/lane.h"

#include <inttypes.h>
#include <unistd.h>

/* A long history is published in parts, each of which ends well within the transaction timeout. */
enum { PART_CHANGES = 200000 };

/* After a pause this long, the output topic is looked at before it is written to. */
enum { IDLE_MS = 200 };

/* Readers see a transaction a moment after its commit has returned. This bounds the wait for that. */
enum { SHOWING_MS = 5000, SHOWING_POLL_US = 2000 };

struct walk {
    struct kafka_publisher *publisher;
    struct kafka_mark goal;
    uint64_t seq;      /* Of the last change added. */
    uint64_t part_end; /* The seq from which the transaction is to be cut. */
};

static enum accrete_status add_change(void *context, const struct accrete_change *change,
                                      struct accrete_error *error)
{
    struct walk *walk = context;
    if (change->seq != ++walk->seq)
        return error_set(error, ACCRETE_CORRUPT,
                         "the output topic needs change %" PRIu64 " next, and the store does not hold it",
                         walk->seq);
    if (change->seq == walk->goal.seq)
        return kafka_publisher_add_change(walk->publisher, change, &walk->goal, error);
    if (change->seq < walk->part_end || !change->last)
        return kafka_publisher_add_change(walk->publisher, change, NULL, error);

    const struct kafka_mark part = {
        .identity = walk->goal.identity, .seq = change->seq, .term = walk->goal.term};
    walk->part_end = change->seq + PART_CHANGES;
    TRY(kafka_publisher_add_change(walk->publisher, change, &part, error));
    TRY(kafka_publisher_commit(walk->publisher, error));
    return kafka_publisher_begin(walk->publisher, error);
}

static enum accrete_status add_rejects(void *context, uint64_t commit, struct accrete_text rejects,
                                       struct accrete_error *error)
{
    (void)commit;
    const struct walk *walk = context;
    return kafka_publisher_add_rejects(walk->publisher, rejects, walk->goal, error);
}

static struct kafka_mark stored_mark(const struct kafka_sink *sink)
{
    const struct accrete_store_state state = accrete_store_state(sink->store);
    return kafka_mark_of(sink->identity, sink->term, state.commit, state.seq, state.position);
}

static enum accrete_status republish(struct kafka_sink *sink, struct kafka_mark published,
                                     struct accrete_error *error)
{
    struct kafka_publisher *publisher = &sink->publisher;
    struct walk walk = {publisher, stored_mark(sink), published.seq, published.seq + PART_CHANGES};
    /* A store with no commit has not kept its identity yet. Any other publishes at least its term. */
    if (walk.goal.commit == 0) return ACCRETE_OK;
    TRY(kafka_publisher_begin(publisher, error));
    TRY(accrete_store_each_change(sink->store, published.seq, add_change, &walk, error));
    TRY(accrete_store_each_rejects(sink->store, published.commit, add_rejects, &walk, error));
    TRY(kafka_publisher_add_offsets(publisher, accrete_store_state(sink->store).position, walk.goal, error));
    return kafka_publisher_commit(publisher, error);
}

static enum accrete_status check_history(const struct kafka_sink *sink, struct kafka_mark *published,
                                         struct accrete_error *error)
{
    const uint64_t dropped = accrete_store_state(sink->store).dropped;
    if (sink->context->options->partial_history && published->seq == 0) published->seq = dropped;
    if (published->seq >= dropped) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "output topic %s lacks changes %" PRIu64 " to %" PRIu64
                     ", which the store no longer keeps (see --history). Give the topic that it last "
                     "published to, or a new --output-topic with --partial-history",
                     quote(text_of(sink->context->options->output_topic)).text, published->seq + 1, dropped);
}

static enum accrete_status take_over(struct kafka_sink *sink, struct kafka_client *consumer,
                                     struct kafka_mark *published, struct accrete_error *error)
{
    /* Look before fencing, so that a start with the wrong store does not stop the right one. */
    TRY(kafka_consumer_open(consumer, sink->context, sink->context->options->group, error));
    TRY(kafka_mark_screen(consumer, stored_mark(sink), published, error));
    TRY(check_history(sink, published, error));
    TRY(kafka_publisher_open(&sink->publisher, sink->context, error));
    struct kafka_span span;
    TRY(kafka_topic_span(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, &span, error));
    sink->end = span.end;
    TRY(kafka_mark_find(consumer, stored_mark(sink), span.end, published, error));
    return check_history(sink, published, error);
}

static void note_published(struct kafka_sink *sink, uint64_t earlier_seq, uint64_t seq)
{
    sink->end += (int64_t)(seq - earlier_seq);
    sink->seq = seq;
    sink->is_current = true;
    sink->published_ms = kafka_now_ms();
}

enum accrete_status kafka_sink_start(struct kafka_sink *sink, struct accrete_error *error)
{
    struct kafka_client consumer = {0};
    struct kafka_mark published = {0};
    const enum accrete_status status = take_over(sink, &consumer, &published, error);
    kafka_client_close(&consumer);
    TRY(status);
    if (sink->term == 0) sink->term = published.term + 1;
    TRY(republish(sink, published, error));
    note_published(sink, published.seq, accrete_store_state(sink->store).seq);
    accrete_store_release(sink->store, accrete_store_state(sink->store).commit);
    return ACCRETE_OK;
}

static enum accrete_status await_showing(const struct kafka_topic *written, struct kafka_client *reader,
                                         int64_t deadline_ms, struct accrete_error *error)
{
    const struct kafka_topic read = {.client = reader, .name = written->name};
    struct kafka_span all;
    TRY(kafka_topic_span(written, KAFKA_OUTPUT_PARTITION, &all, error));
    for (;;) {
        struct kafka_span committed;
        TRY(kafka_topic_span(&read, KAFKA_OUTPUT_PARTITION, &committed, error));
        if (committed.end >= all.end || kafka_now_ms() >= deadline_ms) return ACCRETE_OK;
        usleep(SHOWING_POLL_US);
    }
}

void kafka_sink_finish(const struct kafka_sink *sink, struct kafka_client *reader)
{
    const int64_t deadline_ms = sink->published_ms + SHOWING_MS;
    struct accrete_error ignored; /* The transaction is committed, whatever happens here. */
    if (sink->is_current && kafka_now_ms() < deadline_ms &&
        await_showing(&sink->publisher.output, reader, deadline_ms, &ignored) == ACCRETE_OK)
        (void)await_showing(&sink->publisher.dead_letters, reader, deadline_ms, &ignored);
}

void kafka_sink_close(struct kafka_sink *sink)
{
    kafka_publisher_close(&sink->publisher);
}

/* An idle producer does not notice that its topic was deleted and made again. The failure leads to a new
 * start, which gives the new topic the changes that it lacks. */
static enum accrete_status check_output(struct kafka_sink *sink, struct accrete_error *error)
{
    if (kafka_now_ms() - sink->published_ms < IDLE_MS) return ACCRETE_OK;
    struct kafka_span span;
    TRY(kafka_topic_span(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, &span, error));
    if (span.end >= sink->end) return ACCRETE_OK;
    return kafka_topic_error(&sink->publisher.output, "publish to", "it was recreated or has lost records",
                             error);
}

static enum accrete_status transact(struct kafka_sink *sink, const struct pipeline_output *output,
                                    struct accrete_error *error)
{
    struct kafka_publisher *publisher = &sink->publisher;
    const struct kafka_mark mark =
        kafka_mark_of(sink->identity, sink->term, output->number, output->seq, output->position);
    struct walk walk = {publisher, mark, sink->seq, sink->seq + PART_CHANGES};
    TRY(check_output(sink, error));
    TRY(kafka_publisher_begin(publisher, error));
    TRY(accrete_commit_each_change(output->commit, add_change, &walk, error));
    TRY(kafka_publisher_add_rejects(publisher, output->rejects, mark, error));
    TRY(kafka_publisher_add_offsets(publisher, output->position, mark, error));
    TRY(kafka_publisher_commit(publisher, error));
    note_published(sink, sink->seq, output->seq);
    return ACCRETE_OK;
}

static enum accrete_status start_again(struct kafka_sink *sink, struct accrete_error *error)
{
    struct kafka_mark latest;
    TRY(kafka_mark_peek(sink->context, &latest, error));
    if (latest.identity == sink->identity && latest.term > sink->term)
        return error_set(error, ACCRETE_BAD_INPUT, "cannot publish to topic %s: " KAFKA_FENCED,
                         quote(text_of(sink->context->options->output_topic)).text);
    return kafka_sink_start(sink, error);
}

/* While this waits for the brokers, the pipeline's queues fill and hold the input back. */
static enum accrete_status publish(void *context, const struct pipeline_output *output,
                                   struct accrete_error *error)
{
    struct kafka_sink *sink = context;
    sink->is_current = false;
    enum accrete_status status = transact(sink, output, error);
    while (status == ACCRETE_FAILED && !sink->publisher.hopeless) {
        if (atomic_load(sink->context->stop))
            return error_set(error, status, "%s. The changes are stored, and the next start publishes them",
                             error->message);
        kafka_log(sink->context, "%s. Trying again", error->message);
        /* The producer is replaced, not reused: a late request of its could land in the next transaction. */
        kafka_sink_close(sink);
        sleep(1);
        status = start_again(sink, error);
    }
    return status;
}

struct pipeline_sink kafka_sink_stage(struct kafka_sink *sink)
{
    return (struct pipeline_sink){sink, publish};
}
