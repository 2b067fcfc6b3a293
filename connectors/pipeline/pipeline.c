/* The engine's thread: applies batches and decides when to commit. It starts and ends the other two. */
#include "pipeline/stages.h"

#include "pipeline/budget.h"
#include "pipeline/bulk.h"
#include "store/graphs.h"
#include "support/error.h"

#include <math.h>

enum { WAITING_BYTES_MAX = 4 << 20, REPORT_INTERVAL_US = 200 * 1000, CLOSING_INTERVAL_US = 25 * 1000 };

/* Each graph in a commit costs as much to write as dozens of events do. So on a backlog a shard's commit
 * waits until it has this many for each, or in a turn until that is over, though no longer than this, and
 * only while input comes. */
enum { EVENTS_A_GRAPH = 128, SPARSE_INTERVAL_US = 2000 * 1000 };

/* A shard with this many items before it works only in its turn. */
enum { FAR_BEHIND_ITEMS = 4 * BATCH_ITEMS };

enum { LARGE_EVENTS_MIN = 100000, LARGE_SHARE = 8 };

struct driver {
    struct stages *stages;
    const struct pipeline *pipeline;
    struct budget budget;
    struct buffer rejects;
    uint64_t uncommitted;   /* Items consumed since the last take. */
    int64_t oldest_read_us; /* When the first of them was read. */
    bool backlog;           /* More input is likely on its way. */
    int64_t applied_us, last_commit_us, next_report_us;
    uint64_t committed_events;
    double progress;
    double first_progress; /* And when it was reached: the mark from which the pace is measured. */
    int64_t first_progress_us;
    struct rota_place place;
    uint64_t events_before_turn;
    bool yields; /* Its turn is over, and ends once all that it applied is published. */
};

enum step { STEP_APPLY, STEP_COMMIT, STEP_REPORT, STEP_AWAIT_TURN, STEP_END_TURN, STEP_END };

static struct accrete_stats stats_of(const struct pipeline *pipeline)
{
    return pipeline->graphs != NULL ? graphs_stats(pipeline->graphs) : accrete_stats(pipeline->engine);
}

/* ---- Committing ---- */

/* Wait for the writer and hand it all that was consumed. If it has failed, its own result says why. */
static enum accrete_status commit(struct driver *driver, struct accrete_error *error)
{
    struct stages *stages = driver->stages;
    const uint64_t items = driver->uncommitted;
    driver->uncommitted = 0;
    stages_lock(stages);
    while (stages->writing && !stages->writer.done) stages_wait(stages, STAGE_ENGINE);
    const bool writer_failed = stages->writer.done;
    stages_unlock(stages);
    if (writer_failed) return ACCRETE_FAILED;

    const struct pipeline *pipeline = driver->pipeline;
    struct parcel *parcel = &stages->parcel;
    TRY(pipeline->graphs != NULL ? graphs_take(pipeline->graphs, error)
                                 : accrete_take(pipeline->engine, parcel->commit, error));
    parcel->seq = stats_of(pipeline).changes;
    parcel->items = items;
    parcel->position.length = 0;
    pipeline->source.position(pipeline->source.context, &parcel->position);
    if (parcel->position.failed) return error_no_memory(error);
    const struct buffer spare = parcel->rejects;
    parcel->rejects = driver->rejects;
    driver->rejects = spare;
    driver->rejects.length = 0;

    meter_note_taken(pipeline->meter, driver->oldest_read_us,
                     pipeline->source.rejected(pipeline->source.context));
    driver->last_commit_us = monotonic_us();
    driver->committed_events = stats_of(pipeline).events;
    stages_lock(stages);
    stages->writing = true;
    stages_announce(stages, STAGE_WRITER);
    return ACCRETE_OK;
}

/* Commit at once if too much is waiting: a single event can move a whole community. */
static enum accrete_status relieve(struct driver *driver, struct accrete_error *error)
{
    const struct pipeline *pipeline = driver->pipeline;
    const size_t waiting = pipeline->graphs != NULL ? graphs_waiting_bytes(pipeline->graphs)
                                                    : accrete_waiting_bytes(pipeline->engine);
    return waiting + driver->rejects.length > WAITING_BYTES_MAX ? commit(driver, error) : ACCRETE_OK;
}

/* ---- Applying ---- */

static void consume(struct driver *driver, const struct batch *batch, size_t first, size_t end)
{
    if (first == end) return;
    driver->pipeline->source.consumed(driver->pipeline->source.context, batch, first, end);
    if (driver->uncommitted == 0) driver->oldest_read_us = batch->read_us;
    driver->uncommitted += end - first;
}

