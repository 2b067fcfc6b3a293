/* Reading entries and snapshots out of a store. */
#include "store/replica_steps.h"

#include <stdlib.h>

struct range {
    enum shelf shelf;
    struct key first, end;
};

static struct range numbers(enum shelf shelf, uint64_t first, uint64_t last)
{
    return (struct range){shelf, {first, 0}, {last, NO_KEY}};
}

static void put_turn(struct buffer *out, uint32_t graph)
{
    buffer_put_number(out, STEP_GRAPH);
    buffer_put_number(out, graph);
}

static void put_value(struct buffer *out, enum shelf shelf, struct key key, struct accrete_text value)
{
    buffer_put_number(out, shelf);
    buffer_put_number(out, key.number);
    buffer_put_number(out, key.part);
    buffer_put_text(out, value);
}

static bool is_before(struct key a, struct key b)
{
    return a.number != b.number ? a.number < b.number : a.part < b.part;
}

/* Use the range up, or stop once `out` is `limit` long. */
static enum accrete_status copy_some(struct disk *disk, struct range *range, struct buffer *out, size_t limit,
                                     struct accrete_error *error)
{
    while (is_before(range->first, range->end) && out->length < limit && !out->failed) {
        struct found found;
        TRY(disk_seek(disk, range->shelf, range->first, &found, error));
        range->first = range->end;
        if (!found.exists || !is_before(found.key, range->end)) break;
        put_value(out, range->shelf, found.key, found.value);
        range->first = (struct key){found.key.number, found.key.part + 1};
    }
    return out->failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status copy(struct disk *disk, struct range range, struct buffer *out,
                                struct accrete_error *error)
{
    return copy_some(disk, &range, out, SIZE_MAX, error);
}

/* ---- Entries ---- */

struct giving {
    struct accrete_store *store;
    struct buffer *out, *before;
};

static enum accrete_status give_addition(const struct giving *giving, uint32_t graph,
                                         struct accrete_error *error)
{
    struct accrete_store *store = giving->store;
    struct disk *disk = &store->disk;
    struct buffer *out = giving->out;
    struct addition addition;
    uint64_t after = 0;
    TRY(store_enter(store, graph, error));
    TRY(addition_find(disk, &store->draft, &store->entered.head, &store->blob, &addition, &after, error));
    const uint64_t commit = store->draft.commit;
    uint64_t stacks = 0;
    for (size_t at = 0; at < STACK_COUNT; at++) stacks |= (uint64_t)(addition.runs[at].entries > 0) << at;

    put_turn(out, graph);
    const uint64_t fields[] = {STEP_COMMIT, commit, addition.history.last, addition.history.bytes, stacks};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) buffer_put_number(out, fields[i]);
    for (size_t at = 0; at < STACK_COUNT; at++)
        if (addition.runs[at].entries > 0) run_encode(&addition.runs[at], out);
    TRY(copy(disk, numbers(SHELF_RUNS, commit * STACK_COUNT, (commit + 1) * STACK_COUNT - 1), out, error));
    TRY(copy(disk, numbers(SHELF_CHANGES, after + 1, addition.history.last), out, error));
    return copy(disk, numbers(SHELF_HEADS, commit, commit), out, error);
}

static enum accrete_status give_graph(void *context, struct roster_line line, struct accrete_error *error)
{
    const struct giving *giving = context;
    if (line.is_new) {
        put_turn(giving->out, CATALOG_GRAPH);
        put_value(giving->out, SHELF_NAMES, catalog_key(line.name, line.graph), line.name);
    }
    return give_addition(giving, line.graph, error);
}

/* The root comes first, since its commit releases the one before. */
static enum accrete_status give_entry(void *context, struct accrete_error *error)
{
    struct giving *giving = context;
    struct accrete_store *store = giving->store;
    const uint64_t commit = store->ledger.commit;
    if (store->ledger.released >= commit)
        return error_set(error, ACCRETE_FAILED, "its last commit was released before it was logged");
    if (commit > 1) {
        TRY(store_read_heading(&store->disk, commit - 1, &store->entered, error));
        buffer_append(giving->before, store->entered.position.bytes, store->entered.position.length);
    }
    TRY(give_addition(giving, 0, error));
    if (!store->disk.is_shard) return ACCRETE_OK;
    TRY(roster_each(&store->disk, commit, give_graph, giving, error));
    put_turn(giving->out, store->disk.graph = CATALOG_GRAPH);
    return copy(&store->disk, numbers(SHELF_ROSTERS, commit, commit), giving->out, error);
}

