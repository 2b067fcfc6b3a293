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
#include "kafka/members_repair.h"

#include <inttypes.h>
#include <unistd.h>

/* After a pause this long, the topics are looked at before they are written to. The members topic is looked
 * at without a pause too, since its readers have no seq by which to notice a gap. */
enum { IDLE_MS = 200, MEMBERS_CHECK_MS = 1000 };

/* Readers see a transaction a moment after its commit has returned. This bounds the wait for that. */
enum { SHOWING_MS = 5000, SHOWING_POLL_US = 2000 };

struct walk {
    struct kafka_sink *sink;
    struct kafka_mark goal;
    uint64_t seq;        /* Of the last change visited. */
    uint64_t output_seq; /* The output topic has the changes up to this one already. */
    uint64_t part_end;   /* The seq from which the transaction is to be cut. */
};

static bool has_members(const struct kafka_sink *sink)
{
    return sink->context->options->members_topic != NULL;
}

static struct walk walk_after(struct kafka_sink *sink, uint64_t output_seq, struct kafka_mark goal)
{
    const uint64_t seq = has_members(sink) && sink->members_seq < output_seq ? sink->members_seq : output_seq;
    return (struct walk){sink, goal, seq, output_seq, output_seq + KAFKA_PART_RECORDS};
}

static enum accrete_status add_change(void *context, const struct accrete_change *change,
                                      struct accrete_error *error)
{
    struct walk *walk = context;
    struct kafka_sink *sink = walk->sink;
    struct kafka_publisher *publisher = &sink->publisher;
    if (change->seq != ++walk->seq)
        return error_set(error, ACCRETE_CORRUPT,
                         "the output topic needs change %" PRIu64 " next, and the store does not hold it",
                         walk->seq);
    const struct kafka_mark part = {
        .identity = walk->goal.identity, .seq = change->seq, .term = walk->goal.term};
    if (has_members(sink) && change->seq > sink->members_seq)
        for (size_t i = 0; i < change->node_count; i++)
            TRY(kafka_members_add(&sink->members, change->nodes[i], change->to, part, error));

    const bool ends = change->seq == walk->goal.seq;
    const bool cuts =
        !ends && change->last && (change->seq >= walk->part_end || publisher->keyed >= KAFKA_PART_RECORDS);
    const struct kafka_mark *mark = ends ? &walk->goal : NULL;
    if (change->seq > walk->output_seq) {
        TRY(kafka_publisher_add_change(publisher, change, cuts ? &part : mark, error));
        if (cuts) walk->part_end = change->seq + KAFKA_PART_RECORDS;
    }
    if (!cuts) return ACCRETE_OK;
    TRY(kafka_publisher_commit(publisher, error));
    return kafka_publisher_begin(publisher, error);
}

static enum accrete_status add_rejects(void *context, uint64_t commit, struct accrete_text rejects,
                                       struct accrete_error *error)
{
    (void)commit;
    const struct walk *walk = context;
    return kafka_publisher_add_rejects(&walk->sink->publisher, rejects, walk->goal, error);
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
    struct walk walk = walk_after(sink, published.seq, stored_mark(sink));
    /* A store with no commit has not kept its identity yet. Any other publishes at least its term. */
    if (walk.goal.commit == 0) return ACCRETE_OK;
    TRY(kafka_publisher_begin(publisher, error));
    TRY(accrete_store_each_change(sink->store, walk.seq, add_change, &walk, error));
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

/* The seq after which the store's changes bring the members topic up to date. False if they cannot. */
static bool find_members_seq(struct kafka_sink *sink, struct kafka_mark published)
{
    const struct kafka_members *members = &sink->members;
    const uint64_t last = members->last.seq;
    bool follows = members->is_sound;
    if (sink->term == 0) {
        /* One that starts late gets today's members and not every move. One that is ahead of the output topic
         * may have been written by another copy of the store. */
        follows &= members->is_empty ? published.seq == 0 : last > 0 && last <= published.seq;
        sink->members_seq = last;
    } else if (members->is_empty || last > sink->members_seq) {
        sink->members_seq = last;
    }
    return follows && sink->members_seq >= accrete_store_state(sink->store).dropped;
}

static enum accrete_status open_members(struct kafka_sink *sink, struct kafka_client *consumer,
                                        struct kafka_mark *published, struct buffer *repairs,
                                        struct accrete_error *error)
{
    TRY(kafka_members_open(&sink->members, &sink->publisher, consumer, stored_mark(sink), error));
    sink->members_checked_ms = kafka_now_ms();
    if (sink->members.last.term > published->term) published->term = sink->members.last.term;
    if (find_members_seq(sink, *published)) return ACCRETE_OK;
    if (sink->term != 0)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "members topic %s was recreated or given more partitions during this run. The "
                         "changes are stored, and the next start puts it right or says how to",
                         quote(text_of(sink->members.topic.name)).text);
    sink->members_seq = accrete_store_state(sink->store).seq;
    return kafka_members_compare(&sink->members, consumer, sink->engine, sink->identity, repairs, error);
}

