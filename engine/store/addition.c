/* Writing a commit's runs and pages, and taking them into the ledger with their share of the merging. */
#include "store/addition.h"

#include "store/merge.h"

enum {
    /* A write takes each merge this many times as far as it has made its stack grow, so merges keep up. */
    PACE = 2,
    /* And by this fraction of the whole commit, for a stack that is growing less than it did. */
    COMMON_SHARE = 32,
    SLICE_BYTES_MIN = 1 << 15,
    SLICE_BYTES_MAX = 1 << 20,
    TRIM_BYTES_MIN = 1 << 18,
    /* A small graph's stacks share a few pages, which any merge makes LMDB write again. So in a shard, small
     * commits merge only once in so many, and then all stacks together. One slice is enough to keep up with
     * those. */
    SMALL_TURNS = 8,
    SMALL_BYTES_MAX = SLICE_BYTES_MIN / PACE / SMALL_TURNS,
};

/* Generous, because room costs nothing until it is used, and a write that outgrows it is done twice. */
size_t addition_room(size_t bytes)
{
    return (size_t)2 * (1 + PACE) * bytes;
}

size_t addition_bytes(const struct accrete_commit *commit)
{
    size_t bytes = commit->changes.length + commit->unlinked.length + commit->reseated.length;
    for (size_t table = 0; table < TABLE_COUNT; table++) bytes += commit->runs[table].length;
    return bytes;
}

/* Drop about `bytes` of released changes, if there are too many. */
static enum accrete_status trim_history(struct accrete_store *store, uint64_t bytes,
                                        struct accrete_error *error)
{
    if (store->draft.history_bytes <= store->history_bytes_max) return ACCRETE_OK;
    uint64_t last_seq = 0;
    TRY(store_read_seq(&store->disk, store->draft.released, &store->blob, &last_seq, error));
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

static enum accrete_status write_run(struct accrete_store *store, const struct accrete_commit *commit,
                                     size_t stack, struct run *run, struct accrete_error *error)
{
    struct run_writer writer;
    run_writer_begin(&writer, &store->disk, run);
    if (stack < TABLE_COUNT) {
        TRY(write_rows(&commit->runs[stack], &writer, error));
    } else if (stack < INDEX_NODE_MOVES) {
        index_commit(commit, stack, &store->sorters[0]);
        TRY(index_write(&store->sorters[0], &writer, error));
    } else {
        TRY(index_write(&store->sorters[stack - INDEX_NODE_MOVES], &writer, error));
    }
    return run_flush(&writer, error);
}

enum accrete_status addition_sweep(struct disk *disk, const struct ledger *ledger,
                                   struct accrete_error *error)
{
    TRY(disk_delete(disk, SHELF_RUNS, (struct key){(ledger->commit + 1) * STACK_COUNT, 0},
                    (struct key){FIRST_MERGED_RUN, 0}, error));
    return disk_delete(disk, SHELF_CHANGES, (struct key){ledger->pages + 1, 0}, (struct key){NO_KEY, 0},
                       error);
}

enum accrete_status addition_write(struct accrete_store *store, const struct accrete_commit *commit,
                                   struct addition *addition, struct accrete_error *error)
{
    struct disk *disk = &store->disk;
    const uint64_t number = store->draft.commit + 1;
    addition->history = (struct pages_added){.last = store->draft.pages};
    disk->splitting = true;
    index_begin_history(store->sorters);
    TRY(pages_write(disk, &addition->history, buffer_text(&commit->changes), store->sorters, &store->blob,
                    error));
    /* The history's indexes come first, to free their sorters. */
    for (size_t stack = STACK_COUNT; stack-- > 0;) {
        addition->runs[stack] = (struct run){
            .number = number * STACK_COUNT + stack, .commit = number, .page = addition->history.last};
        TRY(write_run(store, commit, stack, &addition->runs[stack], error));
    }
    disk->splitting = false;
    return ACCRETE_OK;
}

static enum accrete_status merge_some(struct accrete_store *store, const struct head *head, size_t stack,
                                      uint64_t owed, struct accrete_error *error)
{
    while (owed > 0 && merge_is_due(&store->draft, head, stack)) {
        const uint64_t bytes = owed < SLICE_BYTES_MAX ? owed : SLICE_BYTES_MAX;
        owed -= bytes;
        TRY(merge_advance(&store->disk, &store->draft, head, stack, bytes, error));
        if (!disk_is_due_to_split(&store->disk)) continue;
        TRY(ledger_write(&store->disk, &store->draft, &store->blob, error));
        TRY(disk_split(&store->disk, error));
    }
    return ACCRETE_OK;
}

enum accrete_status addition_admit(struct accrete_store *store, const struct head *before,
                                   const struct addition *addition, bool merging, struct accrete_error *error)
{
    struct ledger *ledger = &store->draft;
    const struct run *runs = addition->runs;
    uint64_t bytes = 0;
    for (size_t stack = 0; stack < STACK_COUNT; stack++) bytes += runs[stack].bytes;
    const uint64_t common = SLICE_BYTES_MIN + bytes / COMMON_SHARE;
    merging &= store->disk.graph == 0 || bytes > SMALL_BYTES_MAX ||
               (ledger->commit + store->disk.graph) % SMALL_TURNS == 0;
    for (size_t stack = 0; stack < STACK_COUNT && merging; stack++)
        TRY(merge_some(store, before, stack, PACE * runs[stack].bytes + common, error));

    ledger->commit++;
    ledger->pages = addition->history.last;
    ledger->history_bytes += addition->history.bytes;
    for (size_t stack = 0; stack < STACK_COUNT; stack++)
        if (runs[stack].entries > 0)
            TRY(stack_insert(&ledger->stacks[stack], ledger->stacks[stack].count, runs[stack], error));
    return trim_history(store, PACE * addition->history.bytes + TRIM_BYTES_MIN, error);
}

enum accrete_status addition_find(struct disk *disk, const struct ledger *ledger, const struct head *head,
                                  struct buffer *blob, struct addition *addition, uint64_t *after,
                                  struct accrete_error *error)
{
    *addition = (struct addition){.history.last = ledger->pages};
    for (size_t at = 0; at < STACK_COUNT; at++) {
        const struct stack *stack = &ledger->stacks[at];
        if (stack->count > 0 && stack->runs[stack->count - 1].commit == ledger->commit)
            addition->runs[at] = stack->runs[stack->count - 1];
    }
    uint64_t seq = 0;
    TRY(store_read_seq(disk, ledger->commit - 1, blob, &seq, error));
    *after = ledger->pages;
    if (seq == head->totals[TOTAL_SEQ]) return ACCRETE_OK;
    for (; *after > ledger->pages_dropped; --*after) {
        struct page_of_changes page;
        TRY(pages_read(disk, *after, blob, &page, error));
        if (page.last_seq <= seq) break;
        addition->history.bytes += blob->length;
    }
    return ACCRETE_OK;
}
