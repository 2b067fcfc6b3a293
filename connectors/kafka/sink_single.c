/* What a sink does for a single graph, whose output topic bears the marks that say how far it has got.
 *
 * The brokers answer a transaction that ran out of time just as they answer one that a successor has fenced.
 * So each start publishes a new term, and an instance that finds a later term than its own gives way. */
#include "kafka/sink_kind.h"

#include "kafka/members_repair.h"

#include <inttypes.h>

struct walk {
    struct kafka_sink *sink;
    struct kafka_mark goal;
    uint64_t seq;        /* Of the last change visited. */
    uint64_t output_seq; /* The output topic has the changes up to this one already. */
    uint64_t part_end;   /* The seq from which the transaction is to be cut. */
    uint64_t cut_limit;  /* The last at which it may be: the output must not get ahead of the changelog. */
};

static bool has_members(const struct kafka_sink *sink)
{
    return sink->context->options->members_topic != NULL;
}

static struct walk walk_after(struct kafka_sink *sink, uint64_t output_seq, struct kafka_mark goal)
{
    const uint64_t seq = has_members(sink) && sink->members_seq < output_seq ? sink->members_seq : output_seq;
    const uint64_t cut_limit =
        kafka_changelog_lacks_last(&sink->changelog) ? sink->changelog.frame.seq : UINT64_MAX;
    return (struct walk){sink, goal, seq, output_seq, output_seq + KAFKA_PART_RECORDS, cut_limit};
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
    const bool cuts = !ends && change->last && change->seq <= walk->cut_limit &&
                      (change->seq >= walk->part_end || publisher->keyed >= KAFKA_PART_RECORDS);
    const struct kafka_mark *mark = ends ? &walk->goal : NULL;
    if (change->seq > walk->output_seq) {
        TRY(kafka_publisher_add_change(publisher, change, cuts ? &part : mark, error));
        if (cuts) walk->part_end = change->seq + KAFKA_PART_RECORDS;
    }
    if (!cuts) return ACCRETE_OK;
    TRY(kafka_publisher_commit(publisher, error));
    return kafka_publisher_begin(publisher, error);
}

static enum accrete_status republish(struct kafka_sink *sink, struct kafka_mark published,
                                     struct accrete_error *error)
{
    struct kafka_publisher *publisher = &sink->publisher;
    struct walk walk = walk_after(sink, published.seq, kafka_sink_mark(sink));
    /* A store with no commit has not kept its identity yet. Any other publishes at least its term. */
    if (walk.goal.commit == 0) return ACCRETE_OK;
    TRY(kafka_publisher_begin(publisher, error));
    TRY(accrete_store_each_change(sink->store, walk.seq, add_change, &walk, error));
    return kafka_sink_commit(sink, published.commit, error);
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
    TRY(kafka_members_open(&sink->members, &sink->publisher, consumer, kafka_sink_mark(sink), error));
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

/* Look before fencing, so that a start with the wrong store does not stop the right one. */
static enum accrete_status screen(struct kafka_sink *sink, struct kafka_client *consumer,
                                  struct accrete_error *error)
{
    struct kafka_mark published;
    /* If another instance has got ahead of one of its own group, the changelog will tell. */
    const bool heals_in_group = sink->term != 0 && sink->may_fence;
    if (!sink->has_followed && !heals_in_group) {
        TRY(kafka_mark_screen(consumer, kafka_sink_mark(sink), &published, error));
        TRY(check_history(sink, &published, error));
    }
    return has_members(sink) ? kafka_members_screen(consumer, sink->identity, error) : ACCRETE_OK;
}

static void note_published(struct kafka_sink *sink, uint64_t earlier_seq, uint64_t seq)
{
    sink->end += (int64_t)(seq - earlier_seq);
    sink->seq = sink->members_seq = seq;
}

static enum accrete_status find_published(struct kafka_sink *sink, struct kafka_client *consumer,
                                          struct kafka_mark *published, struct buffer *repairs,
                                          struct accrete_error *error)
{
    struct kafka_span span;
    TRY(kafka_topic_span(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, &span, error));
    sink->end = span.end;
    TRY(kafka_mark_find(consumer, kafka_sink_mark(sink), span.end, published, error));
    TRY(kafka_sink_check_kept(sink, consumer, published->commit, error));
    TRY(check_history(sink, published, error));
    return has_members(sink) ? open_members(sink, consumer, published, repairs, error) : ACCRETE_OK;
}

static enum accrete_status catch_up(struct kafka_sink *sink, struct kafka_client *consumer,
                                    struct accrete_error *error)
{
    struct kafka_mark published = {0};
    struct buffer repairs = {0};
    enum accrete_status status = find_published(sink, consumer, &published, &repairs, error);
    if (status == ACCRETE_OK && sink->term == 0) sink->term = published.term + 1;
    if (status == ACCRETE_OK) status = republish(sink, published, error);
    /* Afterwards, so that the members are never ahead of the output. */
    if (status == ACCRETE_OK)
        status = kafka_members_repair(&sink->members, buffer_text(&repairs), kafka_sink_mark(sink), error);
    if (status == ACCRETE_OK) note_published(sink, published.seq, accrete_store_state(sink->store).seq);
    buffer_free(&repairs);
    return status;
}

static enum accrete_status check(struct kafka_sink *sink, bool idled, struct accrete_error *error)
{
    if (idled) TRY(kafka_topic_check_end(&sink->publisher.output, KAFKA_OUTPUT_PARTITION, sink->end, error));
    return has_members(sink) ? kafka_members_check(&sink->members, error) : ACCRETE_OK;
}

static enum accrete_status transact(struct kafka_sink *sink, const struct accrete_commit *commit,
                                    struct accrete_error *error)
{
    struct walk walk = walk_after(sink, sink->seq, kafka_sink_mark(sink));
    TRY(kafka_publisher_begin(&sink->publisher, error));
    TRY(accrete_commit_each_change(commit, add_change, &walk, error));
    TRY(kafka_sink_commit(sink, walk.goal.commit - 1, error));
    note_published(sink, sink->seq, walk.goal.seq);
    return ACCRETE_OK;
}

static enum accrete_status find_successor(const struct kafka_sink *sink, bool *found,
                                          struct accrete_error *error)
{
    struct kafka_mark latest;
    TRY(kafka_mark_peek(sink->context, &latest, error));
    *found = latest.identity == sink->identity && latest.term > sink->term;
    return ACCRETE_OK;
}

const struct kafka_sink_kind KAFKA_SINK_SINGLE = {screen, catch_up, check, transact, find_successor};
