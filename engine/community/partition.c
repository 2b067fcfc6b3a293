#include "community/partition.h"

#include "support/sort.h"

void partition_init(struct partition *partition, struct graph *graph)
{
    partition->memory = graph->memory;
    partition->graph = graph;
    list_extend(partition->memory, partition->groups, (size_t)1);
    partition_put_node(partition, 0);
}

void partition_free(struct partition *partition)
{
    for (size_t group = 0; group < partition->groups.count; group++)
        list_free(partition->groups.items[group].members);
    list_free(partition->seats);
    list_free(partition->cells);
    list_free(partition->members);
    slots_free(&partition->group_slots);
    list_free(partition->groups);
    list_free(partition->log);
    list_free(partition->opened);
    list_free(partition->loose);
    list_free(partition->orphans);
}

void partition_put_node(struct partition *partition, uint32_t node)
{
    list_extend(partition->memory, partition->seats, (size_t)node + 1);
    list_extend(partition->memory, partition->cells, (size_t)node + 1);
    list_extend(partition->memory, partition->members, (size_t)node + 1);
    partition->members.items[node] = (struct member){0};
}

uint32_t partition_open_group(struct partition *partition)
{
    const uint32_t group = slots_take(partition->memory, &partition->group_slots);
    list_extend(partition->memory, partition->groups, (size_t)group + 1);
    partition->groups.items[group].regrouped_at = partition->edge_changes;
    list_push(partition->memory, partition->opened, group);
    return group;
}

void partition_close_group(struct partition *partition, uint32_t group)
{
    list_free(partition->groups.items[group].members);
    partition->groups.items[group] = (struct group){0};
    slots_give_back(partition->memory, &partition->group_slots, group);
}

static void add_to_group(struct partition *partition, uint32_t slot, weight_sum volume, int64_t edge_ends)
{
    if (slot == 0) return;
    struct group *group = &partition->groups.items[slot];
    group->volume += volume;
    group->edge_ends += (uint64_t)edge_ends;
    changed_add(partition->memory, &partition->group_slots.changed, slot);
}

void partition_seat(struct partition *partition, uint32_t node, uint32_t group)
{
    const struct node *moving = &partition->graph->nodes.items[node];
    const uint32_t old = partition_group_of(partition, node);
    uint32_t *position = &partition->members.items[node].position;
    if (old != 0) {
        index_list *members = &partition->groups.items[old].members;
        const uint32_t last = members->items[--members->count];
        members->items[*position] = last;
        partition->members.items[last].position = *position;
    }
    index_list *members = &partition->groups.items[group].members;
    partition->seats.items[node] = group;
    *position = (uint32_t)members->count;
    if (group != 0) list_push(partition->memory, *members, node);
    add_to_group(partition, old, -moving->strength, -(int64_t)moving->links.degree);
    add_to_group(partition, group, moving->strength, moving->links.degree);
}

static struct member *log_departure(struct partition *partition, uint32_t node)
{
    struct member *member = &partition->members.items[node];
    if (!member->logged)
        list_push(partition->memory, partition->log,
                  (struct departure){node, partition_group_of(partition, node)});
    member->logged = true;
    return member;
}

void partition_mark_drawn(struct partition *partition, uint32_t node)
{
    log_departure(partition, node)->drawn = true;
}

void partition_relabel(struct partition *partition, uint32_t node, uint32_t group)
{
    log_departure(partition, node)->drawn = false;
    partition->cells.items[node] = 0;
    partition_seat(partition, node, group);
    changed_add(partition->memory, &partition->graph->node_slots.changed, node);
}

void partition_move(struct partition *partition, uint32_t node, uint32_t group)
{
    const uint32_t old = partition_group_of(partition, node);
    struct member *member = &partition->members.items[node];
    if (partition->groups.items[old].root == node) partition->groups.items[old].root = 0;
    if (!member->loose && group != 0) list_push(partition->memory, partition->loose, node);
    member->loose = group != 0;
    member->orphaned = false;
    member->parent = 0;
    partition_relabel(partition, node, group);
}

void partition_list_members(const struct partition *partition, uint32_t group, index_list *out,
                            index_list *spare)
{
    const index_list *members = &partition->groups.items[group].members;
    if (members->count == 0) return;
    const size_t first = out->count;
    list_resize(partition->memory, *out, first + members->count);
    memcpy(out->items + first, members->items, members->count * sizeof *members->items);
    sort_indexes(partition->memory, out->items + first, members->count, spare);
}

static void add_inside(struct partition *partition, uint32_t slot, weight_sum weight, int64_t edges)
{
    if (slot == 0) return;
    partition->groups.items[slot].inside_weight += weight;
    partition->groups.items[slot].inside_edges += (uint64_t)edges;
}

static void add_links_within(struct partition *partition, uint32_t node, uint32_t slot, int sign)
{
    const struct graph *graph = partition->graph;
    const struct adjacency links = *graph_links(graph, node);
    const bool weighted = graph->weights.count > 0;
    weight_sum weight = 0;
    int64_t edges = 0;
    for (uint32_t i = 0; i < links.degree && slot != 0; i++) {
        const bool within = partition_group_of(partition, links.neighbours[i]) == slot;
        edges += within;
        if (weighted && within) weight += graph_weight(graph, adjacency_edges(&links)[i]);
    }
    add_inside(partition, slot, sign * (weighted ? weight : (weight_sum)edges * ACCRETE_MILLION),
               sign * edges);
}

/* An event changes its edges before it moves any node. So the moved nodes are put back, and moved again one
 * at a time; meanwhile the log holds where they are going. */
void partition_count_inside(struct partition *partition)
{
    uint32_t *seats = partition->seats.items;
    for (size_t i = 0; i < partition->log.count; i++) {
        struct departure *departure = &partition->log.items[i];
        const uint32_t to = seats[departure->node];
        seats[departure->node] = departure->from;
        departure->from = to;
    }
    for (size_t i = 0; i < partition->log.count; i++) {
        struct departure *departure = &partition->log.items[i];
        const uint32_t to = departure->from;
        departure->from = seats[departure->node];
        if (departure->from == to) continue;
        add_links_within(partition, departure->node, departure->from, -1);
        add_links_within(partition, departure->node, to, 1);
        seats[departure->node] = to;
    }
}

void partition_edge_changed(struct partition *partition, struct edge ends, int64_t weight_change, int links)
{
    const uint32_t low = partition_group_of(partition, ends.low);
    const uint32_t high = partition_group_of(partition, ends.high);
    if (low == high) {
        add_to_group(partition, low, 2 * (weight_sum)weight_change, 2 * (int64_t)links);
        add_inside(partition, low, weight_change, links);
    } else {
        add_to_group(partition, low, weight_change, links);
        add_to_group(partition, high, weight_change, links);
    }
    partition->edge_changes++;
    if (links >= 0) return;
    partition_cut(partition, ends.low, ends.high);
    partition_cut(partition, ends.high, ends.low);
}
