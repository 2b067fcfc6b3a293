#include "pipeline/graphs.h"

#include "pipeline/clock.h"
#include "store/graphs.h"
#include "support/buffer.h"
#include "support/error.h"

#include <malloc.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* A graph is unloaded after this long, plus a hundred times what loading it again would take. */
    IDLE_US = 10 * 1000 * 1000,
    IDLE_US_AN_EDGE = 15,
    /* With more loaded than this in all shards, the wait is short, so that a run through many graphs takes
     * little memory.
     */
    CROWD = 4000,
    CROWDED_IDLE_US = 1000 * 1000,
    REST_INTERVAL_US = 1000 * 1000,
    /* Loading is cheap if each event that was applied pays for this many edges. */
    EDGES_AN_EVENT = 4,
    /* A graph up to this size costs about as much to load as to write once. */
    SMALL_EDGES = 250,
    /* What a graph counts for among the waiting bytes, besides its changes. */
    TOUCH_BYTES = 128,
};

static atomic_size_t loaded_in_process;

struct graph {
    struct accrete_text name; /* First, so that a name can stand for a graph in the tree. */
    struct accrete *engine;   /* NULL if its home is another shard. */
    struct graph *next, *next_touched;
    struct accrete_stats counted; /* As of the last take. */
    int64_t used_us;
    int32_t home;
    bool is_known;         /* To the store, when it was loaded. */
    bool touched, dropped; /* Since the last take. */
    char bytes[];
};

struct graphs {
    struct graphs_setup setup;
    struct accrete_viewer *viewer;
    void *tree;
    struct graph *all, *touched;
    size_t count, touched_count, waiting_bytes;
    bool needs_take;
    struct accrete_stats stats;
    size_t count_max; /* Since memory was last given back. */
    int64_t rest_us, paused_us;
    struct graph *of_item[BATCH_ITEMS];
    struct graph_claim claims[BATCH_ITEMS];

    struct buffer parts; /* The last take, as an array of graph_commit. */
};

enum accrete_status graphs_create(const struct graphs_setup *setup, struct graphs **graphs,
                                  struct accrete_error *error)
{
    *graphs = calloc(1, sizeof **graphs);
    if (*graphs == NULL) return error_no_memory(error);
    (*graphs)->setup = *setup;
    return accrete_store_viewer(setup->store, &(*graphs)->viewer, error);
}

static void free_graph(void *graph)
{
    loaded_in_process--;
    accrete_destroy(((struct graph *)graph)->engine);
    free(graph);
}

static const struct graph_commit *parts_of(const struct graphs *graphs, size_t *count)
{
    *count = graphs->parts.length / sizeof(struct graph_commit);
    return (const struct graph_commit *)(void *)graphs->parts.bytes;
}

/* Kept for the next take, a commit would add half as much again to a small graph's memory. */
static void drop_parts(struct graphs *graphs)
{
    size_t count = 0;
    const struct graph_commit *parts = parts_of(graphs, &count);
    for (size_t i = 0; i < count; i++) accrete_commit_destroy((struct accrete_commit *)parts[i].commit);
    graphs->parts.length = 0;
}

void graphs_destroy(struct graphs *graphs)
{
    if (graphs == NULL) return;
    tdestroy(graphs->tree, free_graph);
    drop_parts(graphs);
    buffer_free(&graphs->parts);
    accrete_viewer_close(graphs->viewer);
    free(graphs);
}

/* ---- Loading and unloading ---- */

/* The clock by which graphs are idle. */
static int64_t working_us(const struct graphs *graphs)
{
    return monotonic_us() - graphs->paused_us;
}

void graphs_note_pause(struct graphs *graphs, int64_t length_us)
{
    graphs->paused_us += length_us;
}

static void count_size(struct graphs *graphs, struct graph *graph, struct accrete_stats now)
{
    graphs->stats.nodes += now.nodes - graph->counted.nodes;
    graphs->stats.edges += now.edges - graph->counted.edges;
    graphs->stats.communities += now.communities - graph->counted.communities;
    graph->counted = now;
}

