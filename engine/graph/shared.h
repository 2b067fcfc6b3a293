/* The number of neighbours that the two ends of an edge share: the s of the structural distance.
 *
 * It is worked out when it is read, in about as many steps as the smaller end has neighbours. A method that
 * reads it for most edges near every event can have each edge keep its count instead.
 */
#ifndef ACCRETE_GRAPH_SHARED_H
#define ACCRETE_GRAPH_SHARED_H

#include "graph/graph.h"

uint32_t shared_count(const struct graph *graph, uint32_t a, uint32_t b);

/* For a graph that keeps counts: add (+1) or drop (−1) an edge's triangles, on all three of their sides. */
void shared_tally_edge(struct graph *graph, uint32_t edge, int change);

#endif
