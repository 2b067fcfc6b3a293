/* Who follows whom, and the groups kept equal to the trees that this makes.
 *
 * Leaders may change in any order, provided that no cycle is left at the end. Only the smaller sides of a
 * split or a merge are visited, and a change of leader within a tree costs O(1).
 */
#ifndef ACCRETE_COMMUNITY_FOREST_H
#define ACCRETE_COMMUNITY_FOREST_H

#include "community/partition.h"

struct kin {
    uint32_t leader; /* 0 for a root. */
    uint32_t first_follower, next, previous;
    bool changed; /* In this event; it is then not among its leader's followers yet. */
};

/* A node whose leader is not in its group, and a walk over the nodes below it. */
struct branch {
    uint32_t group, head, at;
};

struct forest {
    struct partition *partition;
    LIST(struct kin) kin;
    index_list changed;
    LIST(struct branch) branches;
};

void forest_free(struct forest *forest);

/* A node that has no edges left gets leader 0. */
void forest_follow(struct forest *forest, uint32_t node, uint32_t leader);

/* Bring the groups into line. `changed` stays readable until the next forest_begin. */
void forest_begin(struct forest *forest);
void forest_settle(struct forest *forest);

#endif
