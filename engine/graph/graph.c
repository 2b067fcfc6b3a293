#include "graph/graph.h"

#include "graph/shared.h"

void graph_init(struct graph *graph, struct memory *memory)
{
    graph->memory = graph->pool.memory = memory;
    graph_put_node(graph, 0);
}

void graph_free(struct graph *graph)
{
    for (size_t node = 0; node < graph->nodes.count; node++)
        adjacency_free(&graph->pool, &graph->nodes.items[node].links);
    pool_free(&graph->pool);
    slots_free(&graph->node_slots);
    slots_free(&graph->edge_slots);
    list_free(graph->nodes);
    list_free(graph->edges);
    list_free(graph->weights);
    list_free(graph->triangles);
}

struct node *graph_put_node(struct graph *graph, uint32_t node)
{
    list_extend(graph->memory, graph->nodes, (size_t)node + 1);
    return &graph->nodes.items[node];
}

void graph_remove_node(struct graph *graph, uint32_t node)
{
    adjacency_free(&graph->pool, &graph->nodes.items[node].links);
    graph->nodes.items[node] = (struct node){0};
    slots_give_back(graph->memory, &graph->node_slots, node);
}

void graph_fetch_lists(const struct graph *graph, const uint32_t *nodes, size_t count)
{
    for (size_t i = 0; i < count && i < FETCHED_AT_ONCE; i++) {
        const struct adjacency *links = graph_links(graph, nodes[i]);
        prefetch(links->neighbours);
        prefetch(links->degree > 16 ? links->neighbours + 16 : links->neighbours);
    }
    for (size_t i = FETCHED_AT_ONCE; i < count && i < 2 * (size_t)FETCHED_AT_ONCE; i++)
        prefetch(&graph->nodes.items[nodes[i]]);
}

static void store_weight(struct graph *graph, uint32_t edge, int64_t weight)
{
    if (graph->weights.count == 0 && weight == ACCRETE_MILLION) return;
    while (graph->weights.count < graph->edges.count)
        list_push(graph->memory, graph->weights, ACCRETE_MILLION);
    graph->weights.items[edge] = weight;
}

static void add_strength(struct graph *graph, struct edge ends, int64_t change)
{
    graph->nodes.items[ends.low].strength += change;
    graph->nodes.items[ends.high].strength += change;
    graph->total_weight += change;
}

void graph_link(struct graph *graph, uint32_t edge, uint32_t a, uint32_t b, int64_t weight)
{
    const struct edge ends = {a < b ? a : b, a < b ? b : a};
    list_extend(graph->memory, graph->edges, (size_t)edge + 1);
    graph->edges.items[edge] = ends;
    store_weight(graph, edge, weight);
    add_strength(graph, ends, weight);
    if (graph->keeps_triangles) shared_tally_edge(graph, edge, 1);
    adjacency_add(&graph->pool, &graph->nodes.items[a].links, b, edge);
    adjacency_add(&graph->pool, &graph->nodes.items[b].links, a, edge);
}

void graph_unlink(struct graph *graph, uint32_t edge)
{
    const struct edge ends = graph->edges.items[edge];
    adjacency_remove(&graph->pool, &graph->nodes.items[ends.low].links, ends.high);
    adjacency_remove(&graph->pool, &graph->nodes.items[ends.high].links, ends.low);
    if (graph->keeps_triangles) shared_tally_edge(graph, edge, -1);
    add_strength(graph, ends, -graph_weight(graph, edge));
    graph->edges.items[edge] = (struct edge){0};
    slots_give_back(graph->memory, &graph->edge_slots, edge);
}

void graph_reweigh(struct graph *graph, uint32_t edge, int64_t weight)
{
    add_strength(graph, graph->edges.items[edge], weight - graph_weight(graph, edge));
    store_weight(graph, edge, weight);
    changed_add(graph->memory, &graph->edge_slots.changed, edge);
}
