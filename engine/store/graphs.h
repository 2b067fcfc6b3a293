/* A shard: a store of many named graphs, which commit together and share one input position.
 *
 * Graph 0, the root, has no rows. It holds the settings, the position and the rejects, and its commits are
 * the shard's, so the calls of accrete.h for those work as on any store. Each named graph has a ledger,
 * heads, runs and a history of its own. A commit must be released before the next is written.
 */
#ifndef ACCRETE_STORE_GRAPHS_H
#define ACCRETE_STORE_GRAPHS_H

#include "accrete_view.h"
#include "support/buffer.h"

/* As accrete_store_open for writing, but a new store is a shard, and any other kind is refused. */
enum accrete_status shard_open(const char *directory, struct accrete_store **store,
                               struct accrete_error *error);
bool store_is_shard(const struct accrete_store *store);

/* A graph's name follows the rules for a node's id. `field` is what the message calls it. */
enum accrete_status graph_name_check(const char *field, struct accrete_text name,
                                     struct accrete_error *error);

/* ---- Writing ---- */

struct graph_commit {
    struct accrete_text name;
    const struct accrete_commit *commit;
    bool dropped; /* By its last event. */
};

/* The event that drops a graph. It tells of every node leaving and every community dying, and leaves the
 * engine empty and without a clock, but with its events, seq and ids going on. If it is a shard's, take its
 * commit and write that as dropped before the next event. */
enum accrete_status graph_drop(struct accrete *engine, struct accrete_error *error);

/* As accrete_store_write, for commits of different graphs. There may be none. */
enum accrete_status shard_write(struct accrete_store *store, const struct accrete_settings *settings,
                                const struct graph_commit *graphs, size_t count, struct accrete_text position,
                                struct accrete_text rejects, struct accrete_error *error);

/* The events that its graphs have accepted, all together. */
uint64_t shard_events(const struct accrete_store *store);

/* Visit the changes of the last commit, which is not released yet, graph by graph. */
typedef enum accrete_status graph_change_visitor(void *context, struct accrete_text graph,
                                                 const struct accrete_change *change,
                                                 struct accrete_error *error);
enum accrete_status shard_each_new_change(struct accrete_store *store, graph_change_visitor *visit,
                                          void *context, struct accrete_error *error);

/* Build the engine of a graph, beside the writer; an empty one, with *known false, if the shard never had it.
 */
enum accrete_status viewer_load_graph(struct accrete_viewer *viewer, struct accrete_text name,
                                      const struct accrete_settings *settings, struct accrete **engine,
                                      bool *known, struct accrete_error *error);

/* ---- Reading. A graph that was dropped is not there until it gets an event again. ---- */

/* For a shard that is open for reading: make it stand for that graph in the calls of accrete.h, until the
 * next choice. It is unchanged unless *found. */
enum accrete_status store_choose_graph(struct accrete_store *store, struct accrete_text name, bool *found,
                                       struct accrete_error *error);

/* As accrete_view_open. *view is NULL if the shard has no such graph. */
enum accrete_status viewer_open_graph(struct accrete_viewer *viewer, struct accrete_text name,
                                      struct accrete_view **view, struct accrete_error *error);

/* The same, but a graph that was dropped is opened too, for accrete_view_state and accrete_view_each_change
 * only. Its changes, those of the drop included, are kept only until the drop is released. */
enum accrete_status viewer_open_history(struct accrete_viewer *viewer, struct accrete_text name,
                                        struct accrete_view **view, bool *dropped,
                                        struct accrete_error *error);

/* In no useful order, inside one snapshot: collect, and do not wait. */
typedef enum accrete_status graph_visitor(void *context, struct accrete_text name,
                                          const struct accrete_stats *stats, struct accrete_error *error);
enum accrete_status viewer_each_graph(struct accrete_viewer *viewer, graph_visitor *visit, void *context,
                                      struct accrete_error *error);
/* Append their names, each as a text. */
enum accrete_status viewer_list_graphs(struct accrete_viewer *viewer, struct buffer *names,
                                       struct accrete_error *error);

#endif
