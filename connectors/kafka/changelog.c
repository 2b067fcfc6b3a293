#include "kafka/changelog.h"

#include "kafka/names.h"
#include "store/replica.h"

enum {
    RECORD_BYTES_MAX = 480 << 10, /* Two fit within Kafka's usual limit for a batch. */
    GROWTH = 2,                   /* Entries may come to this many times the size of a snapshot. */
    PACE = 2,                     /* An entry takes this many times its own size of the snapshot along. */
    RESTING_BYTES = 4 << 20,      /* Of a snapshot, in a transaction of its own. */
    HISTORY_SHARE = 4,            /* A snapshot may always give this part of the slack to the history. */
    TRIM_DELAY_MS = 2000,         /* So that a standby can first read what is to be deleted. */
    KEPT_BYTES_MAX = 4 << 20,     /* Of room for the next entry. */
    GLANCE_MS = 500,
};

static const struct kafka_context *context_of(const struct kafka_changelog *changelog)
{
    return changelog->publisher->client.context;
}

static uint64_t slack_of(const struct kafka_changelog *changelog)
{
    return (uint64_t)context_of(changelog)->options->changelog_slack_bytes;
}

static enum accrete_status open_topic(struct kafka_changelog *changelog, struct accrete_error *error)
{
    const struct kafka_context *context = context_of(changelog);
    struct kafka_topic *topic = &changelog->topic;
    TRY(kafka_topic_ensure(topic, &changelog->publisher->client, context->options->changelog_topic,
                           context->shards, KAFKA_KEEP_UNTIL_TRIMMED, error));
    if (!topic->is_new && kafka_topic_policy(topic).forgets)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "changelog topic %s would lose records that a restore needs. Give it "
                         "cleanup.policy=delete, retention.ms=-1 and retention.bytes=-1; `run` deletes old "
                         "records by itself",
                         quote(text_of(topic->name)).text);
    return kafka_topic_grow(topic, context->shard + 1, error);
}

enum accrete_status kafka_changelog_open(struct kafka_changelog *changelog, struct kafka_publisher *publisher,
                                         struct kafka_client *consumer, struct accrete_store *store,
                                         uint64_t writer, struct accrete_error *error)
{
    const struct kafka_context *context = publisher->client.context;
    *changelog = (struct kafka_changelog){.publisher = publisher, .store = store, .found.is_whole = true};
    /* Half, since a slice runs over by a value or two. */
    const size_t half = (size_t)kafka_client_number(&publisher->client, "message.max.bytes") / 2;
    changelog->record_bytes = half < RECORD_BYTES_MAX ? half : RECORD_BYTES_MAX;
    TRY(open_topic(changelog, error));
    TRY(kafka_topic_span(&changelog->topic, context->shard, &changelog->found.span, error));
    changelog->end = changelog->found.span.end;
    if (changelog->end > changelog->found.span.first) {
        struct kafka_topic read;
        enum accrete_status status = kafka_topic_require(&read, consumer, changelog->topic.name, error);
        if (status == ACCRETE_OK)
            status = kafka_extent_find(&read, context->shard, changelog->end, &changelog->found, error);
        kafka_topic_close(&read);
        TRY(status);
    }
    changelog->frame = changelog->found.last;
    changelog->frame.writer = writer;
    changelog->frame.service = kafka_names_service(context->options);
    changelog->frame.input = kafka_digest(text_of(context->options->input_topic));
    changelog->frame.is_shard = context->options->graph_per_key;
    changelog->is_whole = changelog->found.is_whole;
    changelog->trimmed = changelog->found.span.first;
    changelog->measure_at = slack_of(changelog);
    return kafka_extent_check(&changelog->found, context->options, error);
}

void kafka_changelog_close(struct kafka_changelog *changelog)
{
    replica_snapshot_close(changelog->snapshot);
    kafka_topic_close(&changelog->topic);
    buffer_free(&changelog->entry);
    buffer_free(&changelog->slice);
    buffer_free(&changelog->scratch);
    *changelog = (struct kafka_changelog){0};
}

bool kafka_changelog_is_ahead(const struct kafka_changelog *changelog)
{
    if (!changelog->publisher) return false;
    const struct accrete_store_state state = accrete_store_state(changelog->store);
    const struct kafka_frame *last = &changelog->found.last;
    if (last->commit != state.commit) return last->commit > state.commit;
    return state.released < state.commit && last->writer != changelog->frame.writer && changelog->is_whole;
}

