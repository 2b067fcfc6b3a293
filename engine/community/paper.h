/* The `paper` method: each node follows its strongest attractor among the neighbours that pull it harder
 * than it pulls them, and the trees are the communities. Ties go to the higher degree, then the older node.
 *
 * The structural term of G is the same both ways, so "pulls harder" orders all nodes by growth term, degree
 * and age, and no cycle can form. The growth term is sampled: when an edge is added at the node or removed
 * from it, and whenever its age has doubled since. The time of that sample is the only stored state.
 *
 * A change at a node may change the choice of each neighbour. To spare a large node that scan, it has a band
 * around its degree and growth. While it stays in the band, only its watchers need to choose again: the
 * neighbours whose choice could turn on where in the band it is. It chooses among its own rivals only: the
 * neighbours that could outrank it. Bands save work and never change a result.
 */
#ifndef ACCRETE_COMMUNITY_PAPER_H
#define ACCRETE_COMMUNITY_PAPER_H

#include "community/forest.h"
#include "community/method.h"
#include "support/heap.h"

/* What ranks a node. */
struct standing {
    double growth, degree;
    uint64_t arrival;
};

struct band {
    struct standing low, high;
    struct adjacency watchers, rivals; /* Used as sets. */
};

struct page {
    double growth;
    int64_t sampled_us;
    double floor;  /* Its leader's pull stays above this while bands hold; −1 if it may lose its leader. */
    uint32_t band; /* 0 for a small node. */
    bool touched, rebanded, undecided;
    bool ageing; /* It is in `by_doubling`. */
};

struct paper {
    struct partition *partition;
    const struct field *field;
    uint32_t band_degree; /* Nodes with more neighbours have a band. */
    struct forest forest;
    LIST(struct page) pages;
    struct slots band_slots;
    LIST(struct band) bands;
    struct heap by_doubling; /* Keyed no later than the time at which a node's age doubles. */

    index_list touched, undecided;
    LIST(struct edge) shaken; /* Pairs whose count of shared neighbours changed, or that are new. */
};

struct method paper_init(struct paper *paper, struct partition *partition, const struct field *field);
void paper_free(struct paper *paper);

/* Sample a node's growth term as of this time. Loading does so for each node with an edge. */
void paper_sample(struct paper *paper, uint32_t node, int64_t time_us);

/* For paper.c: the choice of leaders. */
void leader_review_band(struct paper *paper, uint32_t node);
void leader_forget_edge(struct paper *paper, struct edge ends);
void leader_choose_all(struct paper *paper);
uint32_t leader_from_scratch(const struct paper *paper, uint32_t node);

#endif
