/* The pull of node i on its neighbour j: G = α·k_i·k_j / r² + γ·n_i / ΔT.
 *
 * r is the structural distance |N[i] ∪ N[j]| / |N[i] ∩ N[j]| over closed neighbourhoods. Only +, × and ÷
 * are used, which IEEE 754 rounds alike everywhere.
 */
#ifndef ACCRETE_GRAPH_ATTRACTION_H
#define ACCRETE_GRAPH_ATTRACTION_H

#include "graph/graph.h"

/* What G depends on besides the graph. */
struct field {
    double alpha;
    int64_t time_scale_us;
    int64_t first_us,
        clock_us; /* The first and the greatest event time; ACCRETE_NO_TIME until there is one. */
};

static inline double attraction_structure(const struct field *field, double degree_i, double degree_j,
                                          double shared)
{
    const double closeness = (shared + 2) / (degree_i + degree_j - shared);
    return field->alpha * degree_i * degree_j * closeness * closeness;
}

/* A node that came before any time was known counts as having joined at the first time. */
static inline int64_t attraction_joined(const struct field *field, const struct node *node)
{
    return node->joined_us != ACCRETE_NO_TIME ? node->joined_us : field->first_us;
}

static inline double attraction_growth_at(const struct field *field, const struct node *node, int64_t time_us)
{
    if (time_us == ACCRETE_NO_TIME) return 0;
    const double age = (double)(time_us - attraction_joined(field, node)) / (double)field->time_scale_us;
    return (1 - field->alpha) * (double)node->gained / (age > 1 ? age : 1);
}

static inline double attraction_growth(const struct field *field, const struct node *node)
{
    return attraction_growth_at(field, node, field->clock_us);
}

/* The strongest attractor seen so far. Among equals the lowest number wins. */
struct attractor {
    uint32_t node;
    double pull;
};

static inline struct attractor attractor_none(void)
{
    return (struct attractor){UINT32_MAX, -1};
}

static inline void attractor_offer(struct attractor *best, uint32_t node, double pull)
{
    if (pull > best->pull || (pull == best->pull && node < best->node))
        *best = (struct attractor){node, pull};
}

/* The strongest attractor of a node among some of its neighbours. */
struct attractor attraction_strongest(const struct graph *graph, const struct field *field, uint32_t node,
                                      const index_list *among);

#endif
