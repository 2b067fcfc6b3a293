#include "community/regroup.h"

#include "support/sort.h"

#include <math.h>

/* Basins of attraction follow triangles and growth, and so offer clusters that gain alone would not. They
 * cost far more to find, so only small groups try them, and in one pass of several. */
enum { BASIN_EDGE_ENDS_MAX = 4096, BASIN_TURNS = 8 };
enum { TOGETHER_EDGE_ENDS_MAX = 256, TOGETHER_GRAPH_EDGES_MAX = 4096 };

void regroup_free(struct regroup *regroup)
{
    leiden_free(&regroup->leiden);
    list_free(regroup->nodes);
    list_free(regroup->groups);
    list_free(regroup->plan);
    list_free(regroup->homes);
    list_free(regroup->seats);
    list_free(regroup->outer_links);
    list_free(regroup->outer_weights);
    list_free(regroup->numbers);
    list_free(regroup->spare);
    *regroup = (struct regroup){.partition = regroup->partition,
                                .field = regroup->field,
                                .objective = regroup->objective,
                                .leiden.memory = regroup->leiden.memory};
}

/* Make `nodes` the vertices. Their links still lead to slots. */
static void copy_nodes(struct regroup *regroup, size_t edge_ends, weight_sum volume)
{
    const struct graph *graph = regroup->partition->graph;
    const uint32_t *slots = regroup->nodes.items;
    const uint32_t count = (uint32_t)regroup->nodes.count;
    const int64_t grain = weight_grain(volume);
    leiden_prepare(&regroup->leiden, count, edge_ends);
    const struct level level = regroup->leiden.level;
    const bool weighted = graph->weights.count > 0;
    uint32_t link = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (vertex % FETCHED_AT_ONCE == 0) graph_fetch_lists(graph, slots + vertex, count - vertex);
        const struct node *node = &graph->nodes.items[slots[vertex]];
        level.starts.items[vertex] = link;
        level.masses.items[vertex] = objective_node_mass(regroup->objective, node);
        memcpy(level.targets.items + link, node->links.neighbours, node->links.degree * sizeof(uint32_t));
        for (uint32_t i = 0; weighted && i < node->links.degree; i++)
            level.weights.items[link + i] =
                (float)graph_summable_weight(graph, adjacency_edges(&node->links)[i], grain);
        link += node->links.degree;
    }
    level.starts.items[count] = link;
    if (weighted) return;
    const float unit = (float)graph_summable_weight(graph, 0, grain);
    for (uint32_t at = 0; at < link; at++) level.weights.items[at] = unit;
}

/* While a node is a vertex, its seat holds that vertex and this bit. */
static const uint32_t VERTEX_BIT = UINT32_C(1) << 31;

static void swap_seats(struct regroup *regroup, bool take)
{
    uint32_t *seats = regroup->partition->seats.items;
    list_resize(regroup->partition->memory, regroup->seats, regroup->nodes.count);
    for (uint32_t vertex = 0; vertex < regroup->nodes.count; vertex++) {
        uint32_t *seat = &seats[regroup->nodes.items[vertex]];
        const uint32_t old = *seat;
        *seat = take ? VERTEX_BIT | vertex : regroup->seats.items[vertex];
        regroup->seats.items[vertex] = old;
    }
}

/* Point the links between vertices at them, and list the others in `outer_links`. One flat loop with no
 * branch lets the cache misses overlap. */
static void sort_links(struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    const struct level level = regroup->leiden.level;
    const uint32_t links = level.starts.items[level.count];
    list_reserve(partition->memory, regroup->outer_links, (size_t)links + 1);
    list_reserve(partition->memory, regroup->outer_weights, (size_t)links + 1);
    const uint32_t *seats = partition->seats.items;
    uint32_t *outer_links = regroup->outer_links.items;
    double *outer_weights = regroup->outer_weights.items;
    size_t count = 0;
    double weight = 0;
    for (uint32_t link = 0; link < links; link++) {
        const uint32_t node = level.targets.items[link];
        const uint32_t seat = seats[node];
        const uint32_t outer = seat < VERTEX_BIT;
        level.targets.items[link] = (node & -outer) | ((seat ^ VERTEX_BIT) & (outer - 1));
        outer_links[count] = link;
        count += outer;
        outer_weights[link] = weight;
        weight += level.weights.items[link] * (float)outer;
    }
    outer_weights[links] = weight;
    regroup->outer_links.count = count;
}

/* For each vertex, its strongest attractor among the others, or else itself. Call it while they are seated.
 */
