/* What the `guarded` method maximises: the weight inside communities, less a penalty for each pair of
 * members.
 *
 * Joining a community gains the links to it, less penalty × own mass × its mass. Under modularity a node's
 * mass is its strength. Under the constant Potts model (Traag, Van Dooren and Nesterov, 2011) it is 1.
 */
#ifndef ACCRETE_COMMUNITY_OBJECTIVE_H
#define ACCRETE_COMMUNITY_OBJECTIVE_H

#include "community/partition.h"

#include <math.h>

struct objective {
    bool is_cpm;
    double resolution;
    uint64_t max_degree; /* A node with more neighbours is alone in a barred group. */
};

static inline struct objective objective_of(const struct accrete_settings *settings)
{
    return (struct objective){settings->objective == ACCRETE_CPM, accrete_resolution(settings),
                              settings->max_degree > 0 ? (uint64_t)settings->max_degree : UINT64_MAX};
}

static inline bool objective_is_crowded(struct objective objective, const struct graph *graph, uint32_t node)
{
    return graph_links(graph, node)->degree > objective.max_degree;
}

static inline double objective_penalty(struct objective objective, const struct graph *graph)
{
    return objective.is_cpm ? objective.resolution * ACCRETE_MILLION
                            : objective.resolution / (2 * weight_real(graph->total_weight));
}

static inline double objective_node_mass(struct objective objective, const struct node *node)
{
    return objective.is_cpm ? 1 : weight_real(node->strength);
}

static inline double objective_group_mass(struct objective objective, const struct group *group)
{
    if (group->barred) return INFINITY;
    return objective.is_cpm ? (double)(int64_t)group->members.count : weight_real(group->volume);
}

/* The mass of a member's group without it. */
static inline double objective_others(struct objective objective, const struct group *group,
                                      const struct node *member)
{
    return objective.is_cpm ? (double)(int64_t)group->members.count - 1
                            : weight_real(group->volume - member->strength);
}

/* The weight that one unit of mass stands for in a margin. Under CPM that is one edge at resolution 0.2. */
static inline double objective_unit(struct objective objective)
{
    return objective.is_cpm ? 5 * objective.resolution * ACCRETE_MILLION : 1;
}

#endif
