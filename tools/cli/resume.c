/* Fingerprints of consumed input, their stored form, and the search for the place to go on from. */
#include "resume.h"

#include "pipeline/pipeline.h"
#include "support/error.h"

#include <endian.h>
#include <inttypes.h>

#define XXH_INLINE_ALL /* For keys this short, the calls would cost more than the hashing. */
#include <xxhash.h>

enum { POSITION_VERSION = 1 };

static uint64_t item_digest(const struct input_item *item)
{
    /* All bad lines are alike: none changed the graph, and the wording of a cause may change. */
    if (item->fault != NULL) return 0;
    const struct accrete_event *event = &item->event;
    const uint64_t numbers[] = {htole64((uint64_t)event->op), htole64((uint64_t)event->time_us),
                                htole64((uint64_t)event->weight)};
    const uint64_t digest =
        XXH3_64bits_withSeed(event->src.bytes, event->src.length, XXH3_64bits(numbers, sizeof numbers));
    return XXH3_64bits_withSeed(event->dst.bytes, event->dst.length, digest);
}

static void fingerprint_extend(struct fingerprint *fingerprint, uint64_t digest)
{
    const uint64_t link[] = {htole64(fingerprint->hash), htole64(digest)};
    fingerprint->hash = XXH3_64bits(link, sizeof link);
    fingerprint->count++;
}

static bool fingerprint_equal(struct fingerprint a, struct fingerprint b)
{
    return a.count == b.count && a.hash == b.hash;
}

static bool has_one_input(const struct trace_position *position)
{
    return position->latest.count == position->all.count;
}

/* With one input the stamp is the fingerprint so far. With more, two are kept, and it is the item's digest.
 */
uint64_t trace_position_stamp(struct trace_position *ahead, const struct input_item *item)
{
    const uint64_t digest = item_digest(item);
    if (!has_one_input(ahead)) return digest;
    fingerprint_extend(&ahead->all, digest);
    ahead->latest.count = ahead->all.count;
    return ahead->all.hash;
}

void trace_position_advance(struct trace_position *position, const struct batch_origin *origins, size_t count)
{
    position->cut = CUT_NONE;
    if (count > 0 && has_one_input(position)) {
        position->all = (struct fingerprint){position->all.count + count, origins[count - 1].detail};
        position->latest = position->all;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        fingerprint_extend(&position->all, origins[i].detail);
        fingerprint_extend(&position->latest, origins[i].detail);
    }
}

void trace_position_write(const struct trace_position *position, struct buffer *out)
{
    const uint64_t numbers[] = {POSITION_TRACE,       POSITION_VERSION,   position->skipped,
                                position->all.count,  position->all.hash, position->latest.count,
                                position->latest.hash};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) buffer_put_number(out, numbers[i]);
    if (position->cut == CUT_NONE) return;
    buffer_put_number(out, position->cut);
    buffer_put_number(out, position->hash_before_cut);
}

enum accrete_status trace_position_read(const struct accrete_store *store, const char *directory,
                                        struct trace_position *position, struct accrete_error *error)
{
    *position = (struct trace_position){0};
    const struct accrete_store_state state = accrete_store_state(store);
    if (state.commit == 0) return ACCRETE_OK;
    struct cursor cursor = cursor_over(state.position);
    const uint64_t kind = cursor_number(&cursor);
    if (kind == POSITION_KAFKA)
        return error_set(error, ACCRETE_FAILED,
                         "the store %s is fed from Kafka; send the trace to its topic with --brokers and "
                         "--input-topic, or use another --store",
                         directory);
    if (kind != POSITION_TRACE || cursor_number(&cursor) != POSITION_VERSION)
        return error_set(error, ACCRETE_FAILED,
                         "the store %s was fed by another program or a newer accrete; use another --store",
                         directory);
    position->skipped = cursor_number(&cursor);
    position->all.count = cursor_number(&cursor);
    position->all.hash = cursor_number(&cursor);
    position->latest.count = cursor_number(&cursor);
    position->latest.hash = cursor_number(&cursor);
    if (cursor_has_more(&cursor)) {
        position->cut = cursor_number(&cursor) == CUT_SKIPPED ? CUT_SKIPPED : CUT_APPLIED;
        position->hash_before_cut = cursor_number(&cursor);
    }
    if (cursor.failed)
        return error_set(error, ACCRETE_CORRUPT, "the input position in the store %s is cut off", directory);
    return ACCRETE_OK;
}

