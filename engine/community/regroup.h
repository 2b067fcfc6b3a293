/* Works out how one group, or a region of one, would best be divided among itself, its neighbours and new
 * groups. It copies the nodes and their links out of the graph, for leiden.h. */
#ifndef ACCRETE_COMMUNITY_REGROUP_H
#define ACCRETE_COMMUNITY_REGROUP_H

#include "community/leiden.h"
#include "community/moves.h"

struct regroup {
    struct partition *partition;
    const struct field *field;
    struct objective objective;
    struct leiden leiden; /* The caller sets its penalty, margin and turn. */
    index_list nodes;     /* By vertex. */
    index_list groups;    /* By label: the neighbouring groups, and then the home ones. */
    transfer_list plan;

    index_list homes;
    index_list seats; /* By vertex. */
    index_list outer_links;
    real_list outer_weights; /* By link: the weight of the links before it that lead to other groups. */
    index_list numbers;      /* By group: its place + 1 among those met. 0 between uses. */
    index_list spare;
};

/* Between events, it can be used again afterwards. */
void regroup_free(struct regroup *regroup);

/* Fill `plan`, and open the new groups that it names. No node is moved. O(the group's edges). */
void regroup_whole(struct regroup *regroup, uint32_t group);

/* The same for just the members in `nodes`, which are in order of slot and have these edge ends. The others
 * are the first outsiders: one for each of their `cells`. */
void regroup_region(struct regroup *regroup, uint32_t group, size_t edge_ends, uint32_t cells,
                    double cluster_max);

/* Fill `plan` from a run whose `result` is by place in `nodes`. */
void regroup_plan(struct regroup *regroup);

/* Where most of a group is to join a smaller one, reach the same communities by the opposite moves. */
void regroup_shorten_plan(struct regroup *regroup, uint32_t home);

#endif
