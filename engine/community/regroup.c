#include "community/regroup.h"

#include "graph/shared.h"
#include "support/sort.h"

enum {
    LOOK_AHEAD = 4,
    /* A node with more neighbours draws others but follows none, which spares reading s between hubs. */
    FOLLOWER_DEGREE_MAX = HUB_DEGREE / 2,
};

void regroup_free(struct regroup *regroup)
{
    leiden_free(&regroup->leiden);
    list_free(regroup->masses);
    list_free(regroup->groups);
    list_free(regroup->spare);
    list_free(regroup->plan);
}

/* Make the members vertices, in order of slot: a member's position is then its vertex. */
static void copy_members(struct regroup *regroup, struct group *group)
{
    const struct partition *partition = regroup->partition;
    struct memory *memory = partition->memory;
    struct leiden *leiden = &regroup->leiden;
    struct level *level = &leiden->level;
    const size_t count = group->members.count;
    sort_indexes(memory, group->members.items, count, &regroup->spare);
    level->count = (uint32_t)count;
    list_resize(memory, level->starts, count + 1);
    list_resize(memory, level->strengths, count);
    list_resize(memory, level->targets, group->edge_ends);
    list_resize(memory, level->weights, group->edge_ends);
    list_resize(memory, leiden->attractors, count);
    list_resize(memory, leiden->restless, count);
    list_resize(memory, regroup->masses, count);
    uint32_t links = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (vertex + 4 * (size_t)LOOK_AHEAD < count)
            prefetch(&partition->graph->nodes.items[group->members.items[vertex + 4 * (size_t)LOOK_AHEAD]]);
        const uint32_t slot = group->members.items[vertex];
        const struct node *node = &partition->graph->nodes.items[slot];
        partition->seats.items[slot].position = vertex;
        level->starts.items[vertex] = links;
        level->strengths.items[vertex] = weight_real(node->strength);
        regroup->masses.items[vertex] =
            (struct mass){node->links.degree, attraction_growth(regroup->field, node)};
        links += node->links.degree;
    }
    level->starts.items[count] = links;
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
    const uint32_t node = group->members.items[vertex];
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
        if (seat.group != home) {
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

static void prefetch_links(const struct regroup *regroup, const struct group *group, size_t vertex)
{
    const struct partition *partition = regroup->partition;
    const struct graph *graph = partition->graph;
    if (vertex + 2 * (size_t)LOOK_AHEAD < group->members.count)
        adjacency_prefetch(graph_links(graph, group->members.items[vertex + 2 * (size_t)LOOK_AHEAD]));
    if (vertex + LOOK_AHEAD >= group->members.count) return;
    const struct adjacency *links = graph_links(graph, group->members.items[vertex + LOOK_AHEAD]);
    for (uint32_t i = 0; i < links->degree && i < ADJACENCY_SCANNED_MAX; i++) {
        prefetch(&partition->seats.items[links->neighbours[i]]);
        prefetch(&graph->triangles.items[adjacency_edges(links)[i]]);
    }
}

/* Label the neighbouring groups in order of slot, not in the order in which they were met. */
static void label_groups(struct regroup *regroup, uint32_t home)
{
    const struct partition *partition = regroup->partition;
    struct memory *memory = partition->memory;
    struct leiden *leiden = &regroup->leiden;
    struct level *level = &leiden->level;
    const uint32_t count = (uint32_t)regroup->groups.count;
    sort_indexes(memory, regroup->groups.items, count, &regroup->spare);
    list_push(memory, regroup->groups, home);
    leiden->neighbour_count = count;
    list_resize(memory, leiden->volumes, (size_t)count + 1);
    list_resize(memory, level->labels, (size_t)level->count + count);
    for (uint32_t vertex = 0; vertex < level->count; vertex++) level->labels.items[vertex] = count;
    for (uint32_t label = 0; label <= count; label++) {
        struct group *group = &partition->groups.items[regroup->groups.items[label]];
        leiden->volumes.items[label] = weight_real(group->volume);
        if (label < count) level->labels.items[level->count + group->mark - 1] = label;
        group->mark = 0;
    }
}

void regroup_plan(struct regroup *regroup, uint32_t group, double penalty, uint32_t turn)
{
    struct partition *partition = regroup->partition;
    struct leiden *leiden = &regroup->leiden;
    struct group *home = &partition->groups.items[group];
    const int64_t grain = weight_grain(home->volume);
    regroup->plan.count = 0;
    regroup->groups.count = 0;
    leiden->penalty = penalty;
    leiden->turn = turn;
    copy_members(regroup, home);
    for (uint32_t vertex = 0; vertex < home->members.count; vertex++) {
        prefetch_links(regroup, home, vertex);
        copy_links(regroup, group, vertex, grain);
    }
    label_groups(regroup, group);
    if (leiden_run(leiden) == 0) return;

    list_extend(partition->memory, regroup->groups, leiden->volumes.count);
    const uint32_t *members = home->members.items;
    for (size_t vertex = 0; vertex < leiden->result.count; vertex++) {
        uint32_t *to = &regroup->groups.items[leiden->result.items[vertex]];
        if (*to == 0) *to = partition_open_group(partition);
        if (*to != group)
            list_push(partition->memory, regroup->plan, (struct transfer){members[vertex], *to});
    }
}