static enum accrete_status refuse(struct driver *driver, const struct batch *batch, size_t index,
                                  enum accrete_status reason, const char *cause, struct accrete_error *error)
{
    const struct pipeline_source *source = &driver->pipeline->source;
    const size_t earlier_rejects = driver->rejects.length;
    const enum accrete_status status =
        source->refused(source->context, batch, index, reason, cause, &driver->rejects, error);
    if (status != ACCRETE_OK) {
        driver->rejects.length = earlier_rejects;
        return status;
    }
    if (driver->rejects.failed) return error_no_memory(error);
    consume(driver, batch, index, index + 1);
    return relieve(driver, error);
}

static enum accrete_status apply_some(const struct pipeline *pipeline, const struct batch *batch,
                                      size_t first, size_t end, size_t *applied, struct accrete_error *error)
{
    if (pipeline->graphs != NULL)
        return graphs_apply(pipeline->graphs, batch, first, end, WAITING_BYTES_MAX, applied, error);
    const enum accrete_status status = accrete_apply_some(pipeline->engine, batch->events + first,
                                                          end - first, WAITING_BYTES_MAX, applied, error);
    if (status != ACCRETE_BAD_INPUT || !pipeline->may_drop) return status;
    const struct accrete_event *refused = &batch->events[first + *applied];
    if (refused->op != ACCRETE_DROP_GRAPH || accrete_event_check(refused, error) != ACCRETE_OK) return status;
    ++*applied;
    return graph_drop(pipeline->engine, error);
}

