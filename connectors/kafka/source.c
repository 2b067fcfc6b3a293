/* Fills the pipeline's batches from the merged partitions, and follows what the engine does with them. */
#include "kafka/source.h"

#include "kafka/fingerprint.h"
#include "kafka/merge.h"
#include "kafka/reject.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FILL_WAIT_MS = 50,
    TRIAL_RECORDS = 1000,
    /* Faults that are held during the trial are let through after this long a silence, or at this size. */
    TRIAL_PATIENCE_MS = 1000,
    TRIAL_BYTES = 64 << 20,
};

/* An origin's place is an offset. Its detail is, from the top: the partition, the record's fingerprint, the
 * index in the record, and two flags. */
enum {
    ORIGIN_LAST = 1,
    ORIGIN_GAP = 2,
    ORIGIN_INDEX_SHIFT = 2,
    ORIGIN_INDEX_BITS = 18,
    ORIGIN_FINGERPRINT_SHIFT = ORIGIN_INDEX_SHIFT + ORIGIN_INDEX_BITS,
    ORIGIN_PARTITION_SHIFT = ORIGIN_FINGERPRINT_SHIFT + KAFKA_FINGERPRINT_BITS,
};

_Static_assert(INPUT_BATCH_MAX <= 1U << ORIGIN_INDEX_BITS, "an origin cannot hold every index");

/* If everything fails, the options are wrong rather than the records. So until a good event comes, faults
 * are held back from the engine: should the run end, nothing is consumed and nothing is dead-lettered. */
struct trial {
    bool on;
    size_t failed_records;
    struct accrete_error first_fault;
    struct buffer held;
    size_t released; /* Bytes of `held` that have gone into batches. */
    bool releasing;
    int64_t release_ms; /* When the silence will have been long enough. */
};

struct kafka_source {
    const struct kafka_options *options;
    bool is_shard;
    struct kafka_homes *homes; /* Of a shard. */

    /* The reading thread's. */
    struct kafka_merge *merge;
    struct kafka_entry entry;
    bool entry_waits; /* For the held faults to go first. */
    struct trial trial;

    /* The engine thread's. */
    struct kafka_position *position;
    struct record_encoder *encoder;
    struct buffer encoded;
    uint64_t rejected;
};

static struct batch_origin origin_of(const struct kafka_entry *entry)
{
    return (struct batch_origin){(uint64_t)entry->offset,
                                 (uint64_t)entry->partition << ORIGIN_PARTITION_SHIFT |
                                     (uint64_t)entry->fingerprint << ORIGIN_FINGERPRINT_SHIFT |
                                     (uint64_t)entry->index << ORIGIN_INDEX_SHIFT |
                                     (entry->step == KAFKA_GAP ? ORIGIN_GAP : 0U) |
                                     (entry->last ? ORIGIN_LAST : 0U)};
}

static int32_t partition_of(struct batch_origin origin)
{
    return (int32_t)(origin.detail >> ORIGIN_PARTITION_SHIFT);
}

static uint32_t index_of(struct batch_origin origin)
{
    return (uint32_t)(origin.detail >> ORIGIN_INDEX_SHIFT) & ((1U << ORIGIN_INDEX_BITS) - 1);
}

static uint32_t fingerprint_of(struct batch_origin origin)
{
    return (uint32_t)(origin.detail >> ORIGIN_FINGERPRINT_SHIFT) & ((1U << KAFKA_FINGERPRINT_BITS) - 1);
}

/* A longer one is no name, and is kept only to be shown. */
static struct accrete_text graph_of(const struct kafka_source *source)
{
    const struct accrete_text key = source->entry.key;
    if (!source->is_shard) return (struct accrete_text){0};
    return (struct accrete_text){key.bytes, key.length < ACCRETE_ID_MAX ? key.length : ACCRETE_ID_MAX};
}

