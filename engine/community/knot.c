#include "community/knot.h"

#include "support/sort.h"

/* Nodes with more neighbours are left out, which bounds the work. */
enum { KNOT_DEGREE_MAX = 64 };

struct knot {
    uint32_t count;
    uint32_t nodes[KNOT_DEGREE_MAX + 1];
};

static bool may_join(const struct moves *moves, uint32_t node)
{
    const struct graph *graph = moves->partition->graph;
    return graph_links(graph, node)->degree <= KNOT_DEGREE_MAX &&
           !objective_is_crowded(moves->objective, graph, node);
}

static bool holds(const struct knot *knot, uint32_t node)
{
    bool found = false;
    for (uint32_t i = 0; i < knot->count; i++) found |= knot->nodes[i] == node;
    return found;
}

/* Links and pairs within the knot are met from both ends, so all is counted twice. The sums are exact. */
static double gain_of(const struct moves *moves, const struct knot *knot)
{
    const struct partition *partition = moves->partition;
    weight_sum weight = 0;
    int64_t pairs = 0;
    for (uint32_t at = 0; at < knot->count; at++) {
        const uint32_t own = partition_group_of(partition, knot->nodes[at]);
        const struct adjacency *links = graph_links(partition->graph, knot->nodes[at]);
        for (uint32_t i = 0; i < links->degree; i++) {
            const bool together = partition_group_of(partition, links->neighbours[i]) == own;
            if (together == holds(knot, links->neighbours[i])) continue;
            weight +=
                (weight_sum)(together ? -2 : 1) * graph_weight(partition->graph, adjacency_edges(links)[i]);
        }
        int64_t fellows = 0;
        for (uint32_t i = 0; i < knot->count; i++)
            fellows += partition_group_of(partition, knot->nodes[i]) == own;
        pairs += knot->count - fellows - 2 * ((int64_t)partition->groups.items[own].members.count - fellows);
    }
    return ((double)weight - objective_penalty(moves->objective, partition->graph) * (double)pairs) / 2;
}

void knot_plan(struct moves *moves, struct edge ends, transfer_list *plan)
{
    struct partition *partition = moves->partition;
    plan->count = 0;
    if (!may_join(moves, ends.low) || !may_join(moves, ends.high) ||
        partition_group_of(partition, ends.low) == partition_group_of(partition, ends.high))
        return;
    struct knot knot = {2, {ends.low, ends.high}};
    const struct sides sides = graph_sides(partition->graph, ends);
    for (uint32_t i = 0; i < sides.shorter->degree; i++) {
        const uint32_t node = sides.shorter->neighbours[i];
        if (adjacency_place(sides.longer, node) != 0 && may_join(moves, node))
            knot.nodes[knot.count++] = node;
    }
    if (knot.count == 2 ||
        gain_of(moves, &knot) <= NODE_MARGIN * objective_unit(moves->objective) * knot.count)
        return;
    sort_indexes(partition->memory, knot.nodes, knot.count, &moves->spare);
    const uint32_t group = partition_open_group(partition);
    for (uint32_t i = 0; i < knot.count; i++)
        list_push(partition->memory, *plan, (struct transfer){knot.nodes[i], group});
}