/* Apply items first to end − 1, none of which is a fault. */
static enum accrete_status apply_events(struct driver *driver, const struct batch *batch, size_t first,
                                        size_t end, struct accrete_error *error)
{
    while (first < end) {
        struct accrete_error cause;
        size_t applied = 0;
        const enum accrete_status status = apply_some(driver->pipeline, batch, first, end, &applied, &cause);
        const bool refused = status == ACCRETE_BAD_INPUT || status == ACCRETE_TOO_LATE ||
                             status == ACCRETE_NO_CLOCK || status == ACCRETE_NO_UNIT;
        if (status != ACCRETE_OK && !refused) {
            driver->uncommitted = 0; /* The engine stopped half-way through an event. */
            return error_set(error, status, "%s", cause.message);
        }
        consume(driver, batch, first, first + applied);
        first += applied;
        if (refused) TRY(refuse(driver, batch, first++, status, cause.message, error));
        TRY(relieve(driver, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status apply_batch(struct driver *driver, const struct batch *batch,
                                       struct accrete_error *error)
{
    size_t first = 0;
    for (size_t faults = 0; faults < batch->fault_count; faults++) {
        size_t fault = first;
        while (batch->faults[fault].cause == NULL) fault++;
        TRY(apply_events(driver, batch, first, fault, error));
        TRY(refuse(driver, batch, fault, ACCRETE_BAD_INPUT, batch->faults[fault].cause, error));
        first = fault + 1;
    }
    return apply_events(driver, batch, first, batch->count, error);
}

static enum accrete_status apply_next_batch(struct driver *driver, struct accrete_error *error)
{
    struct stages *stages = driver->stages;
    const struct batch *batch = stages->batches[stages->emptied % QUEUED_BATCHES];
    TRY(budget_check(&driver->budget, error));
    if (driver->pipeline->graphs != NULL) TRY(graphs_prepare(driver->pipeline->graphs, batch, error));
    TRY(apply_batch(driver, batch, error));
    driver->backlog = batch_is_of_backlog(batch);
    driver->applied_us = monotonic_us();
    if (driver->progress < 0) {
        driver->first_progress = batch->progress;
        driver->first_progress_us = driver->applied_us;
    }
    driver->progress = batch->progress;
    stages_lock(stages);
    if (stages->filled - ++stages->emptied == REFILL_AT_BATCHES)
        stages_announce(stages, STAGE_READER);
    else
        stages_unlock(stages);
    return ACCRETE_OK;
}

/* ---- Taking turns ---- */

/* Called with the lock held, and a batch at hand. */
static bool needs_turn(const struct driver *driver, int64_t now_us)
{
    const struct stages *stages = driver->stages;
    const struct rota *rota = driver->pipeline->rota;
    if (rota == NULL || driver->place.has_turn) return false;
    if (driver->place.waits) return true;
    /* A burst need not queue behind the backlogs of others. */
    if (stages->kept_up_us != 0 && now_us - stages->kept_up_us < rota->turn_us) return false;
    /* Behind a batch with room left, records cannot be read yet: they may be in an open transaction. */
    const struct batch *newest = stages->batches[(stages->filled - 1) % QUEUED_BATCHES];
    uint64_t items = batch_is_full(newest) ? newest->unread : 0;
    for (uint64_t at = stages->emptied; at < stages->filled; at++)
        items += stages->batches[at % QUEUED_BATCHES]->count;
    return items >= FAR_BEHIND_ITEMS;
}

/* Batches that a stop finds waiting for a turn are not consumed, so the next owner reads them again. */
static enum step step_for_batch(const struct driver *driver, int64_t now_us)
{
    if (!needs_turn(driver, now_us)) return STEP_APPLY;
    return atomic_load(driver->pipeline->stop) ? STEP_END : STEP_AWAIT_TURN;
}

static void await_turn(struct driver *driver)
{
    const int64_t from_us = monotonic_us();
    rota_await(driver->pipeline->rota, &driver->place, driver->next_report_us);
    const int64_t now_us = monotonic_us();
    graphs_note_pause(driver->pipeline->graphs, now_us - from_us);
    if (!driver->place.has_turn) return;
    driver->last_commit_us = now_us;
    driver->events_before_turn = stats_of(driver->pipeline).events;
}

static void end_turn(struct driver *driver)
{
    driver->yields = false;
    if (rota_leave(driver->pipeline->rota, &driver->place))
        graphs_make_way(driver->pipeline->graphs,
                        stats_of(driver->pipeline).events - driver->events_before_turn);
}

/* ---- Choosing what to do next ---- */

/* Nothing overlaps the writing of the last commit. To keep that one small, each commit near the end of the
 * input takes two thirds of what is left. */
static int64_t commit_due_us(const struct driver *driver, bool has_batch, int64_t now_us)
{
    const struct graphs *graphs = driver->pipeline->graphs;
    double interval_us = 1000.0 * driver->pipeline->commit_interval_ms;
    if (driver->place.has_turn ||
        (graphs != NULL && driver->uncommitted < EVENTS_A_GRAPH * graphs_touched(graphs))) {
        const int64_t sparse_us = driver->last_commit_us + SPARSE_INTERVAL_US;
        const int64_t starved_us = driver->applied_us + (int64_t)interval_us;
        return has_batch || sparse_us < starved_us ? sparse_us : starved_us;
    }
    if (driver->pipeline->hastens_end && driver->progress > driver->first_progress && driver->progress > 0) {
        const double ahead_us = (double)(now_us - driver->first_progress_us) * (1 - driver->progress) /
                                (driver->progress - driver->first_progress);
        const double left_us = (double)(now_us - driver->last_commit_us) + ahead_us;
        interval_us = fmin(interval_us, fmax(left_us * 2 / 3, CLOSING_INTERVAL_US));
    }
    return driver->last_commit_us + (int64_t)interval_us;
}

/* A commit's rows take memory until they are written, so they are kept to a small part of the graph. */
static bool is_large(const struct driver *driver)
{
    const struct accrete_stats stats = stats_of(driver->pipeline);
    const uint64_t events = stats.events - driver->committed_events;
    return driver->pipeline->store != NULL && events > LARGE_EVENTS_MIN && events > stats.edges / LARGE_SHARE;
}

/* Called with the lock held. */
static enum step await_step(const struct driver *driver)
{
    struct stages *stages = driver->stages;
    for (;;) {
        const int64_t now_us = monotonic_us();
        const bool has_batch = stages->filled > stages->emptied;
        const bool can_commit = driver->uncommitted > 0 && !stages->writing;
        const int64_t commit_us = commit_due_us(driver, has_batch, now_us);
        const bool commit_is_due =
            (!has_batch && !driver->backlog) || now_us >= commit_us || is_large(driver) || driver->yields;
        const bool is_published = driver->uncommitted == 0 && !stages->writing;
        if (stages->writer.done || (stages->reader.done && !has_batch)) return STEP_END;
        if (can_commit && commit_is_due) return STEP_COMMIT;
        if (driver->place.has_turn && is_published && (driver->yields || !has_batch)) return STEP_END_TURN;
        if (now_us >= driver->next_report_us) return STEP_REPORT;
        if (has_batch && !driver->yields) return step_for_batch(driver, now_us);

        const bool commit_is_next = can_commit && commit_us < driver->next_report_us;
        (void)stages_wait_until(stages, STAGE_ENGINE, commit_is_next ? commit_us : driver->next_report_us);
    }
}

static void report(struct driver *driver)
{
    const struct pipeline *pipeline = driver->pipeline;
    const struct accrete_stats stats = stats_of(pipeline);
    meter_note_applied(pipeline->meter, &stats);
    if (pipeline->report != NULL) pipeline->report(pipeline->report_context, &stats, driver->progress);
    driver->next_report_us = monotonic_us() + REPORT_INTERVAL_US;
}

/* Only this thread can make the writer busy, so an idle one stays so meanwhile. */
static void rest(const struct driver *driver)
{
    if (driver->pipeline->graphs == NULL) return;
    stages_lock(driver->stages);
    const bool writing = driver->stages->writing;
    stages_unlock(driver->stages);
    if (!writing) graphs_rest(driver->pipeline->graphs);
}

static enum accrete_status take_steps(struct driver *driver, struct accrete_error *error)
{
    for (;;) {
        stages_lock(driver->stages);
        const enum step step = await_step(driver);
        stages_unlock(driver->stages);
        switch (step) {
        case STEP_APPLY:
            TRY(apply_next_batch(driver, error));
            driver->yields = driver->place.has_turn && rota_is_over(driver->pipeline->rota, &driver->place);
            break;
        case STEP_COMMIT:
            rest(driver);
            TRY(commit(driver, error));
            break;
        case STEP_REPORT:
            report(driver);
            rest(driver);
            break;
        case STEP_AWAIT_TURN:
            await_turn(driver);
            break;
        case STEP_END_TURN:
            end_turn(driver);
            break;
        case STEP_END:
            return ACCRETE_OK;
        }
    }
}

static enum accrete_status drive(struct stages *stages, struct accrete_error *error)
{
    struct driver driver = {.stages = stages,
                            .pipeline = stages->pipeline,
                            .next_report_us = monotonic_us() + REPORT_INTERVAL_US,
                            .progress = -1};
    enum accrete_status status = budget_open(&driver.budget, driver.pipeline->max_memory_bytes, error);
    meter_set_state(driver.pipeline->meter, METER_RUNNING);
    if (status == ACCRETE_OK) status = take_steps(&driver, error);
    if (driver.uncommitted > 0) {
        const enum accrete_status committed = commit(&driver, error);
        if (committed != ACCRETE_OK) status = committed;
    }
    (void)rota_leave(driver.pipeline->rota, &driver.place);
    buffer_free(&driver.rejects);
    budget_close(&driver.budget);
    return status;
}

/* ---- Starting and ending ---- */

static enum accrete_status start_thread(pthread_t *thread, void *(*function)(void *), struct stages *stages,
                                        struct accrete_error *error)
{
    const int code = pthread_create(thread, NULL, function, stages);
    return code == 0 ? ACCRETE_OK
                     : error_set(error, ACCRETE_FAILED, "cannot start a thread: %s", strerror(code));
}

static enum accrete_status result_of(const struct stage_result *stage, struct accrete_error *error)
{
    if (stage->status != ACCRETE_OK) *error = stage->error;
    return stage->status;
}

static enum accrete_status run_threads(struct stages *stages, struct accrete_error *error)
{
    pthread_t writer;
    pthread_t reader;
    if (stages->pipeline->meter != NULL) bulk_give_way(); /* There are requests to answer. */
    TRY(start_thread(&writer, writer_main, stages, error));
    enum accrete_status status = start_thread(&reader, reader_main, stages, error);
    const bool reading = status == ACCRETE_OK;
    if (reading) status = drive(stages, error);

    stages_lock(stages);
    stages->closing = true;
    stages_announce(stages, STAGE_WRITER);
    (void)pthread_cond_signal(&stages->news[STAGE_READER]);
    if (reading) (void)pthread_join(reader, NULL);
    (void)pthread_join(writer, NULL);

    /* The stage furthest downstream failed at the earliest point of the input. */
    TRY(result_of(&stages->writer, error));
    return status != ACCRETE_OK ? status : result_of(&stages->reader, error);
}

enum accrete_status pipeline_run(const struct pipeline *pipeline, struct accrete_error *error)
{
    struct stages stages = {
        .pipeline = pipeline, .parcel.commit = accrete_commit_create(), .lock = PTHREAD_MUTEX_INITIALIZER};
    bool allocated = stages.parcel.commit != NULL;
    for (size_t i = 0; allocated && i < QUEUED_BATCHES; i++) {
        stages.batches[i] = batch_create();
        allocated = stages.batches[i] != NULL;
    }
    pthread_condattr_t steady;
    (void)pthread_condattr_init(&steady);
    (void)pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    for (size_t i = 0; i < STAGE_COUNT; i++) (void)pthread_cond_init(&stages.news[i], &steady);
    (void)pthread_condattr_destroy(&steady);

    enum accrete_status status = ACCRETE_OK;
    if (allocated)
        status = run_threads(&stages, error);
    else
        status = error_no_memory(error);

    for (size_t i = 0; i < STAGE_COUNT; i++) (void)pthread_cond_destroy(&stages.news[i]);
    (void)pthread_mutex_destroy(&stages.lock);
    for (size_t i = 0; i < QUEUED_BATCHES; i++) batch_destroy(stages.batches[i]);
    accrete_commit_destroy(stages.parcel.commit);
    buffer_free(&stages.parcel.position);
    buffer_free(&stages.parcel.rejects);
    return status;
}