static enum accrete_status hold(struct kafka_source *source, struct accrete_error *error)
{
    struct trial *trial = &source->trial;
    const struct kafka_entry *entry = &source->entry;
    if (entry->step == KAFKA_ITEM && !trial->first_fault.message[0])
        error_format(&trial->first_fault, "partition %d, offset %" PRId64 ": %s", entry->partition,
                     entry->offset, entry->item.fault);
    const bool is_over = entry->last && ++trial->failed_records == TRIAL_RECORDS;
    bool acquitted = false; /* The options work for another shard, so these records must not stop it. */
    if (is_over && source->homes) TRY(kafka_homes_any(source->homes, &acquitted, error));
    if (is_over && !acquitted)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the first 1,000 records of topic %s all failed, starting with %s. Check "
                         "--input-topic, --columns and --time-unit. If those records are really bad, remove "
                         "them with kafka-delete-records.sh",
                         quote(text_of(source->options->input_topic)).text, trial->first_fault.message);
    const struct batch_origin origin = origin_of(entry);
    buffer_put_number(&trial->held, origin.place);
    buffer_put_number(&trial->held, origin.detail);
    buffer_put_text(&trial->held, (struct accrete_text){entry->item.fault, strlen(entry->item.fault) + 1});
    buffer_put_text(&trial->held, entry->payload);
    buffer_put_text(&trial->held, graph_of(source));
    trial->on = !acquitted;
    trial->releasing = acquitted || trial->held.length >= TRIAL_BYTES;
    trial->release_ms = kafka_now_ms() + TRIAL_PATIENCE_MS;
    return trial->held.failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status release_one(struct kafka_source *source, struct batch *batch,
                                       struct accrete_error *error)
{
    struct trial *trial = &source->trial;
    struct cursor cursor = cursor_over(buffer_text(&trial->held));
    cursor.next += trial->released;
    struct batch_origin origin;
    origin.place = cursor_number(&cursor);
    origin.detail = cursor_number(&cursor);
    const struct input_item item = {.fault = cursor_text(&cursor).bytes};
    if (!batch_add(batch, &item, origin, cursor_text(&cursor))) return error_no_memory(error);
    const struct accrete_text graph = cursor_text(&cursor);
    if (source->is_shard && !batch_name_graph(batch, graph)) return error_no_memory(error);
    trial->released = (size_t)(cursor.next - trial->held.bytes);
    if (!cursor_has_more(&cursor)) {
        trial->held.length = trial->released = 0;
        trial->releasing = false;
    }
    return ACCRETE_OK;
}

static enum accrete_status add_entry(struct kafka_source *source, struct batch *batch,
                                     struct accrete_error *error)
{
    struct kafka_entry *entry = &source->entry;
    struct trial *trial = &source->trial;
    /* A gap travels as a fault that is not reported, so that the position moves past it. Otherwise an idle
     * partition would show a lag, and later seem to have lost records to retention. */
    if (entry->step == KAFKA_GAP) entry->item.fault = "gap";
    if (trial->on) {
        if (entry->item.fault) return hold(source, error);
        trial->on = false;
        trial->releasing = source->entry_waits = trial->held.length > 0;
        if (source->entry_waits) return ACCRETE_OK;
    }
    const bool added = batch_add(batch, &entry->item, origin_of(entry), entry->payload) &&
                       (!source->is_shard || batch_name_graph(batch, graph_of(source)));
    return added ? ACCRETE_OK : error_no_memory(error);
}

