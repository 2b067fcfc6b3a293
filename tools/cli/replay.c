/* `accrete replay` through the engine: a trace is the pipeline's source, and stdout its sink. */
#include "replay.h"

#include "codec/fields.h"
#include "commands.h"
#include "live.h"
#include "output.h"
#include "pace.h"
#include "pipeline/pipeline.h"
#include "progress.h"
#include "resume.h"
#include "stop.h"
#include "support/error.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { COMMIT_INTERVAL_MS = 200, PATIENCE_MS = 100, CACHE_LINE = 64 };

/* Each thread writes its own part for every event, so the parts keep to separate cache lines. */
struct replay { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    const struct options *options;
    struct state state;
    struct live live;
    struct progress progress;

    /* The reading thread's. */
    _Alignas(CACHE_LINE) struct trace *trace;
    struct trace_position ahead; /* As it will be once all that was read is consumed. */
    struct pace pace;
    struct trace_entry entry;
    bool holding; /* `entry` was read but is not yet due. */

    /* The engine thread's. */
    _Alignas(CACHE_LINE) struct trace_position position;
    uint64_t skipped;      /* In this run. */
    uint64_t skipped_line; /* The latest. */
    struct accrete_error first_skip;

    /* The writing thread's. */
    _Alignas(CACHE_LINE) struct change_printer printer;
    uint64_t printed_seq;
};

static enum accrete_status fill(void *context, struct batch *batch, bool *finished,
                                struct accrete_error *error)
{
    struct replay *replay = context;
    struct trace_entry *entry = &replay->entry;
    while (!batch_is_full(batch)) {
        const int patience_ms = batch->count == 0 ? PATIENCE_MS : 0;
        if (!replay->holding) TRY(trace_next(replay->trace, patience_ms, entry, error));
        *finished = entry->step == TRACE_END;
        if (entry->step != TRACE_ITEM) break;
        replay->holding = replay->pace.speed != 0 && entry->item.fault == NULL &&
                          !pace_is_due(&replay->pace, entry->item.event.time_us, patience_ms);
        if (replay->holding) break;
        const struct batch_origin origin = {entry->line, trace_position_stamp(&replay->ahead, &entry->item)};
        if (!batch_add(batch, &entry->item, origin, (struct accrete_text){0})) return error_no_memory(error);
    }
    batch->progress = trace_progress(replay->trace);
    batch->may_end_cut = !replay->holding && trace_item_may_be_cut(replay->trace);
    return ACCRETE_OK;
}

static const char *advice(const struct replay *replay, enum accrete_status status, const char *cause)
{
    const bool stored = replay->options->store != NULL;
    if (status == ACCRETE_NO_CLOCK) return "--columns can name the column of times";
    if (status == ACCRETE_NO_UNIT) return "pass --unweighted, or a --resolution in that unit";
    if (status == ACCRETE_TOO_LATE)
        return stored ? "replay with --sort into a new store, or pass --skip-bad to drop late edges"
                      : "replay with --sort, or pass --skip-bad to drop late edges";
    /* With no good line before it, all may be written so, and skipping them would leave nothing. */
    if (replay->position.latest.count == 0 && strstr(cause, FIELD_NOT_A_TIME) != NULL)
        return "times must be ISO 8601, as in 2023-11-24 or 2023-11-24T21:41:54Z, or Unix numbers";
    /* Sorting finds a line that cannot be read before anything is applied. */
    return stored && !replay->options->sort
               ? "the store holds all before it; mend the line, or pass --skip-bad"
               : "mend the line, or pass --skip-bad";
}

static enum accrete_status refused(void *context, const struct batch *batch, size_t index,
                                   enum accrete_status status, const char *cause, struct buffer *rejects,
                                   struct accrete_error *error)
{
    (void)rejects; /* The trace itself still holds the line. */
    struct replay *replay = context;
    const char *name = options_trace_name(replay->options);
    const uint64_t line = batch->origins[index].place;
    if (!replay->options->skip_bad || status == ACCRETE_NO_CLOCK || status == ACCRETE_NO_UNIT)
        return error_set(error, status, "%s:%" PRIu64 ": %s (%s)", name, line, cause,
                         advice(replay, status, cause));

