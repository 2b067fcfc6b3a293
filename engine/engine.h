/* The engine's insides, for its own files, the store and tests. */
#ifndef ACCRETE_ENGINE_H
#define ACCRETE_ENGINE_H

#include "community/guarded.h"
#include "community/paper.h"
#include "community/story.h"
#include "graph/parts.h"
#include "store/notes.h"

struct accrete {
    struct memory memory;
    bool broken; /* An allocation failed, perhaps in mid-event. */
    bool stored; /* Takes include the rows that changed. */
    struct accrete_settings settings;
    struct field field;
    uint64_t events, self_loops, absent_removals, expired;
    uint64_t untimed_seq; /* Once there is a clock, the last change that came before it. */

    struct names names;
    struct graph graph;
    struct parts parts;
    struct partition partition;
    struct guarded guarded;
    struct paper paper;
    struct method method; /* One of those two; the other stays zeroed. */
    struct story story;
    struct notes notes; /* If stored. */

    index_list bereft; /* Nodes that lost their last edge in this event. */
    index_list scratch, spare;
};

/* Run `work` so that a failed allocation inside it comes back as NO_MEMORY. */
typedef enum accrete_status engine_work(struct accrete *engine, void *context, struct accrete_error *error);
enum accrete_status engine_guard(struct accrete *engine, engine_work *work, void *context,
                                 struct accrete_error *error);

/* Apply one event to the nodes that its ids name, each 0 if unknown. */
struct endpoint {
    uint32_t hash, node;
};
enum accrete_status engine_step(struct accrete *engine, const struct accrete_event *event,
                                struct endpoint src, struct endpoint dst, struct accrete_error *error);

/* As accrete_event_check, but an id that is `known` is not checked again. */
enum accrete_status event_check(const struct accrete_event *event, bool src_known, bool dst_known,
                                struct accrete_error *error);

enum accrete_status settings_check(const struct accrete_settings *settings, struct accrete_error *error);
enum accrete_status settings_compare(const struct accrete_settings *stored,
                                     const struct accrete_settings *given, struct accrete_error *error);

/* Lets tests reach the code for hubs and large groups with small graphs. Each 0 leaves a limit as it is. */
void engine_set_limits(struct accrete *engine, uint32_t hub_degree, uint32_t region_ends);

static inline bool engine_has_parts(const struct accrete *engine)
{
    return engine->settings.directed || engine->settings.window_us > 0;
}

static inline void engine_fetch_node(const struct accrete *engine, uint32_t node)
{
    prefetch(&engine->graph.nodes.items[node]);
    prefetch(&engine->partition.seats.items[node]);
    prefetch(&engine->partition.members.items[node]);
}

/* Start reading what linking `node` to `other`, or unlinking it, will read, once their rows are in the cache.
 * Linking searches only the shorter list. */
static inline void engine_fetch_list(const struct accrete *engine, uint32_t node, uint32_t other,
                                     bool unlinking)
{
    const struct adjacency *links = graph_links(&engine->graph, node);
    if (links->degree == 0) return;
    prefetch(&engine->partition.groups.items[partition_group_of(&engine->partition, node)]);
    prefetch(links->neighbours + links->degree - unlinking);
    prefetch(adjacency_edges(links) + links->degree - unlinking);
    if (adjacency_is_indexed(links))
        adjacency_prefetch_entry(links, other);
    else if (unlinking || links->degree <= graph_links(&engine->graph, other)->degree)
        adjacency_prefetch(links, unlinking);
}

static inline bool op_has_src(enum accrete_op op)
{
    return op <= ACCRETE_REMOVE_NODE;
}

static inline bool op_has_dst(enum accrete_op op)
{
    return op <= ACCRETE_REMOVE_EDGE;
}

#endif
