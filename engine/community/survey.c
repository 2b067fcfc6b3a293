#include "community/survey.h"

#include "community/cells.h"
#include "support/sort.h"

#include <math.h>

/* A cluster gathers at most this share of its group, and makes a cell only with this share of its region. */
static const double CLUSTER_SHARE_MAX = 1.0 / 16;
static const double CELL_SHARE_MIN = 1.0 / 64;
/* The sums are not trusted if the group's mass has come to differ from theirs by more than this factor. */
static const double STALENESS = 1.25;

void survey_free(struct survey *survey)
{
    list_free(survey->sums);
    list_free(survey->roster);
    list_free(survey->cell_of);
}

static double mass_of(const struct survey *survey, uint32_t slot)
{
    return objective_group_mass(survey->regroup->objective, &survey->regroup->partition->groups.items[slot]);
}

static bool is_rival(const struct survey *survey, uint32_t slot)
{
    return survey->regroup->partition->groups.items[slot].edge_ends > survey->region_ends;
}

void survey_begin(struct survey *survey, uint32_t group)
{
    struct partition *partition = survey->regroup->partition;
    survey->group = group;
    survey->cells = CELL_REST + 1;
    survey->round = survey->walked = 0;
    memset(survey->rivals, 0, sizeof survey->rivals);
    list_extend(partition->memory, survey->sums, (size_t)CELL_COUNT * SUM_ROW);
    partition_list_members(partition, group, &survey->roster, &survey->regroup->spare);
    for (size_t i = 0; i < survey->roster.count; i++)
        partition_set_cell(partition, survey->roster.items[i], CELL_PENDING);
}

/* ---- A region ---- */

/* Add those of `nodes` that are pending to the region's candidates. */
static void reach(struct regroup *regroup, const uint32_t *nodes, size_t count)
{
    uint8_t *cells = regroup->partition->cells.items;
    list_reserve(regroup->partition->memory, regroup->nodes, regroup->nodes.count + count);
    index_list reached = regroup->nodes;
    for (size_t i = 0; i < count; i++) {
        const uint32_t node = nodes[i];
        const bool pending = cells[node] == CELL_PENDING;
        reached.items[reached.count] = node;
        reached.count += pending;
        cells[node] -= pending; /* CELL_NONE, for as long as the region is grown. */
    }
    regroup->nodes = reached;
}

/* Fill the regroup's `nodes`, and return their edge ends. Each ring of the search is taken in order of slot,
 * because the order in which it was reached follows adjacency order. */
static size_t grow_region(struct survey *survey)
{
    struct regroup *regroup = survey->regroup;
    const struct partition *partition = regroup->partition;
    const struct group *group = &partition->groups.items[survey->group];
    const size_t enough = survey->region_ends * group->members.count / (group->edge_ends + 1);
    index_list *nodes = &regroup->nodes;
    size_t edge_ends = 0;
    size_t taken = 0;
    nodes->count = 0;
    while (edge_ends < survey->region_ends) {
        while (taken == nodes->count && survey->next < survey->roster.count)
            reach(regroup, &survey->roster.items[survey->next++], 1);
        const size_t first = taken;
        const size_t end = nodes->count;
        if (first == end) break;
        sort_indexes(partition->memory, nodes->items + first, end - first, &regroup->spare);
        while (taken < end && edge_ends < survey->region_ends)
            edge_ends += graph_links(partition->graph, nodes->items[taken++])->degree;
        for (size_t at = first; at < end && edge_ends < survey->region_ends && nodes->count <= end + enough;
             at++) {
            if ((at - first) % FETCHED_AT_ONCE == 0)
                graph_fetch_lists(partition->graph, nodes->items + at, end - at);
            const struct adjacency *links = graph_links(partition->graph, nodes->items[at]);
            reach(regroup, links->neighbours, links->degree);
        }
    }
    for (size_t at = 0; at < nodes->count; at++) partition->cells.items[nodes->items[at]] = CELL_PENDING;
    nodes->count = taken;
    sort_indexes(partition->memory, nodes->items, taken, &regroup->spare);
    return edge_ends;
}

/* Give the largest clusters cells of their own, as many as the share of the group seen so far allows. */
static void open_cells(struct survey *survey, uint32_t home_label)
{
    const struct level *level = &survey->regroup->leiden.level;
    double region = 0;
    for (uint32_t vertex = 0; vertex < level->count; vertex++) region += level->masses.items[vertex];
    index_list *large = &survey->regroup->spare;
    large->count = 0;
    for (uint32_t vertex = 0; vertex < level->count; vertex++)
        if (level->labels.items[vertex] == home_label &&
            level->masses.items[vertex] >= CELL_SHARE_MIN * region)
            list_push(survey->regroup->partition->memory, *large, vertex);
    const double mass = mass_of(survey, survey->group);
    const double seen = (survey_mass(survey) + region) / mass;
    while (large->count > 0 && survey->cells < CELL_COUNT &&
           survey->cells - CELL_REST - 1 < seen * (CELL_COUNT - CELL_REST - 1)) {
        uint32_t *largest = large->items;
        for (size_t i = 1; i < large->count; i++)
            if (level->masses.items[large->items[i]] > level->masses.items[*largest])
                largest = &large->items[i];
        survey->cell_of.items[*largest] = (uint8_t)survey->cells++;
        *largest = large->items[--large->count];
    }
}

