/* Putting entries and snapshots into a store, and taking a commit back out. */
#include "store/replica_steps.h"

/* Small values take more in LMDB than in an entry. */
enum { SNAPSHOT_ROOM = 4 };

struct taking {
    struct accrete_store *store;
    struct accrete_text frames;
    bool first, last; /* Of a snapshot. */
};

static enum accrete_status misfit(struct accrete_error *error)
{
    return error_set(error, ACCRETE_FAILED, "the changelog holds a record that does not fit it");
}

static enum accrete_status take_commit(struct accrete_store *store, struct cursor *in,
                                       struct accrete_error *error)
{
    const uint32_t graph = store->disk.graph;
    if (graph == 0) TRY(roster_release(store, NO_KEY, error));
    TRY(store_enter(store, graph, error));
    const uint64_t commit = cursor_number(in);
    struct addition addition = {.history.last = cursor_number(in)};
    addition.history.bytes = cursor_number(in);
    const uint64_t stacks = cursor_number(in);
    bool fits = commit == store->draft.commit + 1 && addition.history.last >= store->draft.pages;
    for (size_t at = 0; at < STACK_COUNT; at++) {
        if ((stacks >> at & 1) == 0) continue;
        addition.runs[at] = run_decode(in);
        fits &= addition.runs[at].number == commit * STACK_COUNT + at && addition.runs[at].inputs == 0;
    }
    if (in->failed || !fits) return misfit(error);
    if (!store->disk.is_shard) TRY(addition_sweep(&store->disk, &store->draft, error));
    TRY(addition_admit(store, &store->entered.head, &addition, true, error));
    return store_write_draft(store, error);
}

static enum accrete_status take_value(struct disk *disk, enum shelf shelf, struct cursor *in,
                                      struct accrete_error *error)
{
    struct key key = {.number = cursor_number(in)};
    key.part = cursor_number(in);
    const struct accrete_text value = cursor_text(in);
    /* Only a shard has other graphs than 0, and there that one has no rows. */
    const bool belongs = disk->graph != 0 ? disk->is_shard : !disk->is_shard || shelf != SHELF_RUNS;
    if (in->failed || !belongs || value.length > STORED_BYTES_MAX - CHECKSUM_BYTES) return misfit(error);
    return disk_put(disk, shelf, key, value, error);
}

static enum accrete_status take_steps(struct accrete_store *store, struct accrete_text steps,
                                      struct accrete_error *error)
{
    struct disk *disk = &store->disk;
    struct cursor in = cursor_over(steps);
    while (cursor_has_more(&in)) {
        const uint64_t step = cursor_number(&in);
        if (step == STEP_GRAPH)
            disk->graph = (uint32_t)cursor_number(&in);
        else if (step == STEP_COMMIT)
            TRY(take_commit(store, &in, error));
        else
            TRY(step < SHELF_COUNT ? take_value(disk, (enum shelf)step, &in, error) : misfit(error));
    }
    disk->graph = 0;
    return in.failed ? misfit(error) : ACCRETE_OK;
}

static enum accrete_status take_frames(const struct taking *taking, struct accrete_error *error)
{
    struct cursor in = cursor_over(taking->frames);
    while (cursor_has_more(&in)) TRY(take_steps(taking->store, frame_open(&in), error));
    return in.failed ? error_set(error, ACCRETE_FAILED, "the changelog holds a damaged record") : ACCRETE_OK;
}

static enum accrete_status take_entries(void *context, struct accrete_error *error)
{
    const struct taking *taking = context;
    TRY(take_frames(taking, error));
    TRY(roster_release(taking->store, NO_KEY, error));
    TRY(store_enter(taking->store, 0, error));
    return store_write_draft(taking->store, error);
}

enum accrete_status replica_apply(struct accrete_store *store, struct accrete_text entries,
                                  struct accrete_error *error)
{
    return store_rework(store, addition_room(entries.length), take_entries,
                        &(struct taking){.store = store, .frames = entries}, error);
}