bool kafka_changelog_lacks_last(const struct kafka_changelog *changelog)
{
    if (!changelog->publisher || !changelog->is_whole) return false;
    const struct accrete_store_state state = accrete_store_state(changelog->store);
    /* A log that begins at commit 1 has nothing before it. */
    const bool cluttered = state.commit == 1 && changelog->frame.identity != 0;
    return state.commit == changelog->frame.commit + 1 && state.released < state.commit && !cluttered;
}

/* ---- Adding records ---- */

static enum accrete_status add_record(struct kafka_changelog *changelog, struct accrete_text value,
                                      struct accrete_error *error)
{
    buffer_clear(&changelog->scratch);
    kafka_frame_write(&changelog->frame, &changelog->scratch);
    if (changelog->scratch.failed) return error_no_memory(error);
    changelog->end++;
    return kafka_publisher_add(changelog->publisher, &changelog->topic, context_of(changelog)->shard,
                               buffer_text(&changelog->scratch), value, error);
}

static void end_snapshot(struct kafka_changelog *changelog)
{
    struct kafka_frame *frame = &changelog->frame;
    const struct kafka_frame *begun = &changelog->begun;
    if (!changelog->is_whole) {
        frame->commit = begun->commit;
        frame->seq = begun->seq;
        frame->digest = begun->digest;
    }
    frame->base = begun->origin;
    frame->base_commit = begun->commit;
    frame->grown -= begun->grown;
    changelog->is_whole = true;
    changelog->measure_at = slack_of(changelog);
    replica_snapshot_close(changelog->snapshot);
    changelog->snapshot = NULL;
}