static enum accrete_status load(struct graphs *graphs, struct accrete_text name, struct graph **loaded,
                                struct accrete_error *error)
{
    struct graph *graph = malloc(sizeof *graph + name.length);
    if (graph == NULL) return error_no_memory(error);
    *graph = (struct graph){.name = {graph->bytes, name.length}, .next = graphs->all};
    memcpy(graph->bytes, name.bytes, name.length);
    if (tsearch(graph, &graphs->tree, text_order) == NULL) {
        free(graph);
        return error_no_memory(error);
    }
    *loaded = graphs->all = graph;
    graphs->count++;
    loaded_in_process++;
    TRY(viewer_load_graph(graphs->viewer, name, &graphs->setup.settings, &graph->engine, &graph->is_known,
                          error));
    count_size(graphs, graph, accrete_stats(graph->engine));
    return ACCRETE_OK;
}

/* For the `count` graphs that were loaded last. Those that the store knows are claimed too, in case their
 * claims were lost. */
static enum accrete_status find_homes(struct graphs *graphs, size_t count, struct accrete_error *error)
{
    struct graph *graph = graphs->all;
    for (size_t i = 0; i < count; i++, graph = graph->next) graphs->claims[i].name = graph->name;
    TRY(graphs->setup.claim(graphs->setup.context, graphs->claims, count, error));
    graph = graphs->all;
    for (size_t i = 0; i < count; i++, graph = graph->next) {
        graph->home = graph->is_known ? graphs->setup.shard : graphs->claims[i].home;
        if (graph->home == graphs->setup.shard) continue;
        accrete_destroy(graph->engine);
        graph->engine = NULL;
    }
    return ACCRETE_OK;
}

enum accrete_status graphs_prepare(struct graphs *graphs, const struct batch *batch,
                                   struct accrete_error *error)
{
    const size_t before = graphs->count;
    const int64_t now_us = working_us(graphs);
    struct graph *graph = NULL;
    const char *name = NULL; /* Items in a row share one copy of their graph's. */
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->faults[i].cause != NULL) continue;
        if (graph == NULL || batch->graphs[i].bytes != name) {
            name = batch->graphs[i].bytes;
            struct graph *const *node =
                (struct graph *const *)tfind(&batch->graphs[i], &graphs->tree, text_order);
            if (node != NULL)
                graph = *node;
            else
                TRY(load(graphs, batch->graphs[i], &graph, error));
            graph->used_us = now_us;
        }
        graphs->of_item[i] = graph;
    }
    return graphs->count > before ? find_homes(graphs, graphs->count - before, error) : ACCRETE_OK;
}

static void unload(struct graphs *graphs, struct graph **link)
{
    if (graphs->count > graphs->count_max) graphs->count_max = graphs->count;
    struct graph *graph = *link;
    *link = graph->next;
    graphs->count--;
    count_size(graphs, graph, (struct accrete_stats){0});
    (void)tdelete(graph, &graphs->tree, text_order);
    free_graph(graph);
}

static void give_memory_back(struct graphs *graphs)
{
    if (graphs->count_max == 0 || graphs->count > graphs->count_max / 2) return;
    graphs->count_max = graphs->count;
    (void)malloc_trim(0);
}

void graphs_rest(struct graphs *graphs)
{
    const int64_t now_us = working_us(graphs);
    if (now_us < graphs->rest_us) return;
    graphs->rest_us = now_us + REST_INTERVAL_US;
    const int64_t idle_us = loaded_in_process > CROWD ? CROWDED_IDLE_US : IDLE_US;
    for (struct graph **link = &graphs->all; *link != NULL;) {
        const struct graph *graph = *link;
        if (graph->touched ||
            now_us - graph->used_us < idle_us + IDLE_US_AN_EDGE * (int64_t)graph->counted.edges)
            link = &(*link)->next;
        else
            unload(graphs, link);
    }
    give_memory_back(graphs);
}

void graphs_make_way(struct graphs *graphs, uint64_t events)
{
    const bool all_are_cheap = graphs->stats.edges <= EDGES_AN_EVENT * events;
    for (struct graph **link = &graphs->all; *link != NULL;) {
        if (all_are_cheap || (*link)->counted.edges <= SMALL_EDGES)
            unload(graphs, link);
        else
            link = &(*link)->next;
    }
    give_memory_back(graphs);
}

/* ---- Applying ---- */

