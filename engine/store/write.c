/* Writing commits, each with its share of the merging.
 *
 * A commit's runs and pages count only once the ledger names them, and that is the last thing written. So a
 * large one can be spread over several transactions, and is still all or nothing. */
#include "store/merge.h"
#include "store/pages.h"
#include "store/store.h"

enum {
    /* A write takes each merge this many times as far as it has made its stack grow, so merges keep up. */
    PACE = 2,
    /* And by this fraction of the whole commit, for a stack that is growing less than it did. */
    COMMON_SHARE = 32,
    SLICE_BYTES_MIN = 1 << 15,
    SLICE_BYTES_MAX = 1 << 20,
    TAIL_EVENTS_MIN = 10000,
    TIDY_BYTES = 1 << 18,
    TRIM_BYTES_MIN = 1 << 18,
};

struct writing {
    struct accrete_store *store;
    const struct accrete_commit *commit; /* NULL for a tidy. */
    struct accrete_text rejects;
};

static bool has_work(const struct accrete_store *store)
{
    for (size_t stack = 0; stack < STACK_COUNT; stack++)
        if (merge_is_due(&store->ledger, &store->last.head, stack)) return true;
    return false;
}

static enum accrete_status delete_up_to(struct disk *disk, enum shelf shelf, uint64_t end,
                                        struct accrete_error *error)
{
    return disk_delete(disk, shelf, (struct key){0, 0}, (struct key){end, 0}, error);
}

/* Drop about `bytes` of released changes, if there are too many. */
static enum accrete_status trim_history(struct accrete_store *store, uint64_t bytes,
                                        struct accrete_error *error)
{
    if (store->draft.history_bytes <= store->history_bytes_max) return ACCRETE_OK;
    uint64_t last_seq = 0;
    TRY(store_read_seq(&store->disk, store->released, &store->blob, &last_seq, error));
    return pages_trim(&store->disk, &store->draft, last_seq, bytes, store->history_bytes_max, &store->blob,
                      error);
}

