/* Which node is in which group.
 *
 * A group is a community as the methods see it: a slot with members. Its public id is settled only when
 * the event ends (story.h), so a method may move nodes in any way it likes. The partition logs where each
 * moved node began the event, and keeps the spanning trees told (tree.h). Group 0 stands for "none".
 */
#ifndef ACCRETE_COMMUNITY_PARTITION_H
#define ACCRETE_COMMUNITY_PARTITION_H

#include "graph/graph.h"

struct member {
    uint64_t rank;   /* In its group's tree; above its parent's. */
    uint32_t parent; /* 0 for a root. */
    float slack;     /* See moves.h. */
    uint32_t changes;
    uint32_t position; /* In its group's `members`. */
    /* The rest is false between events. */
    bool loose, orphaned; /* Not yet fastened to the tree. */
    bool logged;
    bool queued;
    bool drawn; /* It moved by itself, to an attractor. */
};

struct group {
    weight_sum volume;        /* The strengths of its members. */
    weight_sum inside_weight; /* Of the edges between them, as of the last event's end. */
    uint64_t edge_ends;       /* Their degrees. */
    uint64_t inside_edges;
    double drift;  /* See guarded.h. */
    uint32_t root; /* Of its tree, or 0 if that has left. */
    bool due;
    bool barred; /* It is one node with too many neighbours, which none may join. */
    index_list members;
    uint64_t id;           /* 0 until the end of the event that made it. */
    uint64_t regrouped_at; /* The count of edge changes at its last regroup. */
    uint32_t mark;         /* Working space; 0 between uses. */
};

struct departure {
    uint32_t node, from;
};

struct partition {
    struct memory *memory;
    struct graph *graph;
    index_list seats; /* Each node's group: apart from `members`, because it is read for every neighbour. */
    byte_list cells;  /* By node: see survey.h. A move clears it. */
    LIST(struct member) members;
    struct slots group_slots;
    LIST(struct group) groups;
    LIST(struct departure) log; /* Each node moved in this event, once. */
    index_list opened;          /* The groups made in this event. */
    uint64_t edge_changes;      /* So far. */
    index_list loose, orphans;  /* For tree_repair. */
};

void partition_init(struct partition *partition, struct graph *graph);
void partition_free(struct partition *partition);
void partition_put_node(struct partition *partition, uint32_t node);

/* Make an empty group. Pointers to groups do not survive this. */
uint32_t partition_open_group(struct partition *partition);
/* Free an empty group. Only the end of an event does this, so no slot is reused within one. */
void partition_close_group(struct partition *partition, uint32_t group);

/* Change a node's group and nothing else: for loading. */
void partition_seat(struct partition *partition, uint32_t node, uint32_t group);
/* Change a node's group and log it. Its place in its tree is the caller's concern. */
void partition_relabel(struct partition *partition, uint32_t node, uint32_t group);
/* Move a node, leaving the trees for tree_repair to mend. Call partition_cut for those it leaves. */
void partition_move(struct partition *partition, uint32_t node, uint32_t group);

/* Append a group's members to `out`, in order of slot. */
void partition_list_members(const struct partition *partition, uint32_t group, index_list *out,
                            index_list *spare);

/* Say that a node went where it is now by following an attractor. Its next move undoes this. */
void partition_mark_drawn(struct partition *partition, uint32_t node);

/* Account for a change that the graph has just made. `links` is +1, −1, or 0 for a new weight. */
void partition_edge_changed(struct partition *partition, struct edge ends, int64_t weight_change, int links);

/* Bring the groups' inside edges up to date with the moves in the log. */
void partition_count_inside(struct partition *partition);

static inline uint32_t partition_group_of(const struct partition *partition, uint32_t node)
{
    return partition->seats.items[node];
}

static inline uint64_t partition_id_of(const struct partition *partition, uint32_t node)
{
    return partition->groups.items[partition_group_of(partition, node)].id;
}

static inline void partition_set_cell(struct partition *partition, uint32_t node, uint8_t cell)
{
    partition->cells.items[node] = cell;
    changed_add(partition->memory, &partition->graph->node_slots.changed, node);
}

/* `child` can no longer hang from `holder`, if it did. */
static inline void partition_cut(struct partition *partition, uint32_t child, uint32_t holder)
{
    struct member *member = &partition->members.items[child];
    if (member->parent != holder) return;
    member->parent = 0;
    member->orphaned = true;
    list_push(partition->memory, partition->orphans, child);
}

#endif
