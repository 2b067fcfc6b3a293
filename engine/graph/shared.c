#include "graph/shared.h"

enum { FILTER_BYTES = 512, BATCH = 128 };

/* The search for common neighbours runs in passes over a batch, each a loop of independent reads with no
 * branch on their outcome, so that their cache misses overlap. */
struct batch {
    uint32_t count;
    uint32_t near[BATCH]; /* Positions in the shorter list. */
    uint32_t far[BATCH];  /* Positions in the longer list, + 1. */
};

/* Keep the positions from `first` to `end` whose node passes a filter of the longer list. */
static void sift_by_filter(struct sides sides, uint32_t first, uint32_t end, struct batch *batch)
{
    uint8_t filter[FILTER_BYTES] = {0};
    for (uint32_t i = 0; i < sides.longer->degree; i++)
        filter[sides.longer->neighbours[i] % FILTER_BYTES] = 1;
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        batch->near[count] = i;
        count += filter[sides.shorter->neighbours[i] % FILTER_BYTES];
    }
    batch->count = count;
}

/* Keep those whose first entry in the longer list's index is not empty. */
static void sift_by_index(struct sides sides, uint32_t first, uint32_t end, struct batch *batch)
{
    const uint32_t *index = adjacency_index(sides.longer);
    const uint32_t mask = 2 * sides.longer->capacity - 1;
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        const uint32_t entry = index[adjacency_hash(sides.shorter->neighbours[i]) & mask];
        const uint32_t position = ((entry & mask) - 1) & (mask / 2);
        prefetch(sides.longer->neighbours + position);
        batch->near[count] = i;
        count += entry != 0;
    }
    batch->count = count;
}

static void match(const struct graph *graph, struct sides sides, bool skip_hubs, struct batch *batch)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        const uint32_t near = batch->near[i];
        const uint32_t third = sides.shorter->neighbours[near];
        const uint32_t far = adjacency_place(sides.longer, third);
        prefetch(adjacency_edges(sides.longer) + far);
        batch->near[count] = near;
        batch->far[count] = far;
        count += (far != 0) & !(skip_hubs && graph->is_hub.items[third]);
    }
    batch->count = count;
}

void shared_count_edge(struct graph *graph, uint32_t edge, int change)
{
    const struct edge ends = graph->edges.items[edge];
    const int hubs = graph->is_hub.items[ends.low] + graph->is_hub.items[ends.high];
    if (hubs == 2) return;
    const struct sides sides = graph_sides(graph, ends);
    uint32_t *triangles = graph->triangles.items;
    for (uint32_t first = 0; first < sides.shorter->degree; first += BATCH) {
        const uint32_t end = sides.shorter->degree - first > BATCH ? first + BATCH : sides.shorter->degree;
        struct batch batch;
        if (adjacency_is_indexed(sides.longer))
            sift_by_index(sides, first, end, &batch);
        else
            sift_by_filter(sides, first, end, &batch);
        match(graph, sides, hubs == 1, &batch);
        for (uint32_t i = 0; i < batch.count; i++) {
            triangles[adjacency_edges(sides.shorter)[batch.near[i]]] += (uint32_t)change;
            triangles[adjacency_edges(sides.longer)[batch.far[i] - 1]] += (uint32_t)change;
        }
        triangles[edge] += (uint32_t)change * batch.count;
    }
}

/* The triangles that come or go are those on the node's edges to other hubs. */
void shared_switch_hub(struct graph *graph, uint32_t node)
{
    const bool becomes_hub = !graph->is_hub.items[node];
    const struct adjacency *links = graph_links(graph, node);
    graph->is_hub.items[node] = false;
    for (uint32_t i = 0; i < links->degree; i++)
        if (graph->is_hub.items[links->neighbours[i]])
            shared_count_edge(graph, adjacency_edges(links)[i], becomes_hub ? -1 : 1);
    graph->is_hub.items[node] = becomes_hub;
    graph->hub_count = becomes_hub ? graph->hub_count + 1 : graph->hub_count - 1;
}

uint32_t shared_recount(const struct graph *graph, uint32_t edge)
{
    const struct sides sides = graph_sides(graph, graph->edges.items[edge]);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sides.shorter->degree; i++)
        count += adjacency_place(sides.longer, sides.shorter->neighbours[i]) != 0;
    return count;
}

uint32_t shared_of_edge(const struct graph *graph, uint32_t edge)
{
    const struct edge ends = graph->edges.items[edge];
    if (graph->is_hub.items[ends.low] || graph->is_hub.items[ends.high]) return shared_recount(graph, edge);
    return graph->triangles.items[edge];
}

const uint32_t *shared_of_node(struct graph *graph, uint32_t node)
{
    const struct adjacency *links = graph_links(graph, node);
    const uint32_t *edges = adjacency_edges(links);
    list_reserve(graph->memory, graph->shared_counts, links->degree);
    uint32_t *counts = graph->shared_counts.items;
    if (graph->is_hub.items[node]) {
        for (uint32_t i = 0; i < links->degree; i++) counts[i] = shared_recount(graph, edges[i]);
        return counts;
    }
    for (uint32_t i = 0; i < links->degree; i++) counts[i] = graph->triangles.items[edges[i]];
    if (graph->hub_count < 2) return counts;

    index_list *hubs = &graph->near_hubs;
    hubs->count = 0;
    for (uint32_t i = 0; i < links->degree; i++) {
        if (!graph->is_hub.items[links->neighbours[i]]) continue;
        const struct adjacency *of_hub = graph_links(graph, links->neighbours[i]);
        for (size_t earlier = 0; earlier < hubs->count; earlier++) {
            const uint32_t other = hubs->items[earlier];
            const uint32_t linked = adjacency_place(of_hub, links->neighbours[other]) != 0;
            counts[i] += linked;
            counts[other] += linked;
        }
        list_push(graph->memory, *hubs, i);
    }
    return counts;
}
