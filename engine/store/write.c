/* Writing commits, and folding the journal into the tables a little at a time. */
#include "store/store.h"
#include "support/error.h"

enum {
    /* A fold begins when the journal outweighs the tables, so each byte is rewritten a bounded number of
     * times, or when it has so many entries that reading through them would be slow. */
    FOLD_BYTES_MIN = 1 << 18,
    FOLD_COMMITS = 512,
    /* A write folds this many times its own size, so folding always catches up. */
    FOLD_PACE = 2,
    DELETES_PER_STEP = 1024,
};

struct writing {
    struct accrete_store *store;
    struct progress progress;
    const struct accrete_commit *commit; /* NULL for a tidy. */
    struct accrete_text rejects;
    uint64_t row_bytes;
};

static bool is_folding(const struct progress *progress)
{
    return progress->fold.last > progress->ledger.folded;
}

static bool is_fold_due(const struct ledger *ledger)
{
    return ledger->released > ledger->folded &&
           (ledger->released - ledger->folded >= FOLD_COMMITS ||
            (ledger->journal_bytes > FOLD_BYTES_MIN && ledger->journal_bytes > ledger->table_bytes));
}

static bool has_work(const struct progress *progress)
{
    return progress->littered || is_folding(progress) || is_fold_due(&progress->ledger);
}

static enum accrete_status delete_up_to(struct disk *disk, enum shelf shelf, uint64_t end, size_t *budget,
                                        struct accrete_error *error)
{
    return disk_delete(disk, shelf, (struct key){0, 0}, (struct key){end, 0}, budget, error);
}

/* One step of tidying. Adds the bytes of journal that it dealt with to *done. */
static enum accrete_status step(struct accrete_store *store, struct progress *progress, uint64_t *done,
                                struct accrete_error *error)
{
    struct ledger *ledger = &progress->ledger;
    if (progress->littered) {
        size_t budget = DELETES_PER_STEP;
        TRY(delete_up_to(&store->disk, SHELF_JOURNAL, ledger->folded + 1, &budget, error));
        TRY(delete_up_to(&store->disk, SHELF_HEADS, ledger->folded, &budget, error));
        progress->littered = budget == 0;
        *done += (DELETES_PER_STEP - budget) * (uint64_t)VALUE_BYTES / 8;
        return ACCRETE_OK;
    }
    if (!is_folding(progress)) {
        progress->fold = (struct merge){.first = ledger->folded + 1, .last = ledger->released};
        progress->fold_bytes = 0;
    }
    uint64_t bytes = 0;
    TRY(tables_fold(&store->disk, &store->slice, &progress->fold, &bytes, &ledger->table_bytes, error));
    progress->fold_bytes += bytes;
    *done += bytes;
    if (progress->fold.table == TABLE_COUNT) {
        ledger->folded = progress->fold.last;
        ledger->journal_bytes -= progress->fold_bytes;
        progress->littered = true;
    }
    return ACCRETE_OK;
}

static enum accrete_status released_seq(struct accrete_store *store, uint64_t *seq,
                                        struct accrete_error *error)
{
    uint64_t commit = store->released;
    TRY(disk_get_blob(&store->disk, SHELF_HEADS, &commit, &store->blob, error));
    struct cursor in = cursor_over(buffer_text(&store->blob));
    struct head head;
    head_read(&in, &head);
    if (in.failed || commit != store->released)
        return error_set(error, ACCRETE_CORRUPT, "a commit is missing");
    *seq = head.totals[TOTAL_SEQ];
    return ACCRETE_OK;
}

/* Drop the changes of the oldest released commits while there are too many, up to about `bytes` of them. */
static enum accrete_status trim_history(struct accrete_store *store, struct ledger *ledger, uint64_t bytes,
                                        struct accrete_error *error)
{
    if (ledger->history_bytes <= store->history_bytes_max || ledger->released == 0) return ACCRETE_OK;
    uint64_t last_seq = 0;
    TRY(released_seq(store, &last_seq, error));
    for (uint64_t done = 0; done <= bytes && ledger->history_bytes > store->history_bytes_max;) {
        uint64_t seq = 0;
        TRY(disk_get_blob(&store->disk, SHELF_CHANGES, &seq, &store->blob, error));
        if (seq == 0 || seq > last_seq) break;
        size_t budget = SIZE_MAX;
        TRY(delete_up_to(&store->disk, SHELF_CHANGES, seq + 1, &budget, error));
        ledger->dropped = seq;
        ledger->history_bytes -= store->blob.length;
        done += store->blob.length;
    }
    return ACCRETE_OK;
}