/* Some events of one graph. */
static enum accrete_status apply_run(struct graph *graph, const struct accrete_event *events, size_t count,
                                     size_t waiting_max, size_t *applied, struct accrete_error *error)
{
    if (events[0].op != ACCRETE_DROP_GRAPH)
        return accrete_apply_some(graph->engine, events, count, waiting_max, applied, error);
    TRY(graph_drop(graph->engine, error));
    graph->dropped = true;
    *applied = 1;
    return ACCRETE_OK;
}

static size_t run_length(const struct graphs *graphs, const struct batch *batch, size_t first, size_t end)
{
    size_t at = first + 1;
    while (at < end && graphs->of_item[at] == graphs->of_item[first] &&
           batch->events[at].op != ACCRETE_DROP_GRAPH)
        at++;
    return at - first;
}

static enum accrete_status refuse_stray(const struct graphs *graphs, const struct graph *graph,
                                        struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_INPUT,
                     "graph %s lives in partition %d, and this record is in partition %d; all producers must "
                     "send a key to the partition where it was first seen",
                     quote(graph->name).text, graph->home, graphs->setup.shard);
}

enum accrete_status graphs_apply(struct graphs *graphs, const struct batch *batch, size_t first, size_t end,
                                 size_t waiting_max, size_t *applied, struct accrete_error *error)
{
    for (*applied = 0; first + *applied < end && graphs->waiting_bytes <= waiting_max;) {
        const size_t at = first + *applied;
        struct graph *graph = graphs->of_item[at];
        if (graph->engine == NULL) return refuse_stray(graphs, graph, error);
        graphs->needs_take = graph->dropped;
        if (graphs->needs_take) break;

        const size_t own_bytes = accrete_waiting_bytes(graph->engine);
        size_t done = 0;
        const enum accrete_status status =
            apply_run(graph, batch->events + at, run_length(graphs, batch, at, end),
                      own_bytes + waiting_max - graphs->waiting_bytes, &done, error);
        *applied += done;
        graphs->stats.events += done;
        graphs->waiting_bytes += accrete_waiting_bytes(graph->engine) - own_bytes;
        if (done > 0 && !graph->touched) {
            graph->touched = true;
            graph->next_touched = graphs->touched;
            graphs->touched = graph;
            graphs->touched_count++;
            graphs->waiting_bytes += TOUCH_BYTES;
        }
        TRY(status);
    }
    return ACCRETE_OK;
}

size_t graphs_waiting_bytes(const struct graphs *graphs)
{
    return graphs->needs_take ? SIZE_MAX / 2 : graphs->waiting_bytes;
}

size_t graphs_touched(const struct graphs *graphs)
{
    return graphs->touched_count;
}

struct accrete_stats graphs_stats(const struct graphs *graphs)
{
    return graphs->stats;
}

/* ---- Committing ---- */

static enum accrete_status take_graph(struct graphs *graphs, struct graph *graph, struct accrete_error *error)
{
    if (!buffer_reserve(&graphs->parts, sizeof(struct graph_commit))) return error_no_memory(error);
    struct accrete_commit *commit = accrete_commit_create();
    if (commit == NULL) return error_no_memory(error);
    const struct graph_commit part = {graph->name, commit, graph->dropped};
    buffer_append(&graphs->parts, &part, sizeof part);
    graph->touched = graph->dropped = false;

    const struct accrete_stats now = accrete_stats(graph->engine);
    graphs->stats.changes += now.changes - graph->counted.changes;
    if (!part.dropped) graphs->stats.moves += now.moves - graph->counted.moves;
    count_size(graphs, graph, now);
    return accrete_take(graph->engine, commit, error);
}

enum accrete_status graphs_take(struct graphs *graphs, struct accrete_error *error)
{
    graphs->touched_count = graphs->waiting_bytes = 0;
    graphs->needs_take = false;
    for (; graphs->touched != NULL; graphs->touched = graphs->touched->next_touched)
        TRY(take_graph(graphs, graphs->touched, error));
    return ACCRETE_OK;
}

enum accrete_status graphs_write(struct graphs *graphs, struct accrete_text position,
                                 struct accrete_text rejects, struct accrete_error *error)
{
    size_t count = 0;
    const struct graph_commit *parts = parts_of(graphs, &count);
    const enum accrete_status status =
        shard_write(graphs->setup.store, &graphs->setup.settings, parts, count, position, rejects, error);
    drop_parts(graphs);
    return status;
}