enum accrete_status replica_entry(struct accrete_store *store, struct buffer *out, struct buffer *before,
                                  struct accrete_error *error)
{
    const size_t start = frame_begin(out);
    const enum accrete_status status =
        disk_read(&store->disk, give_entry, &(struct giving){store, out, before}, error);
    store->disk.graph = 0;
    TRY(store_explain(store->directory, status, error));
    frame_end(out, start);
    return out->failed || before->failed ? error_no_memory(error) : ACCRETE_OK;
}

/* ---- Snapshots ---- */

/* The catalog goes first, then the graphs from the highest number down, each with its ledger last. So the
 * root's ledger, which makes the rest count, ends the snapshot. */
struct replica_snapshot {
    const char *directory;
    struct disk disk;
    uint32_t graphs;
    uint64_t history_bytes; /* For each. */
    struct ledger ledger;   /* Of the graph that the disk is turned to, as the snapshot gives it. */
    struct heading last;
    struct buffer ranges, blob;
    size_t ranges_done;
};

static uint64_t bytes_in(const struct ledger *ledger, size_t first_stack, size_t end_stack)
{
    uint64_t bytes = 0;
    for (const struct stack *stack = ledger->stacks + first_stack; stack < ledger->stacks + end_stack;
         stack++)
        for (size_t i = 0; i < stack->count; i++) bytes += stack->runs[i].bytes;
    return bytes;
}

static enum accrete_status enter(struct replica_snapshot *snapshot, uint32_t graph,
                                 struct accrete_error *error)
{
    struct ledger *ledger = &snapshot->ledger;
    snapshot->disk.graph = graph;
    TRY(store_read_state(&snapshot->disk, ledger, &snapshot->last, error));
    ledger->released = ledger->commit;
    const bool dropped = graph != 0 && graph_position_of(&snapshot->last).dropped;
    const uint64_t history = ledger->history_bytes + bytes_in(ledger, INDEX_NODE_MOVES, STACK_COUNT);
    if (!dropped && (history <= snapshot->history_bytes || history <= bytes_in(ledger, 0, INDEX_NODE_MOVES)))
        return ACCRETE_OK;
    if (ledger->pages > ledger->pages_dropped) {
        struct page_of_changes page;
        TRY(pages_read(&snapshot->disk, ledger->pages, &snapshot->blob, &page, error));
        ledger->dropped_us = (uint64_t)page.last_us;
    }
    ledger_forget(ledger, &snapshot->last.head, dropped);
    return ACCRETE_OK;
}

static void add_range(struct replica_snapshot *snapshot, struct range range)
{
    buffer_append(&snapshot->ranges, &range, sizeof range);
}

static enum accrete_status plan_graph(struct replica_snapshot *snapshot, uint32_t graph,
                                      struct accrete_error *error)
{
    const struct ledger *ledger = &snapshot->ledger;
    TRY(enter(snapshot, graph, error));
    snapshot->ranges.length = snapshot->ranges_done = 0;
    for (const struct stack *stack = ledger->stacks; stack < ledger->stacks + STACK_COUNT; stack++)
        for (size_t i = 0; i < stack->count; i++)
            add_range(snapshot, numbers(SHELF_RUNS, stack->runs[i].number, stack->runs[i].number));
    add_range(snapshot, numbers(SHELF_CHANGES, ledger->pages_dropped + 1, ledger->pages));
    add_range(snapshot, numbers(SHELF_HEADS, ledger->commit, ledger->commit));
    return ACCRETE_OK;
}

