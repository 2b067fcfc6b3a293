/* Writing commits, each with its share of the merging.
 *
 * A commit's runs and pages count only once the ledger names them, and that is the last thing written. So a
 * large one can be spread over several transactions, and is still all or nothing. */
#include "store/addition.h"
#include "store/catalog.h"
#include "store/merge.h"

enum { TAIL_EVENTS_MIN = 10000, TIDY_BYTES = 1 << 18 };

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
    struct addition addition;
    TRY(addition_sweep(&store->disk, &store->draft, error));
    TRY(addition_write(store, writing->commit, &addition, error));
    TRY(addition_admit(store, &store->last.head, &addition, !is_tailing_off(store, writing->commit), error));
    TRY(disk_put_blob(&store->disk, SHELF_REJECTS, store->draft.commit, writing->rejects, error));
    return disk_put_blob(&store->disk, SHELF_HEADS, store->draft.commit, buffer_text(&store->scratch), error);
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
    TRY(roster_release(store, store->released, error));
    TRY(store_read_draft(store, error));
    store->draft.released = store->released;
    TRY(writing->commit != NULL ? put_commit(writing, error) : tidy(store, error));
    return store_write_draft(store, error);
}

static enum accrete_status write_durably(struct writing *writing, size_t bytes, struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    TRY(store_explain(store->directory, disk_write(&store->disk, bytes, transact, writing, error), error));
    store_adopt_draft(store);
    return ACCRETE_OK;
}

enum accrete_status accrete_store_write(struct accrete_store *store, const struct accrete_commit *commit,
                                        struct accrete_text position, struct accrete_text rejects,
                                        struct accrete_error *error)
{
    if (!commit->has_rows || store->disk.is_shard)
        return store_explain(store->directory,
                             error_set(error, ACCRETE_FAILED, "the commit's engine was not loaded from it"),
                             error);
    buffer_clear(&store->scratch);
    head_write(&commit->head, &store->scratch);
    buffer_put_text(&store->scratch, position);
    if (store->scratch.failed) return error_no_memory(error);

    TRY(write_durably(&(struct writing){store, commit, rejects},
                      addition_room(addition_bytes(commit)) + 2 * rejects.length, error));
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
    store->disk.mapping->released = store->released;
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
