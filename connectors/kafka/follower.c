#include "kafka/follower.h"

#include "kafka/mark.h"
#include "kafka/position.h"
#include "store/replica.h"

#include <inttypes.h>

enum {
    WRITE_BYTES = 8 << 20, /* Each write is synced, so small entries go together. */
    FIRST_REACH = 8,
    REACH_GROWTH = 4,
    TRIES = 5, /* The writer may delete records while they are being read. */
};

static const struct kafka_context *context_of(const struct kafka_follower *follower)
{
    return follower->consumer->context;
}

/* ---- Reading records into the store ---- */

static enum accrete_status write_pending(struct kafka_follower *follower, bool last,
                                         struct accrete_error *error)
{
    struct buffer *pending = &follower->pending;
    const struct accrete_text whole = {pending->bytes, follower->whole_bytes};
    if (pending->failed) return error_no_memory(error);
    if (whole.length == 0) return ACCRETE_OK;
    if (follower->restoring)
        TRY(replica_restore(follower->store, whole, follower->commit == 0, last, error));
    else
        TRY(replica_apply(follower->store, whole, error));
    pending->length -= whole.length;
    memmove(pending->bytes, pending->bytes + whole.length, pending->length);
    follower->whole_bytes = 0;
    return ACCRETE_OK;
}

static void keep_value(struct kafka_follower *follower, const struct kafka_lane *lane,
                       const struct kafka_frame *frame)
{
    buffer_append(&follower->pending, lane->record->payload, lane->record->len);
    follower->next_index = frame->is_last ? 0 : frame->index + 1;
    if (frame->is_slice || frame->is_last) follower->whole_bytes = follower->pending.length;
}

/* A failure is the only way to end a scan early. */
static enum accrete_status lose_track(struct kafka_follower *follower, const struct kafka_lane *lane,
                                      struct accrete_error *error)
{
    follower->lost = true;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "offset %" PRId64
                     " of partition %d of changelog topic %s does not follow from what came before",
                     lane->record->offset, lane->partition, quote(text_of(lane->topic->name)).text);
}

static enum accrete_status take_slice(struct kafka_follower *follower, const struct kafka_lane *lane,
                                      const struct kafka_frame *frame, struct accrete_error *error)
{
    if (!frame->is_slice || frame->origin != follower->log.last.base) return ACCRETE_OK;
    if (frame->index != follower->next_index) return lose_track(follower, lane, error);
    keep_value(follower, lane, frame);
    if (!frame->is_last && follower->whole_bytes < WRITE_BYTES) return ACCRETE_OK;
    TRY(write_pending(follower, frame->is_last, error));
    follower->commit = follower->log.last.base_commit;
    follower->restoring = !frame->is_last;
    return frame->is_last ? lose_track(follower, lane, error) : ACCRETE_OK;
}

static enum accrete_status take_piece(struct kafka_follower *follower, const struct kafka_lane *lane,
                                      const struct kafka_frame *frame, struct accrete_error *error)
{
    if (follower->commit > 0 && frame->identity != follower->identity)
        return lose_track(follower, lane, error);
    if (frame->commit <= follower->commit) return ACCRETE_OK;
    if (frame->is_slice || frame->commit != follower->commit + 1 || frame->index != follower->next_index)
        return lose_track(follower, lane, error);
    if (frame->origin != follower->digest) return kafka_mark_refuse_parted(context_of(follower), error);
    keep_value(follower, lane, frame);
    if (!frame->is_last) return ACCRETE_OK;
    follower->commit = frame->commit;
    follower->identity = frame->identity;
    follower->digest = frame->digest;
    return follower->whole_bytes >= WRITE_BYTES ? write_pending(follower, false, error) : ACCRETE_OK;
}

