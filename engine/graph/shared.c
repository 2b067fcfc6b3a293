#include "graph/shared.h"

enum { FILTER_WORDS = 16 };

struct sides {
    const struct adjacency *shorter, *longer;
};

static struct sides sides_of(const struct graph *graph, struct edge ends)
{
    const struct adjacency *low = graph_links(graph, ends.low);
    const struct adjacency *high = graph_links(graph, ends.high);
    return low->degree <= high->degree ? (struct sides){low, high} : (struct sides){high, low};
}

void shared_count_edge(struct graph *graph, uint32_t edge, int change)
{
    const struct edge ends = graph->edges.items[edge];
    const uint8_t *is_hub = graph->is_hub.items;
    const int hubs = is_hub[ends.low] + is_hub[ends.high];
    const struct sides sides = sides_of(graph, ends);
    if (hubs == 2 || sides.shorter->degree == 0) return;

    /* Searching a list without an index means scanning it, so first rule out most nodes with a bit filter. */
    const bool filtered = !adjacency_is_indexed(sides.longer);
    uint64_t filter[FILTER_WORDS] = {0};
    for (uint32_t i = 0; filtered && i < sides.longer->degree; i++) {
        const uint32_t third = sides.longer->neighbours[i];
        filter[third / 64 % FILTER_WORDS] |= UINT64_C(1) << (third % 64);
    }

    uint32_t *triangles = graph->triangles.items;
    uint32_t total = 0;
    for (uint32_t i = 0; i < sides.shorter->degree; i++) {
        const uint32_t third = sides.shorter->neighbours[i];
        if (filtered && (filter[third / 64 % FILTER_WORDS] >> (third % 64) & 1) == 0) continue;
        if (hubs == 1 && is_hub[third]) continue;
        const uint32_t far_side = adjacency_find(sides.longer, third);
        if (far_side == 0) continue;
        triangles[far_side] += (uint32_t)change;
        triangles[adjacency_edges(sides.shorter)[i]] += (uint32_t)change;
        total += (uint32_t)change;
    }
    triangles[edge] += total;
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
    const struct sides sides = sides_of(graph, graph->edges.items[edge]);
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