static enum accrete_status take_over(struct kafka_sink *sink, struct kafka_client *consumer,
                                     struct kafka_mark *published, struct buffer *repairs,
                                     struct accrete_error *error)
{
    /* Look before fencing, so that a start with the wrong store does not stop the right one. */
    TRY(kafka_consumer_open(consumer, sink->context, sink->context->options->group, error));
    TRY(kafka_mark_screen(consumer, stored_mark(sink), published, error));
    TRY(check_history(sink, published, error));
    if (has_members(sink)) TRY(kafka_members_screen(consumer, sink->identity, error));
    TRY(kafka_publisher_open(&sink->publisher, sink->context, error));
    struct kafka_span span;
    TRY(kafka_topic_span(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, &span, error));
    sink->end = span.end;
    TRY(kafka_mark_find(consumer, stored_mark(sink), span.end, published, error));
    TRY(check_history(sink, published, error));
    return has_members(sink) ? open_members(sink, consumer, published, repairs, error) : ACCRETE_OK;
}

static void note_published(struct kafka_sink *sink, uint64_t earlier_seq, uint64_t seq)
{
    sink->end += (int64_t)(seq - earlier_seq);
    sink->seq = sink->members_seq = seq;
    sink->is_current = true;
    sink->published_ms = kafka_now_ms();
}

static enum accrete_status catch_up(struct kafka_sink *sink, struct kafka_mark published,
                                    struct accrete_text repairs, struct accrete_error *error)
{
    if (sink->term == 0) sink->term = published.term + 1;
    TRY(republish(sink, published, error));
    /* Afterwards, so that the members are never ahead of the output. */
    TRY(kafka_members_repair(&sink->members, repairs, stored_mark(sink), error));
    note_published(sink, published.seq, accrete_store_state(sink->store).seq);
    accrete_store_release(sink->store, accrete_store_state(sink->store).commit);
    return ACCRETE_OK;
}

enum accrete_status kafka_sink_start(struct kafka_sink *sink, struct accrete_error *error)
{
    struct kafka_client consumer = {0};
    struct kafka_mark published = {0};
    struct buffer repairs = {0};
    enum accrete_status status = take_over(sink, &consumer, &published, &repairs, error);
    kafka_client_close(&consumer);
    if (status == ACCRETE_OK) status = catch_up(sink, published, buffer_text(&repairs), error);
    buffer_free(&repairs);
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
    TRY(await_showing(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, reader, deadline_ms, error));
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
    kafka_members_close(&sink->members);
    kafka_publisher_close(&sink->publisher);
}

/* A failure leads to a new start, which gives a recreated topic what it lacks. */
static enum accrete_status check_topics(struct kafka_sink *sink, struct accrete_error *error)
{
    const int64_t now_ms = kafka_now_ms();
    const bool idled = now_ms - sink->published_ms >= IDLE_MS;
    if (idled) TRY(kafka_topic_check_end(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, sink->end, error));
    if (!has_members(sink) || (!idled && now_ms - sink->members_checked_ms < MEMBERS_CHECK_MS))
        return ACCRETE_OK;
    sink->members_checked_ms = now_ms;
    return kafka_members_check(&sink->members, error);
}

static enum accrete_status transact(struct kafka_sink *sink, const struct pipeline_output *output,
                                    struct accrete_error *error)
{
    struct kafka_publisher *publisher = &sink->publisher;
    const struct kafka_mark mark =
        kafka_mark_of(sink->identity, sink->term, output->number, output->seq, output->position);
    struct walk walk = walk_after(sink, sink->seq, mark);
    TRY(check_topics(sink, error));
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
