#include "community/forest.h"

#include "support/sort.h"

#include <stdlib.h>

void forest_free(struct forest *forest)
{
    list_free(forest->kin);
    list_free(forest->changed);
    list_free(forest->branches);
}

void forest_begin(struct forest *forest)
{
    list_extend(forest->partition->memory, forest->kin, forest->partition->seats.count);
    forest->changed.count = 0;
}

void forest_follow(struct forest *forest, uint32_t node, uint32_t leader)
{
    struct kin *kin = forest->kin.items;
    const struct kin old = kin[node];
    kin[node].leader = leader;
    if (old.changed) return;
    kin[node].changed = true;
    list_push(forest->partition->memory, forest->changed, node);
    if (old.leader == 0) return;
    if (old.next != 0) kin[old.next].previous = old.previous;
    if (old.previous != 0)
        kin[old.previous].next = old.next;
    else
        kin[old.leader].first_follower = old.next;
}

static void join_leader(struct forest *forest, uint32_t node)
{
    struct kin *kin = forest->kin.items;
    kin[node].previous = 0;
    kin[node].next = kin[kin[node].leader].first_follower;
    if (kin[node].next != 0) kin[kin[node].next].previous = node;
    kin[kin[node].leader].first_follower = node;
}

/* The node after `node` in a walk of the tree below `head`, or 0. */
static uint32_t walk_on(const struct forest *forest, uint32_t head, uint32_t node)
{
    const struct kin *kin = forest->kin.items;
    if (kin[node].first_follower != 0) return kin[node].first_follower;
    while (node != head && kin[node].next == 0) node = kin[node].leader;
    return node != head ? kin[node].next : 0;
}

static void add_branch(struct forest *forest, uint32_t group, uint32_t head)
{
    list_push(forest->partition->memory, forest->branches, (struct branch){group, head, head});
}

static int compare_branches(const void *left, const void *right)
{
    return sort_order(((const struct branch *)left)->group, ((const struct branch *)right)->group);
}

/* Every member of a group leads to exactly one of its branches. They are listed by group. */
static void list_branches(struct forest *forest)
{
    struct partition *partition = forest->partition;
    forest->branches.count = 0;
    for (size_t i = 0; i < forest->changed.count; i++) {
        const uint32_t node = forest->changed.items[i];
        if (graph_links(partition->graph, node)->degree == 0) continue;
        if (partition_group_of(partition, node) == 0)
            partition_relabel(partition, node, partition_open_group(partition));
        const uint32_t slot = partition_group_of(partition, node);
        if (partition_group_of(partition, forest->kin.items[node].leader) == slot) {
            join_leader(forest, node);
            continue;
        }
        add_branch(forest, slot, node);
        struct group *group = &partition->groups.items[slot];
        if (group->root != 0 && !forest->kin.items[group->root].changed)
            add_branch(forest, slot, group->root);
        group->root = 0;
    }
    if (forest->branches.count > 1)
        qsort(forest->branches.items, forest->branches.count, sizeof(struct branch), compare_branches);
}

/* Walk a group's branches in step. Each that ends gets a new group, and the last one left keeps the old. */
static void split(struct forest *forest, struct branch *branches, size_t count)
{
    struct partition *partition = forest->partition;
    for (size_t turn = 0; count > 1; turn = turn + 1 < count ? turn + 1 : 0) {
        struct branch *branch = &branches[turn];
        branch->at = walk_on(forest, branch->head, branch->at);
        if (branch->at != 0) continue;
        const struct branch ended = *branch;
        const uint32_t group = partition_open_group(partition);
        for (uint32_t node = ended.head; node != 0; node = walk_on(forest, ended.head, node))
            partition_relabel(partition, node, group);
        partition->groups.items[group].root = ended.head;
        *branch = branches[--count];
        branches[count] = ended;
    }
    partition->groups.items[branches->group].root = branches->head;
}

static void merge(struct partition *partition, uint32_t lower, uint32_t upper)
{
    struct group *groups = partition->groups.items;
    const bool upwards = groups[lower].members.count <= groups[upper].members.count;
    const uint32_t kept = upwards ? upper : lower;
    index_list *moving = &groups[upwards ? lower : upper].members;
    groups[kept].root = groups[upper].root;
    while (moving->count > 0) partition_relabel(partition, moving->items[moving->count - 1], kept);
}

void forest_settle(struct forest *forest)
{
    struct partition *partition = forest->partition;
    list_branches(forest);
    struct branch *branches = forest->branches.items;
    for (size_t first = 0, end = 0; first < forest->branches.count; first = end) {
        while (end < forest->branches.count && branches[end].group == branches[first].group) end++;
        split(forest, branches + first, end - first);
    }
    for (size_t i = 0; i < forest->branches.count; i++) {
        const uint32_t head = branches[i].head;
        const uint32_t leader = forest->kin.items[head].leader;
        if (leader == 0) continue;
        join_leader(forest, head);
        merge(partition, partition_group_of(partition, head), partition_group_of(partition, leader));
    }
    for (size_t i = 0; i < forest->changed.count; i++)
        forest->kin.items[forest->changed.items[i]].changed = false;
}