static enum accrete_status put_commit(struct writing *writing, struct accrete_error *error)
{
    struct disk *disk = &writing->store->disk;
    const struct accrete_commit *commit = writing->commit;
    const uint64_t number = ++writing->progress.ledger.commit;
    writing->progress.ledger.journal_bytes += writing->row_bytes;
    writing->progress.ledger.history_bytes += commit->changes.length;
    for (enum table table = 0; table < TABLE_COUNT; table++)
        TRY(tables_write_run(disk, number, table, buffer_text(&commit->runs[table]), error));
    TRY(disk_put_blob(disk, SHELF_CHANGES, commit->head.totals[TOTAL_SEQ], buffer_text(&commit->changes),
                      error));
    TRY(disk_put_blob(disk, SHELF_REJECTS, number, writing->rejects, error));
    return disk_put_blob(disk, SHELF_HEADS, number, buffer_text(&writing->store->scratch), error);
}

static enum accrete_status put_ledger(struct disk *disk, const struct ledger *ledger,
                                      struct accrete_error *error)
{
    const uint64_t numbers[] = {ledger->commit,       ledger->released,    ledger->folded,
                                ledger->dropped,      ledger->table_bytes, ledger->journal_bytes,
                                ledger->history_bytes};
    char bytes[sizeof numbers / sizeof *numbers * VARINT_MAX];
    char *end = bytes;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) end = varint_write(end, numbers[i]);
    return disk_put_blob(disk, SHELF_LEDGER, 0, (struct accrete_text){bytes, (size_t)(end - bytes)}, error);
}

static enum accrete_status transact(void *context, struct accrete_error *error)
{
    struct writing *writing = context;
    struct accrete_store *store = writing->store;
    struct progress *progress = &writing->progress;
    *progress = store->progress;
    progress->ledger.released = store->released;
    size_t budget = SIZE_MAX;
    TRY(delete_up_to(&store->disk, SHELF_REJECTS, store->released + 1, &budget, error));
    const uint64_t share =
        writing->commit != NULL ? FOLD_PACE * writing->row_bytes : 4 * (uint64_t)FOLD_BYTES_MIN;
    for (uint64_t done = 0; done <= share && has_work(progress);) TRY(step(store, progress, &done, error));
    if (writing->commit != NULL) {
        TRY(put_commit(writing, error));
        TRY(trim_history(store, &progress->ledger,
                         FOLD_PACE * writing->commit->changes.length + FOLD_BYTES_MIN, error));
    }
    return put_ledger(&store->disk, &progress->ledger, error);
}

static enum accrete_status write_durably(struct writing *writing, size_t bytes, struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    const enum accrete_status status = disk_write(&store->disk, bytes, transact, writing, error);
    if (status == ACCRETE_OK) store->progress = writing->progress;
    return store_explain(store->directory, status, error);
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

    struct writing writing = {.store = store, .commit = commit, .rejects = rejects};
    for (size_t table = 0; table < TABLE_COUNT; table++) writing.row_bytes += commit->runs[table].length;
    TRY(write_durably(&writing,
                      (2 + FOLD_PACE) * writing.row_bytes + 2 * (commit->changes.length + rejects.length),
                      error));
    const struct buffer spare = store->head_bytes;
    store->head_bytes = store->scratch;
    store->scratch = spare;
    store_parse_head(store);
    return ACCRETE_OK;
}

void accrete_store_release(struct accrete_store *store, uint64_t commit)
{
    const uint64_t written = store->progress.ledger.commit;
    if (commit > store->released) store->released = commit < written ? commit : written;
}

void accrete_store_keep_history(struct accrete_store *store, uint64_t bytes)
{
    store->history_bytes_max = bytes;
}

enum accrete_status accrete_store_tidy(struct accrete_store *store, bool *more, struct accrete_error *error)
{
    *more = false;
    if (store->released == store->progress.ledger.released && !has_work(&store->progress)) return ACCRETE_OK;
    TRY(write_durably(&(struct writing){.store = store},
                      has_work(&store->progress) ? 8 * (size_t)FOLD_BYTES_MIN : 0, error));
    *more = has_work(&store->progress);
    return ACCRETE_OK;
}