    if (replay->skipped == 0) error_format(&replay->first_skip, "%s:%" PRIu64 ": %s", name, line, cause);
    replay->position.skipped++;
    replay->skipped_line = line;
    note_skipped(++replay->skipped, name, line, cause,
                 status == ACCRETE_TOO_LATE ? " (--sort would keep it)" : "");
    return ACCRETE_OK;
}

static void consumed(void *context, const struct batch *batch, size_t first, size_t end)
{
    struct replay *replay = context;
    struct trace_position *position = &replay->position;
    const bool may_be_cut = end == batch->count && batch->may_end_cut;
    trace_position_advance(position, batch->origins + first, end - first - may_be_cut);
    if (!may_be_cut) return;
    position->hash_before_cut = position->latest.hash;
    trace_position_advance(position, batch->origins + end - 1, 1);
    position->cut = batch->origins[end - 1].place == replay->skipped_line ? CUT_SKIPPED : CUT_APPLIED;
}

static void write_position(void *context, struct buffer *out)
{
    const struct replay *replay = context;
    trace_position_write(&replay->position, out);
}

static uint64_t rejected(const void *context)
{
    const struct replay *replay = context;
    return replay->skipped;
}

static enum accrete_status publish(void *context, const struct pipeline_output *output,
                                   struct accrete_error *error)
{
    struct replay *replay = context;
    if (replay->options->quiet) return ACCRETE_OK;
    enum accrete_status status =
        accrete_commit_each_change(output->commit, change_printer_print, &replay->printer, error);
    if (status == ACCRETE_OK) status = output_flush(&replay->printer.pending, error);
    if (status == ACCRETE_OK)
        replay->printed_seq = output->seq;
    else if (replay->options->store != NULL)
        error_format(error,
                     "%s (the store is whole; `accrete export changes --after-seq %" PRIu64 "` has the rest)",
                     error->message, replay->printed_seq);
    return status;
}

/* Find where to go on in a store that may have been used. A refusal leaves it as it was. */
static enum accrete_status resume(struct replay *replay, const atomic_bool *stop, struct accrete_error *error)
{
    const struct options *options = replay->options;
    TRY(resume_trace(&replay->trace, &replay->position, options, stop, error));
    const struct accrete_store_state stored = accrete_store_state(replay->state.store);
    if (replay->position.latest.count > 0 && !atomic_load(stop))
        note("resuming %s after %" PRIu64 " records and change %" PRIu64, options->operand,
             replay->position.latest.count, stored.seq);
    replay->printed_seq = stored.seq;
    /* What a killed run did not print is not printed now: stdout cannot say how much of it arrived. */
    accrete_store_release(replay->state.store, stored.commit);
    return ACCRETE_OK;
}

/* A resumed run may rightly skip all that was left, so this goes by the whole trace. */
static enum accrete_status check_something_applied(const struct replay *replay, struct accrete_error *error)
{
    const uint64_t count = replay->position.latest.count;
    if (replay->entry.step != TRACE_END || count == 0) return ACCRETE_OK;
    if (replay->skipped == count)
        return error_set(error, ACCRETE_BAD_INPUT, "every line was skipped, starting with %s",
                         replay->first_skip.message);
    if (replay->position.skipped >= count && accrete_stats(replay->state.engine).events == 0)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "every line of %s has been skipped; mend it, and give a new --store",
                         options_trace_name(replay->options));
    return ACCRETE_OK;
}

