#include "community/cells.h"

/* A walk costs so much less than a regroup that a step takes this many regions' edge ends. */
enum { REGIONS_AT_ONCE = 2 };

/* Tally a member's links by cell or, with `rivals`, by the place of their sum in a row. */
static void tally_cells(struct survey *survey, uint32_t node, bool rivals)
{
    const struct partition *partition = survey->regroup->partition;
    const struct node *member = &partition->graph->nodes.items[node];
    const struct adjacency links = member->links;
    const int64_t grain = weight_grain(member->strength);
    struct tally tally = survey->regroup->leiden.tally;
    for (uint32_t i = 0; i < links.degree; i++) {
        uint32_t cell = partition->cells.items[links.neighbours[i]];
        if (rivals && cell == CELL_NONE) {
            const uint32_t place =
                survey_rival_place(survey, partition_group_of(partition, links.neighbours[i]));
            cell = place < RIVAL_COUNT ? CELL_COUNT + place : CELL_NONE;
        }
        tally_add(&tally, cell, graph_summable_weight(partition->graph, adjacency_edges(&links)[i], grain));
    }
    survey->regroup->leiden.tally = tally;
}

static void polish(struct survey *survey, uint32_t node, double total_mass)
{
    struct partition *partition = survey->regroup->partition;
    const struct tally *tally = &survey->regroup->leiden.tally;
    const uint32_t own = partition->cells.items[node];
    const double mass = objective_node_mass(survey->regroup->objective, &partition->graph->nodes.items[node]);
    double inside = 0;
    for (size_t i = 0; i < tally->labels.count; i++)
        inside += tally->labels.items[i] != CELL_NONE ? tally->sums.items[tally->labels.items[i]] : 0;
    const double cost = inside / total_mass;
    double *own_mass = &survey_row(survey, own)[SUM_MASS];
    uint32_t best = own;
    double most = tally->sums.items[own] - cost * (*own_mass - mass);
    for (size_t i = 0; i < tally->labels.count; i++) {
        const uint32_t cell = tally->labels.items[i];
        const double gain = tally->sums.items[cell] - cost * survey_row(survey, cell)[SUM_MASS];
        if (cell == CELL_NONE || gain < most || (gain == most && cell > best)) continue;
        best = cell;
        most = gain;
    }
    if (best == own) return;
    *own_mass = *own_mass > mass ? *own_mass - mass : 0;
    survey_row(survey, best)[SUM_MASS] += mass;
    partition_set_cell(partition, node, (uint8_t)best);
}

static void add_up(const struct survey *survey, uint32_t node)
{
    const struct tally *tally = &survey->regroup->leiden.tally;
    double *row = survey_row(survey, survey->regroup->partition->cells.items[node]);
    for (size_t i = 0; i < tally->labels.count; i++)
        row[tally->labels.items[i]] += tally->sums.items[tally->labels.items[i]];
}

bool cells_walk_on(struct survey *survey)
{
    const struct partition *partition = survey->regroup->partition;
    struct tally *tally = &survey->regroup->leiden.tally;
    const index_list *roster = &survey->roster;
    const bool last = survey->round == CELL_ROUNDS;
    const double total_mass = survey_mass(survey);
    tally_prepare(partition->memory, tally, SUM_ROW);
    for (size_t edge_ends = 0; survey->next < roster->count; survey->next++) {
        if (survey->next % FETCHED_AT_ONCE == 0)
            graph_fetch_lists(partition->graph, roster->items + survey->next, roster->count - survey->next);
        const uint32_t node = roster->items[survey->next];
        if (partition->cells.items[node] == CELL_NONE) continue;
        if (edge_ends >= REGIONS_AT_ONCE * survey->region_ends) return false;
        edge_ends += graph_links(partition->graph, node)->degree;
        survey->walked = node;
        tally_cells(survey, node, last);
        if (last)
            add_up(survey, node);
        else if (total_mass > 0)
            polish(survey, node, total_mass);
        tally_clear(tally);
    }
    return true;
}
