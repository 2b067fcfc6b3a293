/* The graphs of one shard, as a pipeline drives them. A graph is loaded by its first event, and unloaded
 * again when it has been idle for a while. All calls but graphs_write are for the engine's thread. */
#ifndef ACCRETE_PIPELINE_GRAPHS_H
#define ACCRETE_PIPELINE_GRAPHS_H

#include "pipeline/batch.h"

struct graph_claim {
    struct accrete_text name;
    int32_t home; /* The shard that it belongs to. */
};

struct graphs_setup {
    struct accrete_store *store;
    struct accrete_settings settings;
    int32_t shard;

    /* Fill in the homes. A graph that has none yet gets `shard`. */
    enum accrete_status (*claim)(void *context, struct graph_claim *claims, size_t count,
                                 struct accrete_error *error);
    void *context;
};

struct graphs;

/* Destroy it even after a failure, and before the store is closed. */
enum accrete_status graphs_create(const struct graphs_setup *setup, struct graphs **graphs,
                                  struct accrete_error *error);
void graphs_destroy(struct graphs *graphs);

/* Load the graphs that a batch's events name. */
enum accrete_status graphs_prepare(struct graphs *graphs, const struct batch *batch,
                                   struct accrete_error *error);

/* As accrete_apply_some, for items of the prepared batch. */
enum accrete_status graphs_apply(struct graphs *graphs, const struct batch *batch, size_t first, size_t end,
                                 size_t waiting_max, size_t *applied, struct accrete_error *error);

/* Past any `waiting_max` if the next event cannot be applied before a take. */
size_t graphs_waiting_bytes(const struct graphs *graphs);

/* How many have had an event since the last take. */
size_t graphs_touched(const struct graphs *graphs);

/* Events, changes and moves count from its creation. Nodes, edges and communities are of the loaded graphs.
 */
struct accrete_stats graphs_stats(const struct graphs *graphs);

/* As accrete_take and accrete_store_write. Each take is written before the next. */
enum accrete_status graphs_take(struct graphs *graphs, struct accrete_error *error);
enum accrete_status graphs_write(struct graphs *graphs, struct accrete_text position,
                                 struct accrete_text rejects, struct accrete_error *error);

/* Unload idle graphs. Call it between batches, while no take waits to be written. */
void graphs_rest(struct graphs *graphs);

/* Time in which the shard was not allowed to work makes no graph idle. */
void graphs_note_pause(struct graphs *graphs, int64_t length_us);

/* Unload the small graphs, or all if loading them again costs little beside applying so many events. Call it
 * between batches, once all that was applied is written. */
void graphs_make_way(struct graphs *graphs, uint64_t events);

#endif
