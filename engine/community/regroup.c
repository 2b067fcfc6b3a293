#include "community/regroup.h"

#include "graph/shared.h"
#include "support/sort.h"

enum {
    LOOK_AHEAD = 4,
    TOGETHER_EDGE_ENDS_MAX = 512,
    /* A node with more neighbours draws others but follows none, which spares reading s between hubs. */
    FOLLOWER_DEGREE_MAX = HUB_DEGREE / 2,
};

/* The mark of a group that is being regrouped. */
static const uint32_t HOME = UINT32_MAX;

void regroup_free(struct regroup *regroup)
{
    leiden_free(&regroup->leiden);
    list_free(regroup->masses);
    list_free(regroup->homes);
    list_free(regroup->nodes);
    list_free(regroup->groups);
    list_free(regroup->spare);
    list_free(regroup->plan);
}

/* Make the members vertices, in order of group and slot. Until put_back, a position is a vertex. */
static void copy_members(struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    struct memory *memory = partition->memory;
    struct leiden *leiden = &regroup->leiden;
    struct level *level = &leiden->level;
    size_t count = 0;
    size_t edge_ends = 0;
    for (size_t i = 0; i < regroup->homes.count; i++) {
        struct group *group = &partition->groups.items[regroup->homes.items[i]];
        sort_indexes(memory, group->members.items, group->members.count, &regroup->spare);
        list_resize(memory, regroup->nodes, count + group->members.count);
        memcpy(regroup->nodes.items + count, group->members.items, group->members.count * sizeof(uint32_t));
        count += group->members.count;
        edge_ends += group->edge_ends;
        group->mark = HOME;
    }
    level->count = (uint32_t)count;
    list_resize(memory, level->starts, count + 1);
    list_resize(memory, level->strengths, count);
    list_resize(memory, level->targets, edge_ends);
    list_resize(memory, level->weights, edge_ends);
    list_resize(memory, leiden->attractors, count);
    list_resize(memory, leiden->restless, count);
    list_resize(memory, regroup->masses, count);
    const uint32_t *slots = regroup->nodes.items;
    uint32_t links = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (vertex + 4 * (size_t)LOOK_AHEAD < count)
            prefetch(&partition->graph->nodes.items[slots[vertex + 4 * (size_t)LOOK_AHEAD]]);
        const struct node *node = &partition->graph->nodes.items[slots[vertex]];
        partition->seats.items[slots[vertex]].position = vertex;
        level->starts.items[vertex] = links;
        level->strengths.items[vertex] = weight_real(node->strength);
        regroup->masses.items[vertex] =
            (struct mass){node->links.degree, attraction_growth(regroup->field, node)};
        links += node->links.degree;
    }
    level->starts.items[count] = links;
}

/* The first group's positions are right as they are. */
static void put_back(const struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    for (size_t i = 1; i < regroup->homes.count; i++) {
        const index_list *members = &partition->groups.items[regroup->homes.items[i]].members;
        for (uint32_t at = 0; at < members->count; at++)
            partition->seats.items[members->items[at]].position = at;
    }
}

/* The number of a neighbouring group among those met so far. */
static uint32_t meet_group(struct regroup *regroup, uint32_t slot)
{
    struct group *group = &regroup->partition->groups.items[slot];
    if (group->mark == 0) {
        list_push(regroup->partition->memory, regroup->groups, slot);
        group->mark = (uint32_t)regroup->groups.count;
    }
    return group->mark - 1;
}

/* Copy one member's links, find its strongest attractor in the group, and note whether it might leave. */
static void copy_links(struct regroup *regroup, uint32_t home, uint32_t vertex, int64_t grain)
{
    const struct partition *partition = regroup->partition;
    const struct group *group = &partition->groups.items[home];
    struct leiden *leiden = &regroup->leiden;
    const struct level *level = &leiden->level;
    const uint32_t node = regroup->nodes.items[vertex];
    const struct adjacency links = *graph_links(partition->graph, node);
    const uint32_t *shared =
        links.degree <= FOLLOWER_DEGREE_MAX ? shared_of_node(partition->graph, node) : NULL;
    uint32_t *targets = level->targets.items + level->starts.items[vertex];
    double *weights = level->weights.items + level->starts.items[vertex];
    struct attractor best = attractor_none();
    double inside = 0;
    for (uint32_t i = 0; i < links.degree; i++) {
        const struct seat seat = partition->seats.items[links.neighbours[i]];
        weights[i] = graph_summable_weight(partition->graph, adjacency_edges(&links)[i], grain);
        if (seat.group != home && partition->groups.items[seat.group].mark != HOME) {
            targets[i] = level->count + meet_group(regroup, seat.group);
            continue;
        }
        targets[i] = seat.position;
        inside += weights[i];
        if (shared == NULL) continue;
        const struct mass mass = regroup->masses.items[seat.position];
        attractor_offer(&best, seat.position,
                        attraction_structure(regroup->field, mass.degree, links.degree, shared[i]) +
                            mass.growth);
    }
    const double strength = level->strengths.items[vertex];
    const double stay = inside - leiden->penalty * strength * (weight_real(group->volume) - strength);
    leiden->attractors.items[vertex] = best.node;
    leiden->restless.items[vertex] = strength - inside > stay + leiden->node_margin * strength;
}