static enum accrete_status take_record(void *context, const struct kafka_lane *lane,
                                       struct accrete_error *error)
{
    struct kafka_follower *follower = context;
    if (atomic_load(context_of(follower)->stop))
        return error_set(error, ACCRETE_FAILED, "stopped before the store was up to date");
    struct kafka_frame frame;
    TRY(kafka_frame_read(lane, &frame, error));
    follower->next_offset = lane->next_offset;
    if (!frame.identity) return ACCRETE_OK;
    return follower->restoring ? take_slice(follower, lane, &frame, error)
                               : take_piece(follower, lane, &frame, error);
}

static enum accrete_status scan(struct kafka_follower *follower, const struct kafka_topic *topic,
                                struct kafka_span span, struct accrete_error *error)
{
    follower->lost = false;
    TRY(kafka_lane_scan(topic, follower->partition, span, take_record, follower, error));
    if (follower->next_offset < span.end) follower->next_offset = span.end;
    return follower->restoring ? ACCRETE_OK : write_pending(follower, false, error);
}

/* ---- Finding where to begin ---- */

/* Forget what is pending, and go by the store. *is_ours: it last published to this output topic. */
static enum accrete_status recall(struct kafka_follower *follower, bool *is_ours, struct accrete_error *error)
{
    const struct accrete_store_state state = accrete_store_state(follower->store);
    buffer_clear(&follower->pending);
    follower->whole_bytes = follower->next_index = 0;
    follower->restoring = false;
    follower->commit = state.commit;
    follower->identity = follower->digest = 0;
    *is_ours = true;
    if (state.commit == 0) return ACCRETE_OK;
    struct kafka_position position = {0};
    const enum accrete_status status = kafka_position_read(&position, state.position, error);
    follower->identity = position.identity;
    follower->digest = kafka_digest(state.position);
    *is_ours = text_equal(position.output_topic, text_of(context_of(follower)->options->output_topic));
    kafka_position_free(&position);
    return status;
}

/* An offset before the entry that the store needs next, or −1 if that has been deleted. */
static enum accrete_status find_next(const struct kafka_follower *follower, const struct kafka_topic *topic,
                                     int64_t *offset, struct accrete_error *error)
{
    const struct kafka_span span = follower->log.span;
    for (int64_t reach = FIRST_REACH;; reach *= REACH_GROWTH) {
        *offset = span.end - reach > span.first ? span.end - reach : span.first;
        struct kafka_frame frame;
        TRY(kafka_frame_at(topic, follower->partition, *offset, &frame, error));
        const bool is_next = frame.commit == follower->commit + 1 && !frame.is_slice && frame.index == 0;
        if (frame.identity && (frame.commit <= follower->commit || is_next)) return ACCRETE_OK;
        if (*offset == span.first) break;
    }
    *offset = -1;
    return ACCRETE_OK;
}

static enum accrete_status refuse_broken(struct kafka_follower *follower, struct accrete_error *error)
{
    follower->broken = true;
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "partition %d of changelog topic %s has lost records that the store needs. Run once with "
        "the newest copy of the store, which writes it anew",
        follower->partition, quote(text_of(context_of(follower)->options->changelog_topic)).text);
}

/* Entries lie between the slices, so the records from the base on are read twice. */
static enum accrete_status restore(struct kafka_follower *follower, const struct kafka_topic *topic,
                                   struct accrete_error *error)
{
    const struct kafka_extent *log = &follower->log;
    if (!log->is_whole || log->last.base_commit <= accrete_store_state(follower->store).commit)
        return refuse_broken(follower, error);
    const int64_t base = (int64_t)log->last.base;
    const struct kafka_span span = {base > log->span.first ? base : log->span.first, log->span.end};
    bool is_ours = false;
    TRY(recall(follower, &is_ours, error));
    follower->commit = 0;
    follower->restoring = true;
    const enum accrete_status status = scan(follower, topic, span, error);
    if (follower->restoring) return status != ACCRETE_OK ? status : refuse_broken(follower, error);
    TRY(recall(follower, &is_ours, error));
    return scan(follower, topic, span, error);
}