static void find_attractors(struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    index_list *among = &regroup->spare;
    list_resize(partition->memory, regroup->leiden.attractors, regroup->nodes.count);
    for (uint32_t vertex = 0; vertex < regroup->nodes.count; vertex++) {
        const uint32_t node = regroup->nodes.items[vertex];
        const struct adjacency *links = graph_links(partition->graph, node);
        among->count = 0;
        for (uint32_t i = 0; i < links->degree; i++)
            if (partition->seats.items[links->neighbours[i]] >= VERTEX_BIT)
                list_push(partition->memory, *among, links->neighbours[i]);
        uint32_t attractor = among->count > 0 ? among->items[0] : node;
        if (among->count > 1)
            attractor = attraction_strongest(partition->graph, regroup->field, node, among).node;
        regroup->leiden.attractors.items[vertex] = partition->seats.items[attractor] ^ VERTEX_BIT;
    }
}

/* Make an outsider of each neighbouring group, after the `cells` that are home's. The groups are labelled in
 * order of slot, not in the order in which they were met. */
static void label_groups(struct regroup *regroup, uint32_t home, uint32_t cells)
{
    const struct partition *partition = regroup->partition;
    struct leiden *leiden = &regroup->leiden;
    struct level *level = &leiden->level;
    index_list *groups = &regroup->groups;
    list_extend(partition->memory, regroup->numbers, partition->groups.count);
    list_reserve(partition->memory, *groups, regroup->outer_links.count + 1);
    uint32_t *numbers = regroup->numbers.items;
    const uint32_t before_first = level->count + cells - 1;
    uint32_t met = 0;
    for (size_t i = 0; i < regroup->outer_links.count; i++) {
        uint32_t *target = &level->targets.items[regroup->outer_links.items[i]];
        const uint32_t slot = partition_group_of(partition, *target);
        if (slot == home) {
            *target = level->count + partition->cells.items[*target];
            continue;
        }
        const uint32_t is_new = numbers[slot] == 0;
        groups->items[met] = slot;
        met += is_new;
        numbers[slot] |= met & -is_new;
        *target = before_first + numbers[slot];
    }
    sort_indexes(partition->memory, groups->items, met, &regroup->spare);
    groups->items[met] = home;
    groups->count = (size_t)met + 1;

    leiden->outsiders = cells + met;
    list_resize(partition->memory, leiden->label_masses, groups->count);
    list_resize(partition->memory, level->labels, (size_t)level->count + leiden->outsiders);
    for (uint32_t vertex = 0; vertex <= before_first; vertex++) level->labels.items[vertex] = met;
    for (uint32_t label = 0; label <= met; label++) {
        const uint32_t slot = groups->items[label];
        leiden->label_masses.items[label] =
            objective_group_mass(regroup->objective, &partition->groups.items[slot]);
        if (label < met) level->labels.items[before_first + numbers[slot]] = label;
        numbers[slot] = 0;
    }
}

/* Copy `nodes` out of the graph as the first level, all with the label of `home`. */
static void copy_level(struct regroup *regroup, uint32_t home, uint32_t cells, size_t edge_ends,
                       weight_sum volume)
{
    struct leiden *leiden = &regroup->leiden;
    const struct level *level = &leiden->level;
    regroup->plan.count = 0;
    swap_seats(regroup, true);
    copy_nodes(regroup, edge_ends, volume);
    sort_links(regroup);
    if (edge_ends <= BASIN_EDGE_ENDS_MAX && leiden->turn / 2 % BASIN_TURNS == 0) find_attractors(regroup);
    swap_seats(regroup, false);
    label_groups(regroup, home, cells);
    leiden->first_margin = (struct margin){NODE_MARGIN * objective_unit(regroup->objective), 0};
    leiden->cluster_max = INFINITY;
    const double home_mass = leiden->label_masses.items[regroup->groups.count - 1];
    const double *outer = regroup->outer_weights.items;
    for (uint32_t vertex = 0; vertex < level->count; vertex++) {
        const double mass = level->masses.items[vertex];
        const double strength =
            regroup->objective.is_cpm
                ? weight_real(regroup->partition->graph->nodes.items[regroup->nodes.items[vertex]].strength)
                : mass;
        const double outside = outer[level->starts.items[vertex + 1]] - outer[level->starts.items[vertex]];
        leiden->restless.items[vertex] =
            leiden_is_restless(leiden, mass, home_mass, strength - outside, outside, leiden->first_margin);
    }
}

/* Some gains need two communities to change at once, which a pass over one cannot find. So in a small graph,
 * where that matters, a small group and its small neighbours are solved together from scratch. */
