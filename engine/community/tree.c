#include "community/tree.h"

#include "support/sort.h"

#include <stdlib.h>

void trees_free(struct trees *trees)
{
    heap_free(&trees->by_rank);
    list_free(trees->reached);
    list_free(trees->stranded);
    list_free(trees->pieces);
    list_free(trees->split_off);
}

/* A neighbour in the node's group that is fastened and ranks below `rank`, or 0. */
static uint32_t find_parent(const struct partition *partition, uint32_t node, uint64_t rank)
{
    const uint32_t group = partition_group_of(partition, node);
    const struct adjacency *links = graph_links(partition->graph, node);
    for (uint32_t i = 0; i < links->degree; i++) {
        const uint32_t other = links->neighbours[i];
        if (partition_group_of(partition, other) != group) continue;
        const struct member *member = &partition->members.items[other];
        if (!member->loose && member->rank < rank) return other;
    }
    return 0;
}

static void await_parent(struct trees *trees, uint32_t node)
{
    const struct partition *partition = trees->partition;
    prefetch(graph_links(partition->graph, node)->neighbours);
    heap_push(partition->memory, &trees->by_rank, (int64_t)partition->members.items[node].rank, node);
}

static void loosen(struct trees *trees, uint32_t node)
{
    struct partition *partition = trees->partition;
    const uint32_t group = partition_group_of(partition, node);
    partition->members.items[node].loose = true;
    list_push(partition->memory, partition->loose, node);
    const struct adjacency *links = graph_links(partition->graph, node);
    for (uint32_t i = 0; i < links->degree; i++) {
        const uint32_t other = links->neighbours[i];
        struct member *child = &partition->members.items[other];
        if (partition_group_of(partition, other) != group || child->parent != node) continue;
        child->parent = 0;
        child->orphaned = true;
        await_parent(trees, other);
    }
}

/* In order of rank, so that the fate of every lower node is known when an orphan looks for a parent. */
static void adopt_orphans(struct trees *trees)
{
    struct partition *partition = trees->partition;
    for (size_t i = 0; i < partition->orphans.count; i++) {
        const uint32_t node = partition->orphans.items[i];
        if (partition->members.items[node].orphaned) await_parent(trees, node);
    }
    partition->orphans.count = 0;
    while (trees->by_rank.entries.count > 0) {
        const uint32_t node = heap_pop(&trees->by_rank);
        struct member *member = &partition->members.items[node];
        struct group *group = &partition->groups.items[partition_group_of(partition, node)];
        member->orphaned = false;
        if (group->root == 0) {
            group->root = node;
            continue;
        }
        member->parent = find_parent(partition, node, member->rank);
        if (member->parent == 0) loosen(trees, node);
    }
}

static void fasten(struct trees *trees, uint32_t child, uint32_t holder)
{
    struct member *member = &trees->partition->members.items[child];
    member->loose = false;
    member->parent = holder;
    member->rank = ++trees->ranks;
}

/* Fasten `start`, then every loose node of its group that it leads to. They are added to `reached`. */
static void spread(struct trees *trees, uint32_t start, uint32_t parent)
{
    const struct partition *partition = trees->partition;
    const uint32_t group = partition_group_of(partition, start);
    size_t next = trees->reached.count;
    fasten(trees, start, parent);
    list_push(partition->memory, trees->reached, start);
    for (; next < trees->reached.count; next++) {
        const uint32_t node = trees->reached.items[next];
        const struct adjacency *links = graph_links(partition->graph, node);
        for (uint32_t i = 0; i < links->degree; i++) {
            const uint32_t other = links->neighbours[i];
            if (partition_group_of(partition, other) != group || !partition->members.items[other].loose)
                continue;
            fasten(trees, other, node);
            list_push(partition->memory, trees->reached, other);
        }
    }
}

/* Fasten the loose nodes that touch their group's tree, and leave the others in `stranded`. */
static void fasten_loose(struct trees *trees)
{
    struct partition *partition = trees->partition;
    trees->stranded.count = 0;
    for (size_t i = 0; i < partition->loose.count; i++) {
        if (i % FETCHED_AT_ONCE == 0)
            graph_fetch_lists(partition->graph, partition->loose.items + i, partition->loose.count - i);
        const uint32_t node = partition->loose.items[i];
        if (!partition->members.items[node].loose) continue;
        const bool has_tree = partition->groups.items[partition_group_of(partition, node)].root != 0;
        const uint32_t parent = has_tree ? find_parent(partition, node, UINT64_MAX) : 0;
        trees->reached.count = 0;
        if (parent == 0)
            list_push(partition->memory, trees->stranded, node);
        else if (trees->stranded.count == 0)
            fasten(trees, node, parent); /* The loose nodes after it will find it by themselves. */
        else
            spread(trees, node, parent);
    }
    partition->loose.count = 0;
}

