/* Works out how one group would best be divided among itself, its neighbours and new groups. */
#ifndef ACCRETE_COMMUNITY_REGROUP_H
#define ACCRETE_COMMUNITY_REGROUP_H

#include "community/leiden.h"
#include "community/partition.h"
#include "graph/attraction.h"

struct transfer {
    uint32_t node, to;
};

/* What G needs to know of a member. */
struct mass {
    double degree, growth;
};

struct regroup {
    struct partition *partition;
    const struct field *field;
    struct leiden leiden;
    LIST(struct mass) masses;
    index_list homes;  /* The groups that are being regrouped. */
    index_list nodes;  /* Theirs, by vertex. */
    index_list groups; /* By label. */
    index_list spare;
    LIST(struct transfer) plan;
};

void regroup_free(struct regroup *regroup);

/* Fill `plan`, and open the new groups that it names. No node is moved. O(the group's edges). */
void regroup_plan(struct regroup *regroup, uint32_t group, double penalty, uint32_t turn);

#endif