/* Add what is at hand. *idle is set if that did not fill the batch. */
static enum accrete_status add_available(struct kafka_source *source, struct batch *batch, bool *idle,
                                         struct accrete_error *error)
{
    *idle = false;
    while (!*idle && !batch_is_full(batch)) {
        if (source->trial.releasing) {
            TRY(release_one(source, batch, error));
            continue;
        }
        if (!source->entry_waits) TRY(kafka_merge_next(source->merge, &source->entry, error));
        source->entry_waits = false;
        *idle = source->entry.step == KAFKA_WAITING || source->entry.step == KAFKA_CAUGHT_UP;
        if (!*idle) TRY(add_entry(source, batch, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status fill(void *context, struct batch *batch, bool *finished,
                                struct accrete_error *error)
{
    struct kafka_source *source = context;
    struct trial *trial = &source->trial;
    const bool exit_at_end = source->options->exit_at_end;
    const int64_t deadline_ms = kafka_now_ms() + FILL_WAIT_MS;
    TRY(kafka_merge_survey(source->merge, error));
    for (;;) {
        bool idle = false;
        TRY(add_available(source, batch, &idle, error));
        const bool caught_up = idle && source->entry.step == KAFKA_CAUGHT_UP;
        if (caught_up && trial->held.length > 0 && (exit_at_end || kafka_now_ms() >= trial->release_ms)) {
            trial->releasing = true;
            continue;
        }
        *finished = caught_up && exit_at_end;
        if (*finished || batch->count > 0 || kafka_now_ms() >= deadline_ms) break;
        kafka_merge_wait(source->merge);
    }
    const struct kafka_progress progress = kafka_merge_progress(source->merge);
    batch->progress = exit_at_end ? progress.share : -1;
    batch->unread = progress.unread;
    /* Records are answers too, and a survey can time out behind large fetches. */
    batch->heard_us = batch->count > 0 ? monotonic_us() : kafka_merge_answered_us(source->merge);
    return ACCRETE_OK;
}

static enum accrete_status refused(void *context, const struct batch *batch, size_t index,
                                   enum accrete_status status, const char *cause, struct buffer *rejects,
                                   struct accrete_error *error)
{
    struct kafka_source *source = context;
    const struct batch_origin origin = batch->origins[index];
    if (origin.detail & ORIGIN_GAP) return ACCRETE_OK;
    struct kafka_reject reject = {.partition = partition_of(origin),
                                  .offset = (int64_t)origin.place,
                                  .index = index_of(origin),
                                  .cause = text_of(cause)};
    /* Among many graphs, one must not stop the rest. */
    if (!source->is_shard && (status == ACCRETE_NO_CLOCK || status == ACCRETE_NO_UNIT))
        return error_set(error, status, "topic %s, partition %d, offset %" PRId64 ": %s. %s",
                         quote(text_of(source->options->input_topic)).text, reject.partition, reject.offset,
                         cause,
                         status == ACCRETE_NO_UNIT ? "Pass --unweighted, or a --resolution in that unit"
                                                   : "Give the events a time, name its field with --columns, "
                                                     "use --time-from record, or leave out --window");
    if (batch->faults[index].cause) {
        reject.payload = batch->faults[index].payload;
    } else {
        /* Keeping every record until the engine has judged it would slow all of them. */
        source->encoded.length = 0;
        record_encode_events(source->encoder, &batch->events[index], 1, &source->encoded);
        reject.payload = buffer_text(&source->encoded);
    }
    kafka_reject_write(&reject, rejects);
    if (source->is_shard) buffer_put_text(rejects, batch->graphs[index]);
    source->rejected++;
    return rejects->failed || source->encoded.failed ? error_no_memory(error) : ACCRETE_OK;
}

static struct kafka_place place_after(const struct kafka_position *position, struct batch_origin origin)
{
    const int64_t offset = (int64_t)origin.place;
    if (origin.detail & ORIGIN_GAP) {
        const struct kafka_place before = kafka_position_get(position, partition_of(origin));
        return (struct kafka_place){offset, 0, before.fingerprint, before.last_offset};
    }
    if (origin.detail & ORIGIN_LAST)
        return (struct kafka_place){offset + 1, 0, fingerprint_of(origin), offset};
    return (struct kafka_place){offset, index_of(origin) + 1, fingerprint_of(origin), offset};
}

static bool supersedes(struct batch_origin later, struct batch_origin earlier)
{
    return partition_of(later) == partition_of(earlier) && !(later.detail & ORIGIN_GAP);
}

static void consumed(void *context, const struct batch *batch, size_t first, size_t end)
{
    struct kafka_source *source = context;
    for (size_t i = first; i < end; i++) {
        const struct batch_origin origin = batch->origins[i];
        if (i + 1 < end && supersedes(batch->origins[i + 1], origin)) continue;
        kafka_position_set(source->position, partition_of(origin), place_after(source->position, origin));
    }
}

static void write_position(void *context, struct buffer *out)
{
    const struct kafka_source *source = context;
    kafka_position_write(source->position, out);
}

enum accrete_status kafka_source_open(struct kafka_topic *topic, const struct input_options *input,
                                      struct kafka_position *position, const struct accrete_stats *stats,
                                      struct kafka_homes *homes, struct kafka_source **source,
                                      struct accrete_error *error)
{
    *source = malloc(sizeof **source);
    if (!*source) return error_no_memory(error);
    **source = (struct kafka_source){.options = topic->client->context->options,
                                     .is_shard = kafka_position_is_shard(position),
                                     .homes = homes,
                                     .trial.on = stats->events == 0,
                                     .position = position,
                                     .encoder = record_encoder_create(RECORD_JSON)};
    if (!(*source)->encoder) return error_no_memory(error);
    return kafka_merge_open(topic, input, position, stats->clock_us != ACCRETE_NO_TIME, &(*source)->merge,
                            error);
}

void kafka_source_close(struct kafka_source *source)
{
    if (!source) return;
    kafka_merge_close(source->merge);
    record_encoder_destroy(source->encoder);
    buffer_free(&source->encoded);
    buffer_free(&source->trial.held);
    free(source);
}

static uint64_t rejected(const void *context)
{
    const struct kafka_source *source = context;
    return source->rejected;
}

struct pipeline_source kafka_source_stage(struct kafka_source *source)
{
    return (struct pipeline_source){source, fill, refused, consumed, write_position, rejected};
}