/* The cell that a cluster has most links to for the cell's mass. By links alone, one cell would swallow most
 * clusters, from both sides of any cut. */
static uint8_t nearest_cell(const struct survey *survey, uint32_t vertex, const double *masses)
{
    const struct level *level = &survey->regroup->leiden.level;
    struct tally *tally = &survey->regroup->leiden.tally;
    for (uint32_t link = level->starts.items[vertex]; link < level->starts.items[vertex + 1]; link++)
        tally_add(tally, survey->cell_of.items[level->targets.items[link]], level->weights.items[link]);
    uint32_t nearest = CELL_REST;
    double most = 0;
    for (size_t i = 0; i < tally->labels.count; i++) {
        const uint32_t cell = tally->labels.items[i];
        if (cell < CELL_REST) continue;
        const double pull = tally->sums.items[cell] / (masses[cell] + level->masses.items[vertex]);
        if (pull < most || (pull == most && cell > nearest)) continue;
        nearest = cell;
        most = pull;
    }
    tally_clear(tally);
    return (uint8_t)nearest;
}

/* Fill `cell_of`, and add to the cells' masses. What has left the group gets CELL_NONE. */
static void choose_cells(struct survey *survey, uint32_t home_label)
{
    const struct level *level = &survey->regroup->leiden.level;
    byte_list *cell_of = &survey->cell_of;
    cell_of->count = 0;
    list_extend(survey->regroup->partition->memory, *cell_of, level->labels.count);
    for (uint32_t cell = CELL_REST; cell < CELL_COUNT; cell++)
        cell_of->items[level->count + cell] = (uint8_t)cell;
    open_cells(survey, home_label);
    double masses[CELL_COUNT];
    for (uint32_t cell = 0; cell < CELL_COUNT; cell++) masses[cell] = survey_row(survey, cell)[SUM_MASS];
    for (uint32_t vertex = 0; vertex < level->count; vertex++)
        masses[cell_of->items[vertex]] += level->masses.items[vertex];
    for (uint32_t vertex = 0; vertex < level->count; vertex++) {
        if (level->labels.items[vertex] != home_label || cell_of->items[vertex] != CELL_NONE) continue;
        cell_of->items[vertex] = nearest_cell(survey, vertex, masses);
        masses[cell_of->items[vertex]] += level->masses.items[vertex];
    }
    for (uint32_t cell = CELL_REST; cell < CELL_COUNT; cell++)
        survey_row(survey, cell)[SUM_MASS] = masses[cell];
}

/* While there is room, the rivals that the region has most links to are added to those that are followed. */
static void choose_rivals(struct survey *survey, uint32_t home_label)
{
    struct regroup *regroup = survey->regroup;
    const struct level *level = &regroup->leiden.level;
    struct tally *tally = &regroup->leiden.tally;
    for (uint32_t link = 0; link < level->starts.items[level->count]; link++)
        tally_add(tally, level->labels.items[level->targets.items[link]], level->weights.items[link]);
    for (uint32_t place; (place = survey_rival_place(survey, 0)) < RIVAL_COUNT;) {
        double most = 0;
        for (uint32_t label = 0; label < home_label; label++) {
            const uint32_t slot = regroup->groups.items[label];
            if (tally->sums.items[label] <= most || !is_rival(survey, slot) ||
                survey_rival_place(survey, slot) < place)
                continue;
            most = tally->sums.items[label];
            survey->rivals[place] = slot;
        }
        if (most == 0) break;
    }
    tally_clear(tally);
}

static void survey_region(struct survey *survey, size_t edge_ends)
{
    struct regroup *regroup = survey->regroup;
    struct partition *partition = regroup->partition;
    regroup_region(regroup, survey->group, edge_ends, CELL_COUNT,
                   CLUSTER_SHARE_MAX * mass_of(survey, survey->group));
    const uint32_t home_label = regroup->leiden.outsiders - CELL_COUNT;
    tally_prepare(partition->memory, &regroup->leiden.tally, SUM_ROW);
    choose_cells(survey, home_label);
    choose_rivals(survey, home_label);
    for (size_t at = 0; at < regroup->nodes.count; at++)
        partition_set_cell(partition, regroup->nodes.items[at],
                           survey->cell_of.items[regroup->leiden.result.items[at]]);
}

