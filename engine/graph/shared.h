/* The number of neighbours that the two ends of each edge share, kept current on every event.
 *
 * Each edge counts the triangles that it is in, except those with two or more hubs: linking two hubs would
 * otherwise cost as many steps as they have common neighbours. Those triangles are counted when they are
 * read. So an event costs at most about `hub_degree` steps, and every value read is exact, whichever nodes
 * happen to be hubs.
 */
#ifndef ACCRETE_GRAPH_SHARED_H
#define ACCRETE_GRAPH_SHARED_H

#include "graph/graph.h"

/* A node becomes a hub above this degree, and stays one until it is down to half of it. */
enum { HUB_DEGREE = 1024 };

/* Count (+1) or uncount (−1) the triangles of an edge, on it and on their other two sides. */
void shared_count_edge(struct graph *graph, uint32_t edge, int change);
void shared_switch_hub(struct graph *graph, uint32_t node);

/* Call when a node's degree has changed. */
static inline void shared_review_hub(struct graph *graph, uint32_t node)
{
    const uint32_t degree = graph_links(graph, node)->degree;
    if (graph->is_hub.items[node] ? degree <= graph->hub_degree / 2 : degree > graph->hub_degree)
        shared_switch_hub(graph, node);
}

/* For one edge. O(1) unless an end is a hub. */
uint32_t shared_of_edge(const struct graph *graph, uint32_t edge);

/* For each edge of a node, in adjacency order. Valid until the next call. */
const uint32_t *shared_of_node(struct graph *graph, uint32_t node);

/* From the adjacency lists alone. O(the smaller degree). */
uint32_t shared_recount(const struct graph *graph, uint32_t edge);

#endif