static struct piece piece_from(const struct trees *trees, uint32_t group, uint32_t root, size_t first)
{
    struct piece piece = {group,          (uint32_t)(trees->reached.count - first), UINT32_MAX, 0, root,
                          (uint32_t)first};
    for (size_t i = first; i < trees->reached.count; i++) {
        const uint32_t node = trees->reached.items[i];
        if (node < piece.lowest) piece.lowest = node;
        piece.edge_ends += graph_links(trees->partition->graph, node)->degree;
    }
    return piece;
}

/* Give each set of stranded nodes a tree. Roots are picked at scattered places in the list, whose first
 * nodes lie next to the cut: the next cut there would otherwise shake the whole tree loose again. */
static void find_pieces(struct trees *trees)
{
    const struct partition *partition = trees->partition;
    const size_t count = trees->stranded.count;
    const size_t offset = adjacency_hash((uint32_t)trees->ranks) % count;
    trees->reached.count = 0;
    trees->pieces.count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t root = trees->stranded.items[(offset + i) % count];
        if (!partition->members.items[root].loose) continue;
        const size_t first = trees->reached.count;
        spread(trees, root, 0);
        list_push(partition->memory, trees->pieces,
                  piece_from(trees, partition_group_of(partition, root), root, first));
    }
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    if (a->group != b->group) return sort_order(a->group, b->group);
    return a->edge_ends != b->edge_ends ? sort_order(b->edge_ends, a->edge_ends)
                                        : sort_order(a->lowest, b->lowest);
}

/* Add the piece that kept the old tree, for each group that has one. Its nodes are listed only if it may
 * have to move, so that a small cut from a large group stays cheap. `old_ranks` tells them from the rest. */
static void add_rooted_pieces(struct trees *trees, uint64_t old_ranks)
{
    const struct partition *partition = trees->partition;
    const size_t count = trees->pieces.count;
    for (size_t i = 0; i < count; i++)
        partition->groups.items[trees->pieces.items[i].group].mark += trees->pieces.items[i].edge_ends;
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = trees->pieces.items[i].group;
        struct group *group = &partition->groups.items[slot];
        const uint32_t cut_off = group->mark;
        const uint32_t rest = (uint32_t)group->edge_ends - cut_off;
        group->mark = 0;
        if (cut_off == 0 || rest == 0) continue;
        const size_t first = trees->reached.count;
        for (size_t at = 0; rest <= cut_off && at < group->members.count; at++)
            if (partition->members.items[group->members.items[at]].rank <= old_ranks)
                list_push(partition->memory, trees->reached, group->members.items[at]);
        struct piece piece = piece_from(trees, slot, group->root, first);
        piece.edge_ends = rest;
        list_push(partition->memory, trees->pieces, piece);
    }
}

static void separate_pieces(struct trees *trees)
{
    struct partition *partition = trees->partition;
    if (trees->pieces.count > 1)
        qsort(trees->pieces.items, trees->pieces.count, sizeof(struct piece), compare_pieces);
    for (size_t i = 0; i < trees->pieces.count; i++) {
        const struct piece piece = trees->pieces.items[i];
        uint32_t group = piece.group;
        if (i > 0 && trees->pieces.items[i - 1].group == group) {
            group = partition_open_group(partition);
            list_push(partition->memory, trees->split_off, group);
            for (uint32_t at = 0; at < piece.size; at++)
                partition_relabel(partition, trees->reached.items[piece.first + at], group);
        }
        partition->groups.items[group].root = piece.root;
    }
}

void tree_repair(struct trees *trees)
{
    trees->split_off.count = 0;
    adopt_orphans(trees);
    fasten_loose(trees);
    if (trees->stranded.count == 0) return;
    const uint64_t old_ranks = trees->ranks;
    find_pieces(trees);
    add_rooted_pieces(trees, old_ranks);
    separate_pieces(trees);
}

bool tree_rebuild(struct trees *trees)
{
    struct partition *partition = trees->partition;
    for (uint32_t node = 1; node < partition->seats.count; node++) {
        partition->members.items[node].loose = partition_group_of(partition, node) != 0;
        list_push(partition->memory, partition->loose, node);
    }
    tree_repair(trees);
    return trees->split_off.count == 0;
}

bool tree_holds(const struct trees *trees, uint32_t node)
{
    const struct partition *partition = trees->partition;
    const uint32_t group = partition_group_of(partition, node);
    const struct member *member = &partition->members.items[node];
    return partition->groups.items[group].root == node ||
           (partition_group_of(partition, member->parent) == group &&
            partition->members.items[member->parent].rank < member->rank &&
            graph_find_edge(partition->graph, node, member->parent) != 0);
}