static enum accrete_status advance(struct kafka_follower *follower, const struct kafka_topic *topic,
                                   struct accrete_error *error)
{
    const struct kafka_extent *log = &follower->log;
    int64_t offset = log->last.base_commit == 0 ? log->span.first : -1;
    if (follower->commit > 0) TRY(find_next(follower, topic, &offset, error));
    if (offset < 0) return restore(follower, topic, error);
    const enum accrete_status status =
        scan(follower, topic, (struct kafka_span){offset, log->span.end}, error);
    return follower->lost ? restore(follower, topic, error) : status;
}

static enum accrete_status start_over(struct kafka_follower *follower, const struct kafka_topic *topic,
                                      struct accrete_error *error)
{
    const struct kafka_context *context = context_of(follower);
    const struct kafka_frame *last = &follower->log.last;
    bool is_ours = false;
    TRY(recall(follower, &is_ours, error));
    TRY(kafka_extent_find(topic, follower->partition, 0, &follower->log, error));
    TRY(kafka_extent_check(&follower->log, context->options, error));
    follower->next_offset = follower->log.span.end;
    if (last->commit == 0) return ACCRETE_OK;

    /* Until its first commit is published, each instance has an identity of its own. */
    const bool is_kin = follower->identity == last->identity || follower->commit == 1;
    if (is_ours && is_kin && follower->commit <= last->commit && follower->log.is_whole) {
        TRY(replica_rewind(follower->store, error));
        TRY(recall(follower, &is_ours, error));
    }
    if (follower->commit > 0 && follower->identity != last->identity)
        return kafka_mark_refuse_other(context, error);
    if (follower->commit > last->commit) return ACCRETE_OK;
    if (follower->commit == last->commit ? follower->digest != last->digest : !is_ours)
        return kafka_mark_refuse_parted(context, error);
    if (follower->commit < last->commit) TRY(advance(follower, topic, error));
    const struct accrete_store_state state = accrete_store_state(follower->store);
    follower->in_step = state.released == state.commit;
    return ACCRETE_OK;
}

static enum accrete_status follow(struct kafka_follower *follower, const struct kafka_topic *topic,
                                  struct accrete_error *error)
{
    struct kafka_span span = {0};
    if (follower->next_offset > 0 && follower->partition < topic->partitions)
        TRY(kafka_topic_span(topic, follower->partition, &span, error));
    if (span.end > 0 && span.end == follower->next_offset) return ACCRETE_OK;
    const bool goes_on =
        follower->in_step && span.first <= follower->next_offset && follower->next_offset < span.end;
    follower->in_step = false;
    if (!goes_on) return start_over(follower, topic, error);
    const enum accrete_status status =
        scan(follower, topic, (struct kafka_span){follower->next_offset, span.end}, error);
    follower->in_step = status == ACCRETE_OK;
    return follower->lost ? start_over(follower, topic, error) : status;
}

static bool was_trimmed(const struct kafka_follower *follower, const struct kafka_topic *topic)
{
    struct kafka_span span;
    struct accrete_error ignored;
    return !atomic_load(context_of(follower)->stop) && follower->partition < topic->partitions &&
           kafka_topic_span(topic, follower->partition, &span, &ignored) == ACCRETE_OK &&
           span.first > follower->log.span.first;
}

enum accrete_status kafka_follower_catch_up(struct kafka_follower *follower, struct accrete_error *error)
{
    follower->broken = false;
    TRY(replica_abandon(follower->store, error));
    struct kafka_topic topic;
    enum accrete_status status =
        kafka_topic_open(&topic, follower->consumer, context_of(follower)->options->changelog_topic, error);
    for (int tries = status == ACCRETE_OK ? TRIES : 0; tries > 0; tries--) {
        follower->broken = false;
        status = follow(follower, &topic, error);
        if (status == ACCRETE_OK) break;
        follower->next_offset = 0;
        struct accrete_error ignored;
        if (replica_abandon(follower->store, &ignored) != ACCRETE_OK || !was_trimmed(follower, &topic)) break;
    }
    kafka_topic_close(&topic);
    return status;
}

void kafka_follower_close(struct kafka_follower *follower)
{
    buffer_free(&follower->pending);
}
