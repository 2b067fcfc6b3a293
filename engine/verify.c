/* Recounts what the engine keeps incrementally. */
#include "engine.h"
#include "graph/shared.h"
#include "support/error.h"

#include <inttypes.h>

static enum accrete_status node_fault(const struct accrete *engine, uint32_t node, const char *fault,
                                      struct accrete_error *error)
{
    return error_set(error, ACCRETE_CORRUPT, "node %s: %s", quote(names_text(&engine->names, node)).text,
                     fault);
}

static bool parts_agree(const struct accrete *engine, uint32_t edge)
{
    if (!engine_has_parts(engine)) return true;
    const int64_t sum = parts_weight(&engine->parts, edge, false) + parts_weight(&engine->parts, edge, true);
    return sum > 0 &&
           graph_weight(&engine->graph, edge) == (engine->settings.unweighted ? ACCRETE_MILLION : sum);
}

static const char *check_links(struct accrete *engine, uint32_t slot)
{
    struct graph *graph = &engine->graph;
    const struct node *node = &graph->nodes.items[slot];
    weight_sum strength = 0;
    for (uint32_t i = 0; i < node->links.degree; i++) {
        const uint32_t other = node->links.neighbours[i];
        const uint32_t edge = adjacency_edges(&node->links)[i];
        const struct edge ends = graph->edges.items[edge];
        if (ends.low != (slot < other ? slot : other) || ends.high != (slot < other ? other : slot) ||
            adjacency_find(graph_links(graph, other), slot) != edge)
            return "an edge is not listed alike at both its ends";
        if (graph->keeps_triangles && graph->triangles.items[edge] != shared_count(graph, slot, other))
            return "a count of shared neighbours differs from a recount";
        if (slot < other && !parts_agree(engine, edge)) return "an edge's weight is not the sum of its parts";
        strength += graph_weight(graph, edge);
    }
    return strength == node->strength ? NULL : "its strength differs from a recount";
}

static const char *check_node(struct accrete *engine, uint32_t slot)
{
    const struct node *node = &engine->graph.nodes.items[slot];
    const struct partition *partition = &engine->partition;
    const uint32_t group = partition_group_of(partition, slot);
    const uint32_t position = partition->members.items[slot].position;
    const index_list *members = &partition->groups.items[group].members;
    const struct accrete_text id = names_text(&engine->names, slot);
    if (names_find(&engine->names, id, names_hash(&engine->names, id)) != slot)
        return "its id does not lead to it";
    if (node->gained < node->links.degree) return "it has more links than it gained";
    if (node->links.degree == 0 && !node->pinned) return "it has no edges and was not added by itself";
    if ((node->links.degree == 0) != (group == 0)) return "it must have a community just if it has an edge";
    if (group != 0 && (position >= members->count || members->items[position] != slot))
        return "its community does not list it";
    const char *fault = check_links(engine, slot);
    return fault == NULL && group != 0 ? engine->method.calls->check(engine->method.state, slot) : fault;
}

/* A search of its own, which does not trust the spanning tree. `seen` is by node. */
static bool is_connected(struct accrete *engine, uint32_t slot, uint32_t *seen)
{
    const index_list *members = &engine->partition.groups.items[slot].members;
    index_list *reached = &engine->scratch;
    reached->count = 0;
    list_push(&engine->memory, *reached, members->items[0]);
    seen[members->items[0]] = true;
    for (size_t next = 0; next < reached->count; next++) {
        const struct adjacency *links = graph_links(&engine->graph, reached->items[next]);
        for (uint32_t i = 0; i < links->degree; i++) {
            const uint32_t other = links->neighbours[i];
            if (seen[other] || partition_group_of(&engine->partition, other) != slot) continue;
            seen[other] = true;
            list_push(&engine->memory, *reached, other);
        }
    }
    return reached->count == members->count;
}

static const char *check_group(struct accrete *engine, uint32_t slot, uint32_t *seen)
{
    const struct partition *partition = &engine->partition;
    const struct group *group = &partition->groups.items[slot];
    if (group->members.count == 0) return "it is empty";
    if (group->id == 0 || group->id > engine->story.ids) return "its id was never issued";
    weight_sum volume = 0;
    weight_sum inside_weight = 0;
    uint64_t edge_ends = 0;
    uint64_t inside_ends = 0;
    for (size_t i = 0; i < group->members.count; i++) {
        const uint32_t node = group->members.items[i];
        volume += engine->graph.nodes.items[node].strength;
        const struct adjacency *links = graph_links(&engine->graph, node);
        edge_ends += links->degree;
        for (uint32_t at = 0; at < links->degree; at++) {
            if (partition_group_of(partition, links->neighbours[at]) != slot) continue;
            inside_ends++;
            inside_weight += graph_weight(&engine->graph, adjacency_edges(links)[at]);
        }
    }
    if (volume != group->volume || edge_ends != group->edge_ends ||
        inside_weight != 2 * group->inside_weight || inside_ends != 2 * group->inside_edges)
        return "its totals differ from a recount";
    return is_connected(engine, slot, seen) ? NULL : "it is not connected";
}

static enum accrete_status recount(struct accrete *engine, void *context, struct accrete_error *error)
{
    (void)context;
    const struct graph *graph = &engine->graph;
    struct accrete_stats counted = {0};
    weight_sum strengths = 0;
    for (uint32_t slot = 1; slot < graph->nodes.count; slot++) {
        if (graph->nodes.items[slot].arrival == 0) continue;
        const char *fault = check_node(engine, slot);
        if (fault != NULL) return node_fault(engine, slot, fault, error);
        counted.nodes++;
        counted.edges += graph_links(graph, slot)->degree;
        strengths += graph->nodes.items[slot].strength;
    }
    engine->spare.count = 0;
    list_extend(&engine->memory, engine->spare, graph->nodes.count);
    for (uint32_t slot = 1; slot < engine->partition.groups.count; slot++) {
        const struct group *group = &engine->partition.groups.items[slot];
        if (group->id == 0 && group->members.count == 0) continue;
        const char *fault = check_group(engine, slot, engine->spare.items);
        if (fault != NULL)
            return error_set(error, ACCRETE_CORRUPT, "community %" PRIu64 ": %s", group->id, fault);
        counted.communities++;
    }
    const struct accrete_stats kept = accrete_stats(engine);
    if (counted.nodes != kept.nodes || counted.edges != 2 * kept.edges ||
        counted.communities != kept.communities || strengths != 2 * graph->total_weight)
        return error_set(error, ACCRETE_CORRUPT, "the graph's totals differ from a recount");
    if (engine->field.clock_us != ACCRETE_NO_TIME &&
        parts_any_due(&engine->parts, engine->field.clock_us - engine->settings.window_us))
        return error_set(error, ACCRETE_CORRUPT, "an edge is older than the window");
    return ACCRETE_OK;
}

enum accrete_status accrete_verify(struct accrete *engine, struct accrete_error *error)
{
    return engine_guard(engine, recount, NULL, error);
}
