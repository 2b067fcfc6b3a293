#include "community/moves.h"

#include "support/sort.h"

static const double ROUNDING_MARGIN = 1e-9; /* For a node that is alone, and so has nothing to lose. */

enum { LOOK_AHEAD = 8 };

void moves_free(struct moves *moves)
{
    list_free(moves->queue);
    list_free(moves->spare);
    tally_free(&moves->tally);
}

/* Charge the neighbours whose choice may change now that a node has left `from`. */
static void tell_neighbours(struct moves *moves, uint32_t node, uint32_t from)
{
    struct partition *partition = moves->partition;
    const uint32_t to = partition_group_of(partition, node);
    const struct adjacency links = *graph_links(partition->graph, node);
    for (uint32_t i = 0; i < links.degree; i++) {
        const uint32_t other = links.neighbours[i];
        const uint32_t group = partition_group_of(partition, other);
        if (group == to) continue;
        const double weight = (double)graph_weight(partition->graph, adjacency_edges(&links)[i]);
        partition_cut(partition, other, node);
        moves_charge(moves, other, group == from ? 2 * weight : weight);
    }
}

/* All move before any is told, so that nodes that move together do not unsettle each other. */
void moves_carry_out(struct moves *moves, transfer_list *plan)
{
    struct partition *partition = moves->partition;
    for (size_t i = 0; i < plan->count; i++) {
        prefetch(
            &partition->members.items[plan->items[i + LOOK_AHEAD < plan->count ? i + LOOK_AHEAD : i].node]);
        struct transfer *transfer = &plan->items[i];
        const uint32_t from = partition_group_of(partition, transfer->node);
        partition_move(partition, transfer->node, transfer->group);
        partition->members.items[transfer->node].slack = 0;
        transfer->group = from;
    }
    for (size_t i = 0; i < plan->count; i++)
        tell_neighbours(moves, plan->items[i].node, plan->items[i].group);
}

/* The strongest attractor in the groups whose value in the tally is above `bar`. */
static struct attractor strongest_above(struct moves *moves, uint32_t node, double bar)
{
    const struct partition *partition = moves->partition;
    const struct adjacency *links = graph_links(partition->graph, node);
    index_list *among = &moves->spare;
    list_reserve(partition->memory, *among, links->degree);
    among->count = 0;
    for (uint32_t i = 0; i < links->degree; i++) {
        const uint32_t other = links->neighbours[i];
        among->items[among->count] = other;
        among->count += moves->tally.sums.items[partition_group_of(partition, other)] > bar;
    }
    return among->count > 0 ? attraction_strongest(partition->graph, moves->field, node, among)
                            : attractor_none();
}

/* Leave in the tally what the node would gain by belonging to each group that it has a link to. Returns
 * that for its own group. */
static double tally_gains(struct moves *moves, uint32_t node)
{
    const struct partition *partition = moves->partition;
    const struct node *examined = &partition->graph->nodes.items[node];
    const struct adjacency links = examined->links;
    const uint32_t own = partition_group_of(partition, node);
    const int64_t grain = weight_grain(examined->strength);
    const double cost = objective_penalty(moves->objective, partition->graph) *
                        objective_node_mass(moves->objective, examined);
    tally_prepare(partition->memory, &moves->tally, partition->groups.count);
    struct tally tally = moves->tally;
    for (uint32_t i = 0; i < links.degree; i++)
        tally_add(&tally, partition_group_of(partition, links.neighbours[i]),
                  graph_summable_weight(partition->graph, adjacency_edges(&links)[i], grain));
    moves->tally = tally;
    const double stay = tally.sums.items[own] -
                        cost * objective_others(moves->objective, &partition->groups.items[own], examined);
    for (size_t i = 0; i < tally.labels.count; i++) {
        const uint32_t group = tally.labels.items[i];
        double *gain = &tally.sums.items[group];
        *gain = group == own
                    ? stay
                    : *gain - cost * objective_group_mass(moves->objective, &partition->groups.items[group]);
    }
    return stay;
}