static void regroup_together(struct regroup *regroup)
{
    const struct partition *partition = regroup->partition;
    struct leiden *leiden = &regroup->leiden;
    index_list *homes = &regroup->homes;
    weight_sum volume = 0;
    uint64_t edge_ends = 0;
    if (slots_in_use(&partition->graph->edge_slots) > TOGETHER_GRAPH_EDGES_MAX) return;
    homes->count = 0;
    for (size_t i = 0; i < regroup->groups.count; i++) {
        const struct group *group = &partition->groups.items[regroup->groups.items[i]];
        if (group->barred) continue;
        volume += group->volume;
        edge_ends += group->edge_ends;
        if (edge_ends > TOGETHER_EDGE_ENDS_MAX) return;
        list_push(partition->memory, *homes, regroup->groups.items[i]);
    }
    if (homes->count < 2) return;
    regroup->nodes.count = 0;
    for (size_t i = 0; i < homes->count; i++)
        partition_list_members(partition, homes->items[i], &regroup->nodes, &regroup->spare);
    copy_level(regroup, homes->items[0], 0, edge_ends, volume);
    size_t vertex = partition->groups.items[homes->items[0]].members.count;
    for (size_t i = 1; i < homes->count; i++) {
        const struct group *group = &partition->groups.items[homes->items[i]];
        for (size_t left = group->members.count; left > 0; left--)
            leiden->level.labels.items[vertex++] = (uint32_t)regroup->groups.count;
        list_push(partition->memory, regroup->groups, homes->items[i]);
        list_push(partition->memory, leiden->label_masses, objective_group_mass(regroup->objective, group));
    }
    if (leiden_run(leiden, true)) regroup_plan(regroup);
}

void regroup_whole(struct regroup *regroup, uint32_t group)
{
    const struct partition *partition = regroup->partition;
    regroup->nodes.count = 0;
    partition_list_members(partition, group, &regroup->nodes, &regroup->spare);
    copy_level(regroup, group, 0, partition->groups.items[group].edge_ends,
               partition->groups.items[group].volume);
    if (!leiden_run(&regroup->leiden, false)) {
        regroup_together(regroup);
        return;
    }
    regroup_plan(regroup);
    regroup_shorten_plan(regroup, group);
}

void regroup_region(struct regroup *regroup, uint32_t group, size_t edge_ends, uint32_t cells,
                    double cluster_max)
{
    copy_level(regroup, group, cells, edge_ends, regroup->partition->groups.items[group].volume);
    regroup->leiden.cluster_max = cluster_max;
    if (leiden_run(&regroup->leiden, false)) regroup_plan(regroup);
}

void regroup_plan(struct regroup *regroup)
{
    struct partition *partition = regroup->partition;
    list_extend(partition->memory, regroup->groups, regroup->leiden.label_masses.count);
    for (uint32_t vertex = 0; vertex < regroup->nodes.count; vertex++) {
        const uint32_t node = regroup->nodes.items[vertex];
        uint32_t *to = &regroup->groups.items[leiden_label(&regroup->leiden, vertex)];
        if (*to == 0) *to = partition_open_group(partition);
        if (*to != partition_group_of(partition, node))
            list_push(partition->memory, regroup->plan, (struct transfer){node, *to});
    }
}

/* The group that most of the plan leads to, if there is one (Boyer and Moore's vote), and how much does. */
static uint32_t main_destination(const struct regroup *regroup, size_t *count)
{
    uint32_t leading = 0;
    size_t lead = 0;
    for (size_t i = 0; i < regroup->plan.count; i++) {
        if (lead == 0) leading = regroup->plan.items[i].group;
        lead = regroup->plan.items[i].group == leading ? lead + 1 : lead - 1;
    }
    *count = 0;
    for (size_t i = 0; i < regroup->plan.count; i++) *count += regroup->plan.items[i].group == leading;
    return leading;
}

void regroup_shorten_plan(struct regroup *regroup, uint32_t home)
{
    const struct partition *partition = regroup->partition;
    const size_t stayers = partition->groups.items[home].members.count - regroup->plan.count;
    if (stayers >= regroup->plan.count) return;
    size_t leavers = 0;
    const uint32_t other = main_destination(regroup, &leavers);
    if (stayers + partition->groups.items[other].members.count >= leavers) return;
    /* A move costs the mover's degree, so a few nodes with a hub among them are better left where they are.
     */
    if (partition->groups.items[other].edge_ends > partition->groups.items[home].edge_ends) return;

    index_list *nodes = &regroup->nodes;
    nodes->count = 0;
    partition_list_members(partition, home, nodes, &regroup->spare);
    const size_t members = nodes->count;
    partition_list_members(partition, other, nodes, &regroup->spare);
    /* The plan is in order of slot too, so it can be widened in place, from the end. */
    size_t planned = regroup->plan.count;
    list_resize(partition->memory, regroup->plan, nodes->count);
    struct transfer *plan = regroup->plan.items;
    for (size_t at = nodes->count; at-- > 0;) {
        uint32_t to = at < members ? other : home;
        if (at < members && planned > 0 && plan[planned - 1].node == nodes->items[at]) {
            to = plan[--planned].group;
            if (to == other) to = 0;
        }
        plan[at] = (struct transfer){nodes->items[at], to};
    }
    regroup->plan.count = 0;
    for (size_t at = 0; at < nodes->count; at++)
        if (plan[at].group != 0) plan[regroup->plan.count++] = plan[at];
}