enum accrete_status open_resumable(const struct options *options, struct trace **trace,
                                   struct accrete_error *error)
{
    const struct input_options input = options_for_trace(options);
    TRY(trace_open(options->operand, &input, options->sort, trace, error));
    if (options->store != NULL) trace_spare_cut_line(*trace);
    return ACCRETE_OK;
}

/* Read on until `seen` counts `count` items, the trace ends or `stop` is set. */
static enum accrete_status read_up_to(struct trace *trace, uint64_t count, struct fingerprint *seen,
                                      const atomic_bool *stop, struct accrete_error *error)
{
    struct trace_entry entry = {.step = TRACE_WAITING};
    while (seen->count < count && entry.step != TRACE_END && !atomic_load(stop)) {
        TRY(trace_next(trace, 0, &entry, error));
        if (entry.step == TRACE_ITEM) fingerprint_extend(seen, item_digest(&entry.item));
    }
    return ACCRETE_OK;
}

/* Open the trace again and read past `known`, which it was seen to start with. */
static enum accrete_status reopen_after(struct trace **trace, struct fingerprint known,
                                        const struct options *options, const atomic_bool *stop,
                                        struct accrete_error *error)
{
    trace_close(*trace);
    *trace = NULL;
    TRY(open_resumable(options, trace, error));
    struct fingerprint seen = {0};
    TRY(read_up_to(*trace, known.count, &seen, stop, error));
    if (fingerprint_equal(seen, known) || atomic_load(stop)) return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED, "%s changed while it was being read", options->operand);
}

/* The trace has all that came before the store's last line, and that line has since been finished. */
static enum accrete_status resume_at_cut(struct trace **trace, struct trace_position *position,
                                         const struct options *options, const atomic_bool *stop,
                                         struct accrete_error *error)
{
    if (position->cut == CUT_APPLIED && !options->append)
        return error_set(error, ACCRETE_FAILED,
                         "record %" PRIu64
                         " of %s had no line break when the store %s consumed it, and reads "
                         "otherwise now, so it was half-written. Pass --append to go on from the whole line, "
                         "which leaves that one wrong event in the graph, or use another --store",
                         position->latest.count, options->operand, options->store);
    position->latest = (struct fingerprint){position->latest.count - 1, position->hash_before_cut};
    return reopen_after(trace, position->latest, options, stop, error);
}

enum accrete_status resume_trace(struct trace **trace, struct trace_position *position,
                                 const struct options *options, const atomic_bool *stop,
                                 struct accrete_error *error)
{
    if (position->all.count == 0) return ACCRETE_OK;
    if (!trace_is_rereadable(*trace)) {
        position->latest = (struct fingerprint){0};
        if (options->append) return ACCRETE_OK;
        return error_set(error, ACCRETE_FAILED,
                         "the store %s already holds input, and only a named file can be resumed; pass "
                         "--append if all of this input is new, or use another --store",
                         options->store);
    }

    struct fingerprint seen = {0};
    bool reaches_cut = false;
    if (position->cut != CUT_NONE) {
        const struct fingerprint before = {position->latest.count - 1, position->hash_before_cut};
        TRY(read_up_to(*trace, before.count, &seen, stop, error));
        reaches_cut = fingerprint_equal(seen, before);
    }
    TRY(read_up_to(*trace, position->latest.count, &seen, stop, error));
    /* That same line is still being written, so there is nothing new. */
    if (reaches_cut && seen.count < position->latest.count && trace_spared_cut_line(*trace))
        return ACCRETE_OK;
    /* With nothing before the cut line, any other file would seem to reach it. */
    reaches_cut = reaches_cut && seen.count == position->latest.count && seen.count > 1;
    const bool starts_with_latest = fingerprint_equal(seen, position->latest);
    TRY(read_up_to(*trace, position->all.count, &seen, stop, error));
    if (atomic_load(stop)) return ACCRETE_OK;
    if (fingerprint_equal(seen, position->all)) {
        position->latest = position->all;
        return ACCRETE_OK;
    }
    if (!starts_with_latest && reaches_cut) return resume_at_cut(trace, position, options, stop, error);
    if (!starts_with_latest && !options->append)
        return error_set(
            error, ACCRETE_FAILED,
            "%s does not start with the %" PRIu64 " records that the store %s has consumed. To "
            "resume, give the same trace with the same --columns, --time-unit, --graph and --sort; if all "
            "of this trace is new, pass --append, which applies all of it. If a line has changed since, "
            "use another --store",
            options->operand, position->all.count, options->store);
    if (!starts_with_latest) position->latest = (struct fingerprint){0};
    return reopen_after(trace, position->latest, options, stop, error);
}