static void prefetch_links(const struct regroup *regroup, size_t vertex)
{
    const struct partition *partition = regroup->partition;
    const struct graph *graph = partition->graph;
    if (vertex + 2 * (size_t)LOOK_AHEAD < regroup->nodes.count)
        adjacency_prefetch(graph_links(graph, regroup->nodes.items[vertex + 2 * (size_t)LOOK_AHEAD]));
    if (vertex + LOOK_AHEAD >= regroup->nodes.count) return;
    const struct adjacency *links = graph_links(graph, regroup->nodes.items[vertex + LOOK_AHEAD]);
    for (uint32_t i = 0; i < links->degree && i < ADJACENCY_SCANNED_MAX; i++) {
        prefetch(&partition->seats.items[links->neighbours[i]]);
        prefetch(&graph->triangles.items[adjacency_edges(links)[i]]);
    }
}

/* Label the neighbouring groups in order of slot, not in the order in which they were met. */
static void label_groups(struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    struct memory *memory = partition->memory;
    struct leiden *leiden = &regroup->leiden;
    struct level *level = &leiden->level;
    const uint32_t neighbours = (uint32_t)regroup->groups.count;
    sort_indexes(memory, regroup->groups.items, neighbours, &regroup->spare);
    for (size_t i = 0; i < regroup->homes.count; i++)
        list_push(memory, regroup->groups, regroup->homes.items[i]);
    leiden->neighbour_count = neighbours;
    list_resize(memory, leiden->volumes, regroup->groups.count);
    list_resize(memory, level->labels, (size_t)level->count + neighbours);
    for (uint32_t label = 0, vertex = 0; label < regroup->groups.count; label++) {
        struct group *group = &partition->groups.items[regroup->groups.items[label]];
        leiden->volumes.items[label] = weight_real(group->volume);
        if (label < neighbours)
            level->labels.items[level->count + group->mark - 1] = label;
        else
            for (size_t left = group->members.count; left > 0; left--) level->labels.items[vertex++] = label;
        group->mark = 0;
    }
}

/* One pass over the home groups, whose total volume is given. Several groups are always taken afresh. */
static bool find_better(struct regroup *regroup, weight_sum volume)
{
    const int64_t grain = weight_grain(volume);
    regroup->groups.count = 0;
    copy_members(regroup);
    for (uint32_t vertex = 0; vertex < regroup->nodes.count; vertex++) {
        prefetch_links(regroup, vertex);
        copy_links(regroup, regroup->homes.items[0], vertex, grain);
    }
    put_back(regroup);
    label_groups(regroup);
    return leiden_run(&regroup->leiden, regroup->homes.count > 1);
}

/* Some gains need two communities to change at once, which a pass over one cannot find. So where a group and
 * all its neighbours are small, they are solved together from scratch. */
static bool find_better_together(struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    const size_t count = regroup->groups.count;
    if (count < 2) return false;
    weight_sum volume = 0;
    uint64_t edge_ends = 0;
    regroup->homes.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &partition->groups.items[regroup->groups.items[i]];
        volume += group->volume;
        edge_ends += group->edge_ends;
        if (edge_ends > TOGETHER_EDGE_ENDS_MAX) return false;
        list_push(partition->memory, regroup->homes, regroup->groups.items[i]);
    }
    return find_better(regroup, volume);
}

void regroup_plan(struct regroup *regroup, uint32_t group, double penalty, uint32_t turn)
{
    struct partition *partition = regroup->partition;
    struct leiden *leiden = &regroup->leiden;
    leiden->penalty = penalty;
    leiden->turn = turn;
    regroup->plan.count = 0;
    regroup->homes.count = 0;
    list_push(partition->memory, regroup->homes, group);
    if (!find_better(regroup, partition->groups.items[group].volume) && !find_better_together(regroup))
        return;

    list_extend(partition->memory, regroup->groups, leiden->volumes.count);
    for (size_t vertex = 0; vertex < leiden->result.count; vertex++) {
        const uint32_t node = regroup->nodes.items[vertex];
        uint32_t *to = &regroup->groups.items[leiden->result.items[vertex]];
        if (*to == 0) *to = partition_open_group(partition);
        if (*to != partition_group_of(partition, node))
            list_push(partition->memory, regroup->plan, (struct transfer){node, *to});
    }
}
