/* Writing a shard's commits, and reading back the changes of the last. */
#include "store/addition.h"
#include "store/catalog.h"
#include "support/sort.h"

#include <stdlib.h>

/* For a graph's ledger and head, and the pages of LMDB that a few small values dirty. */
enum { ROOM_FOR_EACH_GRAPH = 32 << 10 };

enum accrete_status shard_open(const char *directory, struct accrete_store **store,
                               struct accrete_error *error)
{
    return store_open(directory, DISK_WRITE_SHARD, store, error);
}

bool store_is_shard(const struct accrete_store *store)
{
    return store->disk.is_shard;
}

uint64_t shard_events(const struct accrete_store *store)
{
    return store->last.head.totals[TOTAL_EVENTS];
}

struct numbered {
    struct roster_line line;
    const struct accrete_commit *commit;
};

struct writing {
    struct accrete_store *store;
    const struct accrete_settings *settings;
    const struct graph_commit *graphs;
    struct numbered *numbered;
    size_t count;
    struct accrete_text position, rejects;
    struct head root;
    struct buffer roster;
};

static enum accrete_status put_head(struct accrete_store *store, struct accrete_error *error)
{
    if (store->scratch.failed) return error_no_memory(error);
    TRY(disk_put_blob(&store->disk, SHELF_HEADS, store->draft.commit, buffer_text(&store->scratch), error));
    return store_write_draft(store, error);
}

static enum accrete_status number_graph(struct writing *writing, const struct graph_commit *graph,
                                        struct numbered *numbered, struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    struct roster_line line = {.dropped = graph->dropped, .name = graph->name};
    if (!graph->commit->has_rows)
        return error_set(error, ACCRETE_FAILED, "the commit's engine was not loaded from it");
    TRY(catalog_find(&store->disk, line.name, &line.graph, error));
    line.is_new = line.graph == 0;
    if (line.is_new) {
        if (++writing->root.totals[TOTAL_GRAPHS] == CATALOG_GRAPH)
            return error_set(error, ACCRETE_FAILED, "it has no number left for another graph");
        line.graph = (uint32_t)writing->root.totals[TOTAL_GRAPHS];
        TRY(disk_put(&store->disk, SHELF_NAMES, catalog_key(line.name, line.graph), line.name, error));
    }
    *numbered = (struct numbered){line, graph->commit};
    return ACCRETE_OK;
}

static int compare_numbers(const void *left, const void *right)
{
    return sort_order(((const struct numbered *)left)->line.graph,
                      ((const struct numbered *)right)->line.graph);
}

static enum accrete_status write_graph(struct writing *writing, const struct numbered *graph,
                                       struct accrete_error *error)
{
    struct accrete_store *store = writing->store;
    const struct roster_line line = graph->line;
    roster_add(&writing->roster, line);
    TRY(store_enter(store, line.graph, error));
    if (graph_position_of(&store->entered).shard_commit > store->ledger.commit)
        return error_set(error, ACCRETE_FAILED, "graph %s comes twice in one commit", quote(line.name).text);
    const struct head *before = &store->entered.head;
    writing->root.totals[TOTAL_EVENTS] +=
        graph->commit->head.totals[TOTAL_EVENTS] - before->totals[TOTAL_EVENTS];
    struct addition addition;
    TRY(addition_write(store, graph->commit, &addition, error));
    TRY(addition_admit(store, before, &addition, true, error));
    buffer_clear(&store->scratch);
    head_write(&graph->commit->head, &store->scratch);
    graph_position_write((struct graph_position){store->ledger.commit + 1, line.dropped}, &store->scratch);
    return put_head(store, error);
}