/* ---- The cells ---- */

/* The vertices are the cells from CELL_REST on, and the outsiders are the rivals that are still there. */
static void copy_cells(struct survey *survey)
{
    struct regroup *regroup = survey->regroup;
    const struct partition *partition = regroup->partition;
    struct leiden *leiden = &regroup->leiden;
    struct level *level = &leiden->level;
    const uint32_t count = survey->cells - CELL_REST;
    leiden_prepare(leiden, count, (size_t)count * SUM_ROW);
    leiden->outsiders = RIVAL_COUNT;
    leiden->first_margin = leiden->margin;
    leiden->cluster_max = INFINITY;
    list_resize(partition->memory, level->labels, (size_t)count + RIVAL_COUNT);
    list_resize(partition->memory, leiden->label_masses, RIVAL_COUNT + 1);
    list_resize(partition->memory, regroup->groups, RIVAL_COUNT + 1);
    for (uint32_t label = 0; label <= RIVAL_COUNT; label++) {
        const uint32_t slot = label < RIVAL_COUNT ? survey->rivals[label] : survey->group;
        regroup->groups.items[label] = slot;
        leiden->label_masses.items[label] = mass_of(survey, slot);
        if (label < RIVAL_COUNT) level->labels.items[count + label] = label;
    }
    uint32_t link = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        const double *row = survey_row(survey, CELL_REST + vertex);
        level->starts.items[vertex] = link;
        level->masses.items[vertex] = row[SUM_MASS];
        level->labels.items[vertex] = RIVAL_COUNT;
        leiden->restless.items[vertex] = true;
        for (uint32_t target = 0; target < count + RIVAL_COUNT; target++) {
            double weight = 0;
            if (target < count)
                weight =
                    (row[CELL_REST + target] + survey_row(survey, CELL_REST + target)[CELL_REST + vertex]) /
                    2;
            else if (is_rival(survey, survey->rivals[target - count]))
                weight = row[CELL_COUNT + target - count];
            level->targets.items[link] = target;
            level->weights.items[link] = (float)weight;
            link += weight > 0 && target != vertex;
        }
    }
    level->starts.items[count] = link;
}

static void conclude(struct survey *survey)
{
    struct regroup *regroup = survey->regroup;
    struct partition *partition = regroup->partition;
    index_list *result = &regroup->leiden.result;
    const double mass = mass_of(survey, survey->group);
    const double surveyed = survey_mass(survey);
    copy_cells(survey);
    const bool better =
        mass < STALENESS * surveyed && surveyed < STALENESS * mass && leiden_run(&regroup->leiden, false);
    uint32_t by_cell[CELL_COUNT] = {0};
    if (better) memcpy(by_cell + CELL_REST, result->items, result->count * sizeof *by_cell);
    regroup->nodes.count = result->count = 0;
    for (size_t i = 0; i < survey->roster.count; i++) {
        const uint32_t node = survey->roster.items[i];
        const uint8_t cell = partition->cells.items[node];
        if (cell == CELL_NONE) continue;
        partition_set_cell(partition, node, CELL_NONE);
        if (!better) continue;
        list_push(partition->memory, regroup->nodes, node);
        list_push(partition->memory, *result, by_cell[cell]);
    }
    regroup_plan(regroup);
    regroup_shorten_plan(regroup, survey->group);
    survey->group = 0;
    survey->sums.count = survey->roster.count = survey->next = 0;
}

size_t survey_step(struct survey *survey)
{
    survey->regroup->plan.count = 0;
    if (survey->round > CELL_ROUNDS) {
        conclude(survey);
        return 0;
    }
    const size_t edge_ends = survey->round == 0 ? grow_region(survey) : 0;
    if (edge_ends > 0) {
        survey_region(survey, edge_ends);
        return edge_ends;
    }
    if (survey->round == 0 || cells_walk_on(survey)) {
        survey->round++;
        survey->next = survey->walked = 0;
    }
    return 0;
}

bool survey_rebuild(struct survey *survey)
{
    const struct partition *partition = survey->regroup->partition;
    for (uint32_t node = 1; node < partition->members.count; node++) {
        const uint8_t cell = partition->cells.items[node];
        if (cell == CELL_NONE) continue;
        if (partition_group_of(partition, node) != survey->group || cell >= survey->cells) return false;
        if (survey->round > 0 && cell == CELL_PENDING) return false;
        list_push(partition->memory, survey->roster, node);
        survey->next += node <= survey->walked;
    }
    for (size_t place = 0; place < RIVAL_COUNT; place++)
        if (survey->rivals[place] >= partition->groups.count) return false;
    return survey->group < partition->groups.count && survey->cells <= CELL_COUNT &&
           (survey->group == 0 || survey->cells > CELL_REST);
}