static enum accrete_status take_slices(void *context, struct accrete_error *error)
{
    const struct taking *taking = context;
    struct disk *disk = &taking->store->disk;
    if (!taking->first && !taking->store->half_restored) return misfit(error);
    if (taking->first) {
        TRY(disk_clear(disk, error));
        TRY(disk_put(disk, SHELF_LEDGER, LEDGER_ABSENT, text_of("restoring"), error));
    }
    TRY(take_frames(taking, error));
    if (!taking->last) return ACCRETE_OK;
    /* The root's ledger ends a snapshot, so without it slices are missing. */
    struct found ledger;
    TRY(disk_seek(disk, SHELF_LEDGER, (struct key){0, 0}, &ledger, error));
    const bool clearing = taking->first && taking->frames.length == 0;
    if (!clearing && (!ledger.exists || ledger.key.number != 0)) return misfit(error);
    return disk_delete(disk, SHELF_LEDGER, LEDGER_ABSENT, (struct key){NO_KEY, 0}, error);
}

enum accrete_status replica_restore(struct accrete_store *store, struct accrete_text slices, bool first,
                                    bool last, struct accrete_error *error)
{
    return store_rework(store, SNAPSHOT_ROOM * slices.length, take_slices,
                        &(struct taking){store, slices, first, last}, error);
}

enum accrete_status replica_abandon(struct accrete_store *store, struct accrete_error *error)
{
    return store->half_restored ? replica_restore(store, text_of(""), true, true, error) : ACCRETE_OK;
}

/* ---- Rewinding ---- */

static enum accrete_status delete_number(struct disk *disk, enum shelf shelf, uint64_t number,
                                         struct accrete_error *error)
{
    return disk_delete(disk, shelf, (struct key){number, 0}, (struct key){number, NO_KEY}, error);
}

static enum accrete_status undo(struct accrete_store *store, uint32_t graph, struct accrete_error *error)
{
    struct disk *disk = &store->disk;
    struct ledger *ledger = &store->draft;
    struct addition addition;
    uint64_t after = 0;
    TRY(store_enter(store, graph, error));
    TRY(addition_find(disk, ledger, &store->entered.head, &store->blob, &addition, &after, error));
    TRY(delete_number(disk, SHELF_HEADS, ledger->commit, error));
    TRY(delete_number(disk, SHELF_REJECTS, ledger->commit, error));
    for (size_t at = 0; at < STACK_COUNT; at++) ledger->stacks[at].count -= addition.runs[at].entries > 0;
    ledger->pages = after;
    ledger->history_bytes -= addition.history.bytes;
    ledger->commit--;
    ledger->released = graph == 0 ? store->released : ledger->commit;
    TRY(addition_sweep(disk, ledger, error));
    return ledger->commit > 0 ? store_write_draft(store, error) : delete_number(disk, SHELF_LEDGER, 0, error);
}

static enum accrete_status undo_graph(void *context, struct roster_line line, struct accrete_error *error)
{
    struct accrete_store *store = context;
    TRY(undo(store, line.graph, error));
    if (!line.is_new) return ACCRETE_OK;
    const struct key key = catalog_key(line.name, line.graph);
    store->disk.graph = CATALOG_GRAPH;
    return disk_delete(&store->disk, SHELF_NAMES, key, (struct key){key.number, key.part + 1}, error);
}

static enum accrete_status undo_all(void *context, struct accrete_error *error)
{
    struct accrete_store *store = context;
    TRY(roster_each(&store->disk, store->ledger.commit, undo_graph, store, error));
    store->disk.graph = CATALOG_GRAPH;
    TRY(delete_number(&store->disk, SHELF_ROSTERS, store->ledger.commit, error));
    return undo(store, 0, error);
}

enum accrete_status replica_rewind(struct accrete_store *store, struct accrete_error *error)
{
    return store->released < store->ledger.commit ? store_rework(store, 0, undo_all, store, error)
                                                  : ACCRETE_OK;
}