enum accrete_status replica_snapshot_open(struct accrete_store *store, uint64_t history_bytes,
                                          struct replica_snapshot **snapshot, struct accrete_error *error)
{
    *snapshot = malloc(sizeof **snapshot);
    if (*snapshot == NULL) return error_no_memory(error);
    const uint32_t graphs = store->disk.is_shard ? (uint32_t)store->last.head.totals[TOTAL_GRAPHS] : 0;
    **snapshot = (struct replica_snapshot){.directory = store->directory,
                                           .disk = disk_share(&store->disk),
                                           .graphs = graphs,
                                           .history_bytes = history_bytes / (graphs > 0 ? graphs : 1)};
    (*snapshot)->disk.graph = CATALOG_GRAPH;
    add_range(*snapshot, numbers(SHELF_NAMES, 0, NO_KEY));
    const enum accrete_status status = disk_hold(&(*snapshot)->disk, error);
    if (status == ACCRETE_OK) return status;
    replica_snapshot_close(*snapshot);
    *snapshot = NULL;
    (void)store_explain(store->directory, status, error);
    return status;
}

static enum accrete_status give_ledger(struct replica_snapshot *snapshot, struct buffer *out,
                                       struct accrete_error *error)
{
    const struct buffer *blob = &snapshot->blob;
    ledger_encode(&snapshot->ledger, &snapshot->blob);
    for (size_t at = 0; at < blob->length; at += VALUE_BYTES)
        put_value(out, SHELF_LEDGER, (struct key){0, at}, blob_part(buffer_text(blob), at));
    return blob->failed || out->failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status give_slice(struct replica_snapshot *snapshot, size_t limit, struct buffer *out,
                                      bool *last, struct accrete_error *error)
{
    put_turn(out, snapshot->disk.graph);
    while (out->length < limit) {
        const uint32_t graph = snapshot->disk.graph;
        if (snapshot->ranges.failed || out->failed) return error_no_memory(error);
        if (snapshot->ranges_done < snapshot->ranges.length / sizeof(struct range)) {
            struct range *range = (struct range *)(void *)snapshot->ranges.bytes + snapshot->ranges_done;
            TRY(copy_some(&snapshot->disk, range, out, limit, error));
            snapshot->ranges_done += !is_before(range->first, range->end);
            continue;
        }
        if (graph != CATALOG_GRAPH) TRY(give_ledger(snapshot, out, error));
        *last = graph == 0;
        if (*last) break;
        TRY(plan_graph(snapshot, graph == CATALOG_GRAPH ? snapshot->graphs : graph - 1, error));
        put_turn(out, snapshot->disk.graph);
    }
    return ACCRETE_OK;
}

enum accrete_status replica_snapshot_next(struct replica_snapshot *snapshot, size_t bytes, struct buffer *out,
                                          bool *last, struct accrete_error *error)
{
    *last = false;
    const size_t start = frame_begin(out);
    const size_t limit = out->length + (size_t)2 * VARINT_MAX + bytes;
    TRY(store_explain(snapshot->directory, give_slice(snapshot, limit, out, last, error), error));
    frame_end(out, start);
    return out->failed ? error_no_memory(error) : ACCRETE_OK;
}

void replica_snapshot_close(struct replica_snapshot *snapshot)
{
    if (snapshot == NULL) return;
    disk_let_go(&snapshot->disk);
    ledger_free(&snapshot->ledger);
    buffer_free(&snapshot->last.bytes);
    buffer_free(&snapshot->ranges);
    buffer_free(&snapshot->blob);
    free(snapshot);
}

enum accrete_status replica_measure(struct accrete_store *store, uint64_t history_bytes, uint64_t *bytes,
                                    struct accrete_error *error)
{
    struct replica_snapshot *snapshot = NULL;
    TRY(replica_snapshot_open(store, history_bytes, &snapshot, error));
    const struct ledger *ledger = &snapshot->ledger;
    enum accrete_status status = ACCRETE_OK;
    *bytes = 0;
    for (uint32_t graph = 0; graph <= snapshot->graphs && status == ACCRETE_OK; graph++) {
        status = enter(snapshot, graph, error);
        ledger_encode(ledger, &snapshot->blob);
        *bytes += bytes_in(ledger, 0, STACK_COUNT) + ledger->history_bytes + snapshot->last.bytes.length +
                  2 * snapshot->blob.length; /* The keys of small runs take as much as the ledger does. */
    }
    replica_snapshot_close(snapshot);
    return store_explain(store->directory, status, error);
}
