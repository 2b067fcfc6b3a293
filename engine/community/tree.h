/* Keeps every group connected, by a spanning tree in which each node outranks its parent.
 *
 * Losing an edge that is not in the tree costs nothing. A node that has lost its parent takes any neighbour
 * of lower rank, since that cannot be its descendant. Only if there is none does it come loose, and its
 * children try the same. Loose nodes are then fastened wherever they touch the tree, and those that do not
 * touch it have been cut off (after Ramalingam and Reps's algorithm for shortest paths under deletion).
 *
 * The trees depend on adjacency order and are not stored, so nothing that follows from a split may depend
 * on them: the pieces are put in an order of their own before they are given groups.
 */
#ifndef ACCRETE_COMMUNITY_TREE_H
#define ACCRETE_COMMUNITY_TREE_H

#include "community/partition.h"
#include "support/heap.h"

/* A connected part of a group. */
struct piece {
    uint32_t group;
    uint32_t size, lowest; /* Its number of nodes, and the lowest of their slots. */
    uint32_t edge_ends;    /* What it would cost to move. */
    uint32_t root;
    uint32_t first; /* Where its nodes begin in `reached`. */
};

struct trees {
    struct partition *partition;
    uint64_t ranks;
    struct heap by_rank;
    index_list reached, stranded;
    LIST(struct piece) pieces;
    index_list split_off; /* The groups that the last repair made. */
};

void trees_free(struct trees *trees);

/* Mend the trees after moves and removals. Of a group that fell apart, the piece with most edges stays. */
void tree_repair(struct trees *trees);

/* Grow trees for groups that have none. False if a group is not connected. */
bool tree_rebuild(struct trees *trees);

/* True if a node is its group's root, or hangs by an edge from a member of lower rank. */
bool tree_holds(const struct trees *trees, uint32_t node);

#endif