/* At least one, if a snapshot is under way. */
static enum accrete_status add_slices(struct kafka_changelog *changelog, size_t bytes,
                                      struct accrete_error *error)
{
    struct kafka_frame *frame = &changelog->frame;
    for (size_t added = 0; changelog->snapshot && added <= bytes; added += changelog->slice.length) {
        bool last = false;
        buffer_clear(&changelog->slice);
        TRY(replica_snapshot_next(changelog->snapshot, changelog->record_bytes, &changelog->slice, &last,
                                  error));
        frame->is_slice = true;
        frame->index = changelog->begun.index++;
        frame->is_last = last;
        frame->origin = changelog->begun.origin;
        if (last) end_snapshot(changelog);
        TRY(add_record(changelog, buffer_text(&changelog->slice), error));
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_changelog_add(struct kafka_changelog *changelog, struct kafka_mark mark,
                                        struct accrete_error *error)
{
    if (!kafka_changelog_lacks_last(changelog)) return ACCRETE_OK;
    struct kafka_frame *frame = &changelog->frame;
    struct buffer *entry = &changelog->entry;
    buffer_clear(entry);
    buffer_clear(&changelog->scratch);
    TRY(replica_entry(changelog->store, entry, &changelog->scratch, error));
    if (mark.commit > 1 && kafka_digest(buffer_text(&changelog->scratch)) != frame->digest) return ACCRETE_OK;

    /* Before the entry, so that a snapshot's first slice is the first record from its base on. */
    TRY(add_slices(changelog, PACE * entry->length, error));
    frame->origin = frame->digest;
    frame->identity = mark.identity;
    frame->commit = mark.commit;
    frame->seq = mark.seq;
    frame->digest = mark.digest;
    frame->grown += entry->length;
    frame->is_slice = false;
    const size_t piece = changelog->record_bytes;
    for (size_t at = 0; at < entry->length; at += piece) {
        frame->index = at / piece;
        frame->is_last = entry->length - at <= piece;
        const struct accrete_text value = {entry->bytes + at, frame->is_last ? entry->length - at : piece};
        TRY(add_record(changelog, value, error));
    }
    if (entry->capacity > KEPT_BYTES_MAX) buffer_free(entry);
    return ACCRETE_OK;
}

/* ---- Keeping it short ---- */

static enum accrete_status begin_snapshot(struct kafka_changelog *changelog, struct kafka_mark mark,
                                          struct accrete_error *error)
{
    struct kafka_span span;
    TRY(kafka_topic_span(&changelog->topic, context_of(changelog)->shard, &span, error));
    changelog->frame.identity = mark.identity;
    changelog->begun = (struct kafka_frame){.commit = mark.commit,
                                            .seq = mark.seq,
                                            .digest = mark.digest,
                                            .grown = changelog->frame.grown,
                                            .origin = (uint64_t)span.end};
    return replica_snapshot_open(changelog->store, slack_of(changelog) / HISTORY_SHARE, &changelog->snapshot,
                                 error);
}

static enum accrete_status publish_slices(struct kafka_changelog *changelog, struct accrete_error *error)
{
    TRY(kafka_publisher_begin(changelog->publisher, error));
    TRY(add_slices(changelog, RESTING_BYTES, error));
    return kafka_publisher_commit(changelog->publisher, error);
}

/* A failure costs only room, and the next snapshot brings another try. */
static void trim(struct kafka_changelog *changelog, int64_t offset)
{
    if (offset <= changelog->trimmed) return;
    changelog->trimmed = offset;
    struct accrete_error error;
    if (kafka_topic_trim(&changelog->topic, context_of(changelog)->shard, offset, &error) != ACCRETE_OK)
        kafka_log(context_of(changelog), "%s. The changelog grows until that works", error.message);
}

static void trim_in_time(struct kafka_changelog *changelog)
{
    const int64_t now_ms = kafka_now_ms();
    if (now_ms >= changelog->trim_ms) trim(changelog, changelog->trim_to);
    if (changelog->trim_to > changelog->trimmed) return;
    changelog->trim_to = (int64_t)changelog->frame.base;
    changelog->trim_ms = now_ms + TRIM_DELAY_MS;
}

enum accrete_status kafka_changelog_settle(struct kafka_changelog *changelog, struct kafka_mark mark,
                                           struct accrete_error *error)
{
    if (!changelog->publisher || mark.commit == 0) return ACCRETE_OK;
    const struct kafka_frame *frame = &changelog->frame;
    changelog->is_whole &= frame->commit == mark.commit && frame->digest == mark.digest;
    if (!changelog->is_whole) {
        kafka_log(context_of(changelog),
                  "changelog topic %s does not hold all of this store, so it gets a snapshot",
                  quote(text_of(changelog->topic.name)).text);
        TRY(begin_snapshot(changelog, mark, error));
        while (changelog->snapshot) TRY(publish_slices(changelog, error));
    }
    trim_in_time(changelog);
    if (changelog->snapshot || frame->grown == 0 || frame->grown < changelog->measure_at) return ACCRETE_OK;
    uint64_t bytes = 0;
    TRY(replica_measure(changelog->store, slack_of(changelog) / HISTORY_SHARE, &bytes, error));
    /* A little further, or a graph that grows along with its log would be measured ever more often. */
    changelog->measure_at = GROWTH * bytes + frame->grown / 16;
    return frame->grown >= GROWTH * bytes ? begin_snapshot(changelog, mark, error) : ACCRETE_OK;
}

enum accrete_status kafka_changelog_rest(struct kafka_changelog *changelog, bool *more,
                                         struct accrete_error *error)
{
    *more = changelog->snapshot != NULL;
    if (*more) return publish_slices(changelog, error);
    if (!changelog->publisher) return ACCRETE_OK;
    TRY(kafka_changelog_check(changelog, error));
    /* Such a run may well end before the delay does. */
    if (context_of(changelog)->options->exit_at_end)
        trim(changelog, (int64_t)changelog->frame.base);
    else
        trim_in_time(changelog);
    return ACCRETE_OK;
}

/* Brokers that do not answer at once are left for the next transaction to wait for. */
enum accrete_status kafka_changelog_check(struct kafka_changelog *changelog, struct accrete_error *error)
{
    if (!changelog->publisher) return ACCRETE_OK;
    struct kafka_topic topic = changelog->topic;
    const rd_kafka_resp_err_t code = kafka_topic_refresh(&topic, GLANCE_MS);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return kafka_topic_error(&topic, "publish to", "it was deleted", error);
    struct kafka_span span;
    if (code ||
        rd_kafka_query_watermark_offsets(topic.client->handle, topic.name, context_of(changelog)->shard,
                                         &span.first, &span.end, GLANCE_MS))
        return ACCRETE_OK;
    const bool begins = changelog->frame.commit == 0 || span.first <= (int64_t)changelog->frame.base ||
                        span.first <= changelog->found.span.first;
    if (span.end < changelog->end || !begins)
        return kafka_topic_error(&topic, "publish to", "it was recreated or has lost records", error);
    changelog->end = span.end;
    return ACCRETE_OK;
}