static enum accrete_status run(struct replay *replay, struct accrete_error *error)
{
    const struct options *options = replay->options;
    /* First, so that a wrong path leaves no store behind. */
    TRY(open_resumable(options, &replay->trace, error));
    const atomic_bool *stop = stop_on_signals();
    TRY(change_printer_open(&replay->printer, NULL, error));
    TRY(live_open(&replay->live, &replay->state, options, error));
    struct accrete_store *store = replay->state.store;
    if (options->store != NULL) TRY(trace_position_read(store, options->store, &replay->position, error));
    TRY(state_load(&replay->state, options, error));
    if (options->store != NULL) TRY(resume(replay, stop, error));
    replay->ahead = replay->position;

    replay->progress = progress_start(replay->state.engine, !options->quiet);
    const struct pipeline pipeline = {.engine = replay->state.engine,
                                      .store = store,
                                      .may_drop = options->graph != NULL && store == NULL,
                                      .source = {replay, fill, refused, consumed, write_position, rejected},
                                      .sink = {.context = replay, .publish = publish},
                                      .commit_interval_ms = COMMIT_INTERVAL_MS,
                                      .hastens_end = true,
                                      .stop = stop,
                                      .max_memory_bytes = (uint64_t)options->max_memory_bytes,
                                      .report = progress_report,
                                      .report_context = &replay->progress,
                                      .meter = replay->live.meter};
    TRY(pipeline_run(&pipeline, error));
    return check_something_applied(replay, error);
}

/* Whoever asked for the page wants to look at the result, and a short trace is over before a browser has
 * opened. The graph's memory is given back, and a program that reads stdout sees its end. */
static void keep_serving(struct replay *replay)
{
    accrete_destroy(replay->state.engine);
    replay->state.engine = NULL;
    meter_set_state(replay->live.meter, METER_ENDED);
    note("still serving on %s; press Ctrl-C to stop", replay->live.listener.url);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0) {
        (void)dup2(nowhere, STDOUT_FILENO);
        (void)close(nowhere);
    }
    live_linger(&replay->live);
}

static void finish(struct replay *replay)
{
    live_close(&replay->live);
    state_close(&replay->state);
    change_printer_close(&replay->printer);
    if (replay->trace != NULL) trace_close(replay->trace);
}

enum accrete_status command_replay(const struct options *options, struct accrete_error *error)
{
    struct replay replay = {.options = options, .pace.speed = options->speed};
    const enum accrete_status status = run(&replay, error);
    if (status == ACCRETE_OK) {
        if (replay.entry.step != TRACE_END)
            note("stopped before the end of %s", options_trace_name(options));
        else if (trace_spared_cut_line(replay.trace))
            note("%s is still being written, and its last line has no line break yet; that line is left for "
                 "the next run",
                 options->operand);
        if (trace_mixes_graphs(replay.trace))
            note("%s names graphs, but all its events went into one. --graph NAME picks a graph, and "
                 "--columns graph=- mixes them without this note",
                 options_trace_name(options));
        progress_summary(&replay.progress, replay.state.engine, replay.skipped, "skipped");
        if (options->http != NULL && !options->kafka.exit_at_end && replay.entry.step == TRACE_END)
            keep_serving(&replay);
    }
    finish(&replay);
    return status;
}

enum accrete_status replay_graph(const struct options *options, const char *path, struct accrete **engine,
                                 struct accrete_error *error)
{
    struct options quietly = *options;
    quietly.operand = path;
    quietly.quiet = true;
    struct replay replay = {.options = &quietly};
    enum accrete_status status = run(&replay, error);
    progress_clear();
    if (status == ACCRETE_OK && replay.entry.step != TRACE_END)
        status =
            error_set(error, ACCRETE_FAILED, "stopped before the end of %s", options_trace_name(&quietly));
    if (status == ACCRETE_OK) {
        if (replay.skipped > 0)
            note("%s: %" PRIu64 " lines skipped", options_trace_name(&quietly), replay.skipped);
        *engine = replay.state.engine;
        replay.state.engine = NULL;
    }
    finish(&replay);
    return status;
}