static enum accrete_status write_rows(const struct buffer *rows, struct run_writer *writer,
                                      struct accrete_error *error)
{
    for (struct cursor in = cursor_over(buffer_text(rows)); cursor_has_more(&in);) {
        const uint64_t slot = cursor_number(&in);
        const struct accrete_text value = cursor_text(&in);
        TRY(run_add(writer, slot, value.length > 0 ? value : DELETED, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status write_run(const struct writing *writing, size_t stack, struct run *run,
                                     struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    struct run_writer writer;
    run_writer_begin(&writer, &store->disk, run);
    if (stack < TABLE_COUNT) {
        TRY(write_rows(&writing->commit->runs[stack], &writer, error));
    } else if (stack < INDEX_NODE_MOVES) {
        index_commit(writing->commit, stack, &store->sorters[0]);
        TRY(index_write(&store->sorters[0], &writer, error));
    } else {
        TRY(index_write(&store->sorters[stack - INDEX_NODE_MOVES], &writer, error));
    }
    return run_flush(&writer, error);
}

/* What a commit adds, until the ledger takes it in. */
struct addition {
    struct run runs[STACK_COUNT];
    struct pages_added history;
};

static enum accrete_status write_addition(const struct writing *writing, struct addition *addition,
                                          struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    struct disk *disk = &store->disk;
    const uint64_t commit = store->draft.commit + 1;
    addition->history = (struct pages_added){.last = store->draft.pages};
    /* An earlier try may have left some. */
    TRY(disk_delete(disk, SHELF_RUNS, (struct key){commit * STACK_COUNT, 0},
                    (struct key){FIRST_MERGED_RUN, 0}, error));
    TRY(disk_delete(disk, SHELF_CHANGES, (struct key){store->draft.pages + 1, 0}, (struct key){NO_KEY, 0},
                    error));
    disk->splitting = true;
    index_begin_history(store->sorters);
    TRY(pages_write(disk, &addition->history, buffer_text(&writing->commit->changes), store->sorters,
                    &store->blob, error));
    /* The history's indexes come first, to free their sorters. */
    for (size_t stack = STACK_COUNT; stack-- > 0;) {
        addition->runs[stack] = (struct run){
            .number = commit * STACK_COUNT + stack, .commit = commit, .page = addition->history.last};
        TRY(write_run(writing, stack, &addition->runs[stack], error));
    }
    disk->splitting = false;
    return ACCRETE_OK;
}

static enum accrete_status merge_some(struct accrete_store *store, size_t stack, uint64_t owed,
                                      struct accrete_error *error)
{
    while (owed > 0 && merge_is_due(&store->draft, &store->last.head, stack)) {
        const uint64_t bytes = owed < SLICE_BYTES_MAX ? owed : SLICE_BYTES_MAX;
        owed -= bytes;
        TRY(merge_advance(&store->disk, &store->draft, &store->last.head, stack, bytes, error));
        if (!disk_is_due_to_split(&store->disk)) continue;
        TRY(ledger_write(&store->disk, &store->draft, &store->blob, error));
        TRY(disk_split(&store->disk, error));
    }
    return ACCRETE_OK;
}

static uint64_t events_in(const struct accrete_store *store, const struct accrete_commit *commit)
{
    return commit->head.totals[TOTAL_EVENTS] - store->last.head.totals[TOTAL_EVENTS];
}

/* Commits that shrink fast mean that the input is ending or pausing. Nothing overlaps the writing of the last
 * ones, so they leave the merging to the lull, or to the next run. */
static bool is_tailing_off(const struct accrete_store *store, const struct accrete_commit *commit)
{
    for (size_t i = 0; i < RECENT_COMMITS; i++)
        if (store->recent_events[i] > TAIL_EVENTS_MIN &&
            events_in(store, commit) < store->recent_events[i] / 2)
            return true;
    return false;
}

static enum accrete_status put_commit(const struct writing *writing, struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    struct ledger *ledger = &store->draft;
    struct addition addition;
    TRY(write_addition(writing, &addition, error));
    uint64_t common = SLICE_BYTES_MIN;
    for (size_t stack = 0; stack < STACK_COUNT; stack++) common += addition.runs[stack].bytes / COMMON_SHARE;
    for (size_t stack = 0; stack < STACK_COUNT && !is_tailing_off(store, writing->commit); stack++)
        TRY(merge_some(store, stack, PACE * addition.runs[stack].bytes + common, error));

    ledger->commit++;
    ledger->pages = addition.history.last;
    ledger->history_bytes += addition.history.bytes;
    for (size_t stack = 0; stack < STACK_COUNT; stack++)
        if (addition.runs[stack].entries > 0)
            TRY(stack_insert(&ledger->stacks[stack], ledger->stacks[stack].count, addition.runs[stack],
                             error));
    TRY(trim_history(store, PACE * addition.history.bytes + TRIM_BYTES_MIN, error));
    TRY(disk_put_blob(&store->disk, SHELF_REJECTS, ledger->commit, writing->rejects, error));
    return disk_put_blob(&store->disk, SHELF_HEADS, ledger->commit, buffer_text(&store->scratch), error);
}

/* One stack at a time, so that a step stays short. */
static enum accrete_status tidy(struct accrete_store *store, struct accrete_error *error)
{
    for (size_t stack = 0; stack < STACK_COUNT; stack++)
        if (merge_is_due(&store->draft, &store->last.head, stack))
            return merge_advance(&store->disk, &store->draft, &store->last.head, stack, TIDY_BYTES, error);
    return ACCRETE_OK;
}

static enum accrete_status transact(void *context, struct accrete_error *error)
{
    const struct writing *writing = context;
    struct accrete_store *store = writing->store;
    TRY(store_read_draft(store, error));
    store->draft.released = store->released;
    TRY(writing->commit != NULL ? put_commit(writing, error) : tidy(store, error));
    TRY(delete_up_to(&store->disk, SHELF_REJECTS, store->released + 1, error));
    TRY(delete_up_to(&store->disk, SHELF_HEADS, store->released, error));
    return ledger_write(&store->disk, &store->draft, &store->blob, error);
}

static enum accrete_status write_durably(struct writing *writing, size_t bytes, struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    TRY(store_explain(store->directory, disk_write(&store->disk, bytes, transact, writing, error), error));
    const struct ledger spare = store->ledger;
    store->ledger = store->draft;
    store->draft = spare;
    return ACCRETE_OK;
}

/* Generous, because room costs nothing until it is used, and a write that outgrows it is done twice. */
static size_t room_for(const struct accrete_commit *commit)
{
    size_t bytes = commit->changes.length + commit->unlinked.length + commit->reseated.length;
    for (size_t table = 0; table < TABLE_COUNT; table++) bytes += commit->runs[table].length;
    return (size_t)2 * (1 + PACE) * bytes;
}

enum accrete_status accrete_store_write(struct accrete_store *store, const struct accrete_commit *commit,
                                        struct accrete_text position, struct accrete_text rejects,
                                        struct accrete_error *error)
{
    if (!commit->has_rows)
        return store_explain(store->directory,
                             error_set(error, ACCRETE_FAILED, "the commit's engine was not loaded from it"),
                             error);
    buffer_clear(&store->scratch);
    head_write(&commit->head, &store->scratch);
    buffer_put_text(&store->scratch, position);
    if (store->scratch.failed) return error_no_memory(error);

    TRY(write_durably(&(struct writing){store, commit, rejects}, room_for(commit) + 2 * rejects.length,
                      error));
    store->recent_events[store->ledger.commit % RECENT_COMMITS] = events_in(store, commit);
    const struct buffer spare = store->last.bytes;
    store->last.bytes = store->scratch;
    store->scratch = spare;
    heading_parse(&store->last);
    return ACCRETE_OK;
}

void accrete_store_release(struct accrete_store *store, uint64_t commit)
{
    const uint64_t written = store->ledger.commit;
    if (commit > store->released) store->released = commit < written ? commit : written;
}

void accrete_store_keep_history(struct accrete_store *store, uint64_t bytes)
{
    store->history_bytes_max = bytes;
}

enum accrete_status accrete_store_tidy(struct accrete_store *store, bool *more, struct accrete_error *error)
{
    *more = has_work(store);
    if (store->released == store->ledger.released && !*more) return ACCRETE_OK;
    const enum accrete_status status =
        write_durably(&(struct writing){.store = store}, *more ? 2 * (size_t)TIDY_BYTES : 0, error);
    *more = status == ACCRETE_OK && has_work(store);
    return status;
}
