/* One pass of Leiden (Traag, Waltman and van Eck, 2019) over part of the graph, the rest held still.
 *
 * Vertices move, gather into clusters within their labels, and the clusters become the vertices of the next
 * level, until nothing more gathers. Given attractors, the first clusters are their basins.
 *
 * Vertices 0 to count − 1 are the level's own. Those after them are outsiders, which stand for the rest of
 * the graph and never move. A label is where a vertex belongs; new labels follow the given ones. Link sums
 * are exact and ties go to the lowest number, so the order of a vertex's links does not matter.
 */
#ifndef ACCRETE_COMMUNITY_LEIDEN_H
#define ACCRETE_COMMUNITY_LEIDEN_H

#include "community/tally.h"

#include <stdbool.h>

struct level {
    uint32_t count;
    index_list starts; /* Vertex v has the links from starts[v] up to starts[v + 1]. */
    index_list targets;
    LIST(float) weights;
    real_list masses;
    index_list labels; /* Of its own vertices, and then of the outsiders. */
};

/* What a move must gain: a share of the mover's mass, and a weight on top. */
struct margin {
    double share, weight;
};

static inline double margin_for(struct margin margin, double mass)
{
    return margin.share * mass + margin.weight;
}

struct leiden {
    struct memory *memory;

    /* The caller fills these. A run leaves its last level in `level`. */
    struct level level;
    uint32_t outsiders;
    real_list label_masses;
    index_list attractors; /* Empty, or by vertex: the one whose cluster alone it may join at first. */
    byte_list restless;    /* By vertex: it might gain by moving alone. */
    double penalty;        /* A vertex gains its links to a label, less penalty × its mass × the label's. */
    uint32_t turn; /* A hash, which varies the order of gathering, so each pass tries other clusters. */
    struct margin first_margin, margin; /* On the first level, and after. */
    double cluster_max;                 /* The greatest mass that a cluster may gather. */

    double gain;       /* So far, in units of weight. */
    index_list result; /* The vertex of the last level that each first-level vertex became part of. */

    struct level next;
    struct tally tally;
    index_list clusters, cluster_starts, order;
    real_list cluster_masses;
    byte_list alone;
};

/* Make room for a first level, to be filled. */
void leiden_prepare(struct leiden *leiden, uint32_t vertices, size_t links);

/* Whether a vertex could gain by moving, given the weight of its links within its label and to others. */
static inline bool leiden_is_restless(const struct leiden *leiden, double mass, double label_mass,
                                      double inside, double outside, struct margin margin)
{
    return outside > inside - leiden->penalty * mass * (label_mass - mass) + margin_for(margin, mass);
}

/* True if better labels were found. With `afresh` the pass starts with every vertex alone, not from their
 * labels, and may well end worse off. */
bool leiden_run(struct leiden *leiden, bool afresh);

/* After a run, for a vertex of the first level. */
static inline uint32_t leiden_label(const struct leiden *leiden, uint32_t vertex)
{
    return leiden->level.labels.items[leiden->result.items[vertex]];
}

void leiden_free(struct leiden *leiden);

#endif
