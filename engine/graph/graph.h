/* The undirected, weighted graph that the communities are found in. Nodes and edges are slot numbers. */
#ifndef ACCRETE_GRAPH_GRAPH_H
#define ACCRETE_GRAPH_GRAPH_H

#include "accrete.h"
#include "graph/adjacency.h"
#include "support/slots.h"

/* Sums of weights are exact, so that they do not depend on the order of adding or drift with removals. */
typedef __int128 weight_sum;

struct node {
    struct adjacency links;
    weight_sum strength; /* The weight of its edges. */
    uint64_t gained;
    int64_t joined_us;
    uint64_t arrival; /* Lower is older. 0 for a free slot. */
    bool pinned;      /* add_node made it, so it stays without edges. */
};

/* Both ends are 0 in a free slot. */
struct edge {
    uint32_t low, high;
};

struct graph {
    struct memory *memory;
    struct pool pool;
    struct slots node_slots, edge_slots;
    LIST(struct node) nodes;
    LIST(struct edge) edges;
    LIST(int64_t) weights; /* Empty for as long as every edge has weighed 1. */
    weight_sum total_weight;
    uint64_t arrivals;

    bool keeps_triangles; /* See shared.h. */
    index_list triangles; /* By edge. */
};

void graph_init(struct graph *graph, struct memory *memory);
void graph_free(struct graph *graph);

/* Fill a slot that was taken from node_slots. */
struct node *graph_put_node(struct graph *graph, uint32_t node);
/* The node has no edges. */
void graph_remove_node(struct graph *graph, uint32_t node);

/* Fill a slot that was taken from edge_slots, with two nodes that are not yet linked. */
void graph_link(struct graph *graph, uint32_t edge, uint32_t a, uint32_t b, int64_t weight);
void graph_unlink(struct graph *graph, uint32_t edge);
void graph_reweigh(struct graph *graph, uint32_t edge, int64_t weight);

static inline const struct adjacency *graph_links(const struct graph *graph, uint32_t node)
{
    return &graph->nodes.items[node].links;
}

/* Start reading the lists of the first FETCHED_AT_ONCE of these nodes, and the rows of as many more. */
enum { FETCHED_AT_ONCE = 32 };
void graph_fetch_lists(const struct graph *graph, const uint32_t *nodes, size_t count);

struct sides {
    const struct adjacency *shorter, *longer;
};

static inline struct sides graph_sides(const struct graph *graph, struct edge ends)
{
    const struct adjacency *low = graph_links(graph, ends.low);
    const struct adjacency *high = graph_links(graph, ends.high);
    return low->degree <= high->degree ? (struct sides){low, high} : (struct sides){high, low};
}

/* The edge between two nodes, or 0. */
static inline uint32_t graph_find_edge(const struct graph *graph, uint32_t a, uint32_t b)
{
    const struct adjacency *of_a = graph_links(graph, a);
    const struct adjacency *of_b = graph_links(graph, b);
    return of_a->degree <= of_b->degree ? adjacency_find(of_a, b) : adjacency_find(of_b, a);
}

static inline int64_t graph_weight(const struct graph *graph, uint32_t edge)
{
    return graph->weights.count > 0 ? graph->weights.items[edge] : ACCRETE_MILLION;
}

/* The same as a cast, which is a library call at this width. */
static inline double weight_real(weight_sum sum)
{
    return sum == (int64_t)sum ? (double)(int64_t)sum : (double)sum;
}

/* Weights that add up to `total` can be summed as doubles, exactly and so in any order, once each has
 * been rounded up to a multiple of this power of two. It is 1 unless the total passes 4 × 10^9 units. */
static inline int64_t weight_grain(weight_sum total)
{
    int64_t grain = 1;
    for (total >>= 52; total != 0; total >>= 1) grain *= 2;
    return grain;
}

static inline double graph_summable_weight(const struct graph *graph, uint32_t edge, int64_t grain)
{
    return (double)((graph_weight(graph, edge) + grain - 1) & -grain);
}

#endif