/* The highest gain in the tally outside group `except`; being alone gains 0. */
static double best_rival(const struct tally *tally, uint32_t except)
{
    double best = 0;
    for (size_t i = 0; i < tally->labels.count; i++) {
        const uint32_t group = tally->labels.items[i];
        if (group != except && tally->sums.items[group] > best) best = tally->sums.items[group];
    }
    return best;
}

static void examine(struct moves *moves, uint32_t node)
{
    struct partition *partition = moves->partition;
    struct tally *tally = &moves->tally;
    const uint32_t own = partition_group_of(partition, node);
    const double scale = objective_unit(moves->objective) *
                         objective_node_mass(moves->objective, &partition->graph->nodes.items[node]);
    const bool alone = partition->groups.items[own].members.count == 1;
    const double stay = tally_gains(moves, node);
    const double bar = stay + (alone ? ROUNDING_MARGIN : NODE_MARGIN) * scale;

    uint32_t to = own;
    size_t accepted = 0;
    for (size_t i = 0; i < tally->labels.count; i++) {
        if (tally->sums.items[tally->labels.items[i]] <= bar) continue;
        to = tally->labels.items[i];
        accepted++;
    }
    if (accepted > 1) to = partition_group_of(partition, strongest_above(moves, node, bar).node);
    double slack = (accepted > 0 ? tally->sums.items[to] + NODE_MARGIN * scale : bar) - best_rival(tally, to);
    tally_clear(tally);
    if (accepted == 0 && bar < 0) {
        to = partition_open_group(partition);
        slack = 0;
    }

    struct member *member = &partition->members.items[node];
    member->slack = (float)slack;
    member->changes = 0;
    changed_add(partition->memory, &partition->graph->node_slots.changed, node);
    if (to == own) return;
    partition_move(partition, node, to);
    tell_neighbours(moves, node, own);
    if (accepted > 0) partition_mark_drawn(partition, node);
    if (slack < 0) moves_enqueue(moves, node);
}

/* Keep a node with too many neighbours alone, and free it when it has fewer again. True if it is kept. */
static bool keep_apart(struct moves *moves, uint32_t node)
{
    struct partition *partition = moves->partition;
    const uint32_t own = partition_group_of(partition, node);
    const bool crowded = objective_is_crowded(moves->objective, partition->graph, node);
    if (crowded == partition->groups.items[own].barred) return crowded;
    if (partition->groups.items[own].members.count > 1)
        partition_move(partition, node, partition_open_group(partition));
    partition->groups.items[partition_group_of(partition, node)].barred = crowded;
    tell_neighbours(moves, node, own);
    return crowded;
}

/* In rounds, each in order of slot: the order in which nodes were queued follows adjacency order. */
void moves_examine_queue(struct moves *moves)
{
    struct partition *partition = moves->partition;
    index_list *queue = &moves->queue;
    while (queue->count > 0) {
        const size_t round = queue->count;
        sort_indexes(partition->memory, queue->items, round, &moves->spare);
        for (size_t i = 0; i < round; i++) {
            if (i % FETCHED_AT_ONCE == 0) graph_fetch_lists(partition->graph, queue->items + i, round - i);
            const uint32_t node = queue->items[i];
            partition->members.items[node].queued = false;
            if (partition_group_of(partition, node) != 0 && !keep_apart(moves, node)) examine(moves, node);
        }
        queue->count -= round;
        memmove(queue->items, queue->items + round, queue->count * sizeof *queue->items);
    }
}

struct attractor moves_explain(struct moves *moves, uint32_t node)
{
    const struct partition *partition = moves->partition;
    tally_prepare(partition->memory, &moves->tally, partition->groups.count);
    tally_add(&moves->tally, partition_group_of(partition, node), 1);
    const struct attractor strongest = strongest_above(moves, node, 0);
    tally_clear(&moves->tally);
    return strongest;
}
