/* One pass of Leiden (Traag, Waltman and van Eck, 2019) over one community or a few, the rest held still.
 *
 * Its nodes move, gather into clusters within their labels, and the clusters become the nodes of the next
 * level, until nothing more gathers. The first clusters are basins: each node joins its strongest attractor.
 *
 * Vertices 0 to count − 1 are the level's own. Each one after them stands for a neighbouring community and
 * never moves. A label is where a vertex belongs: first those communities, then the home ones, then new ones.
 * Link sums are exact and ties go to the lowest number, so the order of a vertex's links does not matter.
 */
#ifndef ACCRETE_COMMUNITY_LEIDEN_H
#define ACCRETE_COMMUNITY_LEIDEN_H

#include "community/tally.h"

#include <stdbool.h>

struct level {
    uint32_t count;
    index_list starts; /* Vertex v has the links from starts[v] up to starts[v + 1]. */
    index_list targets;
    real_list weights;
    real_list strengths;
    index_list labels; /* Of its own vertices, and then of the neighbouring communities. */
};

struct leiden {
    struct memory *memory;

    /* The caller fills these. */
    struct level level;
    uint32_t neighbour_count;
    real_list volumes;     /* By label. */
    index_list attractors; /* By vertex; UINT32_MAX for none. */
    byte_list restless;    /* By vertex: it might gain by moving alone. */
    double penalty; /* A vertex gains its links to a label, less penalty × its strength × the volume. */
    uint32_t turn;  /* A hash, which varies the order of gathering, so each pass tries other clusters. */
    double node_margin, group_margin; /* A move must gain this share of the mover's strength. */

    double gain;       /* So far, in units of weight. */
    index_list result; /* The final label of each first-level vertex. */

    struct level next;
    struct tally tally;
    index_list clusters, cluster_starts, order;
    real_list cluster_volumes;
    byte_list alone;
};

/* True if `result` holds better labels. With `afresh` the pass starts with every vertex alone, not from their
 * labels, and may well end worse off. */
bool leiden_run(struct leiden *leiden, bool afresh);
void leiden_free(struct leiden *leiden);

#endif