static enum accrete_status write_all(void *context, struct accrete_error *error)
{
    struct writing *writing = context;
    struct accrete_store *store = writing->store;
    TRY(roster_release(store, store->released, error));
    writing->root = (struct head){.settings = *writing->settings,
                                  .totals = {[TOTAL_EVENTS] = shard_events(store),
                                             [TOTAL_GRAPHS] = store->last.head.totals[TOTAL_GRAPHS],
                                             [TOTAL_FIRST_TIME] = (uint64_t)ACCRETE_NO_TIME,
                                             [TOTAL_CLOCK] = (uint64_t)ACCRETE_NO_TIME}};
    buffer_clear(&writing->roster);
    for (size_t i = 0; i < writing->count; i++)
        TRY(number_graph(writing, &writing->graphs[i], &writing->numbered[i], error));
    /* In order of key, so that each graph's values lie on the pages that the one before has just used. */
    qsort(writing->numbered, writing->count, sizeof *writing->numbered, compare_numbers);
    for (size_t i = 0; i < writing->count; i++) TRY(write_graph(writing, &writing->numbered[i], error));
    if (writing->roster.failed) return error_no_memory(error);

    const uint64_t commit = store->ledger.commit + 1;
    store->disk.graph = CATALOG_GRAPH;
    TRY(disk_put_blob(&store->disk, SHELF_ROSTERS, commit, buffer_text(&writing->roster), error));
    TRY(store_enter(store, 0, error));
    store->draft.commit = commit;
    TRY(disk_put_blob(&store->disk, SHELF_REJECTS, commit, writing->rejects, error));
    buffer_clear(&store->scratch);
    head_write(&writing->root, &store->scratch);
    buffer_put_text(&store->scratch, writing->position);
    return put_head(store, error);
}

enum accrete_status shard_write(struct accrete_store *store, const struct accrete_settings *settings,
                                const struct graph_commit *graphs, size_t count, struct accrete_text position,
                                struct accrete_text rejects, struct accrete_error *error)
{
    if (!store->disk.is_shard || store->released != store->ledger.commit)
        return error_set(error, ACCRETE_FAILED,
                         "store %s: only a shard with every commit released takes graphs", store->directory);
    size_t bytes = 2 * rejects.length;
    for (size_t i = 0; i < count; i++)
        bytes += addition_room(addition_bytes(graphs[i].commit)) + ROOM_FOR_EACH_GRAPH;
    struct writing writing = {.store = store,
                              .settings = settings,
                              .graphs = graphs,
                              .numbered = calloc(count + 1, sizeof(struct numbered)),
                              .count = count,
                              .position = position,
                              .rejects = rejects};
    if (writing.numbered == NULL) return error_no_memory(error);
    const enum accrete_status status = store_rework(store, bytes, write_all, &writing, error);
    buffer_free(&writing.roster);
    free(writing.numbered);
    return status;
}

struct reading {
    struct accrete_store *store;
    graph_change_visitor *visit;
    void *context;
    struct accrete_text name;
    bool visitor_failed;
};

static enum accrete_status pass_on(void *context, const struct accrete_change *change,
                                   struct accrete_error *error)
{
    struct reading *reading = context;
    const enum accrete_status status = reading->visit(reading->context, reading->name, change, error);
    reading->visitor_failed = status != ACCRETE_OK;
    return status;
}

static enum accrete_status read_graph(void *context, struct roster_line line, struct accrete_error *error)
{
    struct reading *reading = context;
    struct accrete_store *store = reading->store;
    reading->name = line.name;
    TRY(store_enter(store, line.graph, error));
    uint64_t seq = 0;
    TRY(store_read_seq(&store->disk, store->draft.commit - 1, &store->blob, &seq, error));
    return pages_each_change(&store->disk, &store->draft, seq, store->entered.head.totals[TOTAL_SEQ],
                             &store->blob, pass_on, reading, error);
}

static enum accrete_status read_all(void *context, struct accrete_error *error)
{
    struct reading *reading = context;
    return roster_each(&reading->store->disk, reading->store->ledger.commit, read_graph, reading, error);
}

enum accrete_status shard_each_new_change(struct accrete_store *store, graph_change_visitor *visit,
                                          void *context, struct accrete_error *error)
{
    struct reading reading = {.store = store, .visit = visit, .context = context};
    const enum accrete_status status = disk_read(&store->disk, read_all, &reading, error);
    return reading.visitor_failed ? status : store_explain(store->directory, status, error);
}
