/* Read-only views of an engine. */
#include "engine.h"
#include "graph/shared.h"

struct accrete_stats accrete_stats(const struct accrete *engine)
{
    return (struct accrete_stats){
        .events = engine->events,
        .changes = engine->story.seq,
        .nodes = slots_in_use(&engine->graph.node_slots),
        .edges = slots_in_use(&engine->graph.edge_slots),
        .communities = slots_in_use(&engine->partition.group_slots),
        .moves = engine->story.moves,
        .self_loops = engine->self_loops,
        .absent_removals = engine->absent_removals,
        .expired = engine->expired,
        .clock_us = engine->field.clock_us,
    };
}

double accrete_modularity(const struct accrete *engine)
{
    struct moments moments = {0};
    for (size_t slot = 1; slot < engine->partition.groups.count; slot++) {
        const struct group *group = &engine->partition.groups.items[slot];
        moments_add(&moments, group->volume, group->inside_weight, 1);
    }
    return moments_modularity(&moments, engine->graph.total_weight);
}

static uint32_t find(const struct accrete *engine, struct accrete_text id)
{
    return id.length > 0 ? names_find(&engine->names, id, names_hash(&engine->names, id)) : 0;
}

static struct accrete_node describe(const struct accrete *engine, uint32_t slot)
{
    const struct node *node = &engine->graph.nodes.items[slot];
    return (struct accrete_node){
        .id = names_text(&engine->names, slot),
        .community = partition_id_of(&engine->partition, slot),
        .degree = node->links.degree,
        .gained = node->gained,
        .joined_us = attraction_joined(&engine->field, node),
    };
}

bool accrete_find_node(const struct accrete *engine, struct accrete_text id, struct accrete_node *node)
{
    const uint32_t slot = find(engine, id);
    if (slot != 0) *node = describe(engine, slot);
    return slot != 0;
}

bool accrete_find_attraction(const struct accrete *engine, struct accrete_text from, struct accrete_text to,
                             struct accrete_attraction *attraction)
{
    const struct graph *graph = &engine->graph;
    const uint32_t i = find(engine, from);
    const uint32_t j = find(engine, to);
    if (graph_find_edge(graph, i, j) == 0) return false;
    const uint32_t shared = shared_count(graph, i, j);
    *attraction = (struct accrete_attraction){
        .shared = shared,
        .structure = attraction_structure(&engine->field, graph_links(graph, i)->degree,
                                          graph_links(graph, j)->degree, shared),
        .growth = engine->method.calls->growth(engine->method.state, i),
    };
    return true;
}

void accrete_each_node(const struct accrete *engine, accrete_node_visitor *visit, void *context)
{
    for (uint32_t slot = 1; slot < engine->graph.nodes.count; slot++) {
        if (engine->graph.nodes.items[slot].arrival == 0) continue;
        const struct accrete_node node = describe(engine, slot);
        if (!visit(context, &node)) return;
    }
}

void accrete_each_edge(const struct accrete *engine, accrete_edge_visitor *visit, void *context)
{
    const struct graph *graph = &engine->graph;
    for (uint32_t edge = 1; edge < graph->edges.count; edge++) {
        const struct edge ends = graph->edges.items[edge];
        if (ends.low == 0) continue;
        const struct accrete_text low = names_text(&engine->names, ends.low);
        const struct accrete_text high = names_text(&engine->names, ends.high);
        const struct accrete_edge upward = {low, high,
                                            engine->settings.directed
                                                ? parts_weight(&engine->parts, edge, false)
                                                : graph_weight(graph, edge)};
        const struct accrete_edge downward = {high, low, parts_weight(&engine->parts, edge, true)};
        if (upward.weight > 0 && !visit(context, &upward)) return;
        if (downward.weight > 0 && !visit(context, &downward)) return;
    }
}
