#include "community/guarded.h"

#include "graph/shared.h"
#include "support/sort.h"

#include <math.h>

/* A move must gain this share of the mover's strength. Without margins, near ties flap for ever. */
static const double NODE_MARGIN = 0.02;
static const double GROUP_MARGIN = 0.005;
static const double ROUNDING_MARGIN = 1e-9; /* For a node that is alone, and so has nothing to lose. */

/* A group is regrouped after this many changes for each edge end that it has. */
static const double DRIFT_SHARE = 0.15;
/* A change counts by its weight against the group's mean, but within this factor of one change. */
static const double DRIFT_RANGE = 8;

/* The sweep regroups a group once the graph has had edges / SWEEP_EDGES changes for each of its edges, within
 * these bounds. In a small graph each change matters more, and a regroup runs in the cache. */
static const double SWEEP_EDGES = 400000;
static const double SWEEP_SHARE_MIN = 0.05;
static const double SWEEP_SHARE_MAX = 0.5;

/* All groups are reviewed once the total weight is this many times lower than they were made for. */
static const double COLLAPSE = 1.5;
/* In each event that weight sinks by up to this many mean edges, for which drift and the sweep suffice. */
static const double SINKING_EDGES = 4;
/* Splitting a group that is far too coarse takes several passes. Each event and each edge change saves up
 * SAVING edge ends of work, to a limit of SAVED_REVIEWS reviews. */
enum { REVIEW_ROUNDS = 3, SAVING = 8, SAVED_REVIEWS = 3 };

/* A node is examined at most once in degree / PATIENCE changes, which bounds the cost of hubs. */
enum { PATIENCE = 32 };

void guarded_free(struct guarded *guarded)
{
    list_free(guarded->queue);
    list_free(guarded->due);
    list_free(guarded->spare);
    tally_free(&guarded->tally);
    trees_free(&guarded->trees);
    regroup_free(&guarded->regroup);
}

static double clamp(double value, double low, double high)
{
    if (value < low) return low;
    return value < high ? value : high;
}

/* Joining a community gains the links to it, less penalty × own strength × its volume. */
static double penalty_of(const struct guarded *guarded)
{
    return guarded->resolution / (2 * weight_real(guarded->partition->graph->total_weight));
}

static void enqueue(struct guarded *guarded, uint32_t node)
{
    struct member *member = &guarded->partition->members.items[node];
    if (!member->queued) list_push(guarded->partition->memory, guarded->queue, node);
    member->queued = true;
}

static void make_due(struct guarded *guarded, uint32_t slot)
{
    struct group *group = &guarded->partition->groups.items[slot];
    if (!group->due) list_push(guarded->partition->memory, guarded->due, slot);
    group->due = true;
}

static void charge(struct guarded *guarded, uint32_t node, double weight)
{
    struct partition *partition = guarded->partition;
    struct member *member = &partition->members.items[node];
    member->slack -= (float)weight;
    member->changes += member->changes < UINT32_MAX;
    changed_add(partition->memory, &partition->graph->node_slots.changed, node);
    if (member->slack < 0 && member->changes >= graph_links(partition->graph, node)->degree / PATIENCE)
        enqueue(guarded, node);
}

static void add_drift(struct guarded *guarded, uint32_t slot, double weight)
{
    struct group *group = &guarded->partition->groups.items[slot];
    if (group->edge_ends == 0) return;
    const double relative = weight * (double)group->edge_ends / weight_real(group->volume);
    group->drift += clamp(relative, 1 / DRIFT_RANGE, DRIFT_RANGE);
    if (group->drift >= DRIFT_SHARE * (double)group->edge_ends) make_due(guarded, slot);
}

/* Give a community to the ends of a new edge that have none. */
static void place(struct guarded *guarded, struct edge ends)
{
    struct partition *partition = guarded->partition;
    const uint32_t low = partition_group_of(partition, ends.low);
    const uint32_t high = partition_group_of(partition, ends.high);

    uint32_t slot = low != 0 ? low : high;
    if (slot == 0) {
        slot = partition_open_group(partition);
        partition->groups.items[slot].regrouped_at = guarded->edge_changes;
    }
    const uint32_t newcomer = low == 0 ? ends.low : ends.high;
    const double weight = weight_real(partition->graph->nodes.items[newcomer].strength);
    if (low == 0) partition_move(partition, ends.low, slot);
    if (high == 0) partition_move(partition, ends.high, slot);
    const double others = weight_real(partition->groups.items[slot].volume) - weight;
    const double adverse = weight * (penalty_of(guarded) * others - 1);
    charge(guarded, ends.low, adverse);
    charge(guarded, ends.high, adverse);
    if (low == high) return;
    partition_mark_drawn(partition, newcomer);
    add_drift(guarded, slot, weight);
}

static void edge_changed(void *state, struct edge ends, int64_t weight_change, int links)
{
    (void)links;
    struct guarded *guarded = state;
    const struct partition *partition = guarded->partition;
    const uint32_t low = partition_group_of(partition, ends.low);
    const uint32_t high = partition_group_of(partition, ends.high);
    const double weight = fabs((double)weight_change);
    guarded->edge_changes++;
    guarded->savings += SAVING;
    if (low == 0 || high == 0) {
        place(guarded, ends);
        return;
    }

    double adverse = weight;
    if (low == high && weight_change > 0)
        adverse = weight * (penalty_of(guarded) * weight_real(partition->groups.items[low].volume) - 1);
    else if (low != high && weight_change < 0)
        adverse = 0;
    charge(guarded, ends.low, adverse);
    charge(guarded, ends.high, adverse);
    add_drift(guarded, low, weight);
    add_drift(guarded, high, weight);
}

/* Move a node, and charge the neighbours whose choice that may change. */
static void move(struct guarded *guarded, uint32_t node, uint32_t to)
{
    struct partition *partition = guarded->partition;
    const uint32_t from = partition_group_of(partition, node);
    const struct adjacency *links = graph_links(partition->graph, node);
    partition_move(partition, node, to);
    for (uint32_t i = 0; i < links->degree; i++) {
        const uint32_t group = partition_group_of(partition, links->neighbours[i]);
        const double weight = (double)graph_weight(partition->graph, adjacency_edges(links)[i]);
        if (group != to) charge(guarded, links->neighbours[i], group == from ? 2 * weight : weight);
    }
}

/* The strongest attractor in the groups whose value in the tally is above `bar`. */
static struct attractor strongest_above(struct guarded *guarded, uint32_t node, double bar)
{
    const struct partition *partition = guarded->partition;
    const struct node *nodes = partition->graph->nodes.items;
    const struct adjacency *links = &nodes[node].links;
    const uint32_t *shared = shared_of_node(partition->graph, node);
    struct attractor best = attractor_none();
    for (uint32_t i = 0; i < links->degree; i++) {
        const uint32_t other = links->neighbours[i];
        if (guarded->tally.sums.items[partition_group_of(partition, other)] > bar)
            attractor_offer(&best, other,
                            attraction_of(guarded->field, &nodes[other], &nodes[node], shared[i]));
    }
    return best;
}

/* Leave in the tally what the node would gain by belonging to each group that it has a link to. Returns
 * that for its own group. */
static double tally_gains(struct guarded *guarded, uint32_t node)
{
    const struct partition *partition = guarded->partition;
    const struct node *examined = &partition->graph->nodes.items[node];
    const struct adjacency links = examined->links;
    const uint32_t own = partition_group_of(partition, node);
    const int64_t grain = weight_grain(examined->strength);
    const double cost = penalty_of(guarded) * weight_real(examined->strength);
    tally_prepare(partition->memory, &guarded->tally, partition->groups.count);
    struct tally tally = guarded->tally;
    for (uint32_t i = 0; i < links.degree; i++)
        tally_add(&tally, partition_group_of(partition, links.neighbours[i]),
                  graph_summable_weight(partition->graph, adjacency_edges(&links)[i], grain));
    guarded->tally = tally;
    const double stay =
        tally.sums.items[own] - cost * weight_real(partition->groups.items[own].volume - examined->strength);
    for (size_t i = 0; i < tally.labels.count; i++) {
        const uint32_t group = tally.labels.items[i];
        double *gain = &tally.sums.items[group];
        *gain = group == own ? stay : *gain - cost * weight_real(partition->groups.items[group].volume);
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

static void examine(struct guarded *guarded, uint32_t node)
{
    struct partition *partition = guarded->partition;
    struct tally *tally = &guarded->tally;
    const uint32_t own = partition_group_of(partition, node);
    const double strength = weight_real(partition->graph->nodes.items[node].strength);
    const bool alone = partition->groups.items[own].members.count == 1;
    const double stay = tally_gains(guarded, node);
    const double bar = stay + (alone ? ROUNDING_MARGIN : NODE_MARGIN) * strength;

    uint32_t to = own;
    size_t accepted = 0;
    for (size_t i = 0; i < tally->labels.count; i++) {
        if (tally->sums.items[tally->labels.items[i]] <= bar) continue;
        to = tally->labels.items[i];
        accepted++;
    }
    if (accepted > 1) to = partition_group_of(partition, strongest_above(guarded, node, bar).node);
    double slack =
        (accepted > 0 ? tally->sums.items[to] + NODE_MARGIN * strength : bar) - best_rival(tally, to);
    tally_clear(tally);
    if (accepted == 0 && bar < 0) {
        to = partition_open_group(partition);
        partition->groups.items[to].regrouped_at = guarded->edge_changes;
        slack = 0;
    }

    struct member *member = &partition->members.items[node];
    member->slack = (float)slack;
    member->changes = 0;
    changed_add(partition->memory, &partition->graph->node_slots.changed, node);
    if (to == own) return;
    move(guarded, node, to);
    if (accepted > 0) partition_mark_drawn(partition, node);
    if (slack < 0) enqueue(guarded, node);
}

/* In rounds, each in order of slot: the order in which nodes were queued follows adjacency order. */
static void examine_queue(struct guarded *guarded)
{
    struct partition *partition = guarded->partition;
    index_list *queue = &guarded->queue;
    while (queue->count > 0) {
        const size_t round = queue->count;
        sort_indexes(partition->memory, queue->items, round, &guarded->spare);
        for (size_t i = 0; i < round; i++) {
            const uint32_t node = queue->items[i];
            partition->members.items[node].queued = false;
            if (partition_group_of(partition, node) != 0) examine(guarded, node);
        }
        queue->count -= round;
        memmove(queue->items, queue->items + round, queue->count * sizeof *queue->items);
    }
}

/* A piece that was cut off may now be better off with a neighbour. */
static void repair(struct guarded *guarded)
{
    tree_repair(&guarded->trees);
    const index_list *split_off = &guarded->trees.split_off;
    for (size_t i = 0; i < split_off->count; i++) {
        struct group *group = &guarded->partition->groups.items[split_off->items[i]];
        group->regrouped_at = guarded->edge_changes;
        if (group->members.count == 1)
            enqueue(guarded, group->members.items[0]);
        else
            make_due(guarded, split_off->items[i]);
    }
}

static void settle_nodes(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    for (;;) {
        if (partition->loose.count + partition->orphans.count > 0) repair(guarded);
        if (guarded->queue.count == 0) return;
        examine_queue(guarded);
    }
}

static void regroup(struct guarded *guarded, uint32_t slot)
{
    struct partition *partition = guarded->partition;
    struct group *group = &partition->groups.items[slot];
    group->due = false;
    if (group->members.count == 0) return;
    group->drift = 0;
    group->regrouped_at = guarded->edge_changes;
    changed_add(partition->memory, &partition->group_slots.changed, slot);
    const size_t opened = partition->opened.count;
    regroup_plan(&guarded->regroup, slot, penalty_of(guarded),
                 adjacency_hash((uint32_t)guarded->edge_changes));
    for (size_t i = opened; i < partition->opened.count; i++)
        partition->groups.items[partition->opened.items[i]].regrouped_at = guarded->edge_changes;
    for (size_t i = 0; i < guarded->regroup.plan.count; i++) {
        const struct transfer transfer = guarded->regroup.plan.items[i];
        move(guarded, transfer.node, transfer.to);
        partition->members.items[transfer.node].slack = 0;
    }
}

static void sweep(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    guarded->swept = slots_next(&partition->group_slots, guarded->swept);
    const struct group *group = &partition->groups.items[guarded->swept];
    const double edges = (double)slots_in_use(&partition->graph->edge_slots);
    const double share = clamp(edges / SWEEP_EDGES, SWEEP_SHARE_MIN, SWEEP_SHARE_MAX);
    if (group->members.count > 0 && (double)(guarded->edge_changes - group->regrouped_at) > share * edges)
        make_due(guarded, guarded->swept);
}

static void regroup_due(struct guarded *guarded)
{
    for (size_t i = 0; i < guarded->due.count; i++) {
        regroup(guarded, guarded->due.items[i]);
        settle_nodes(guarded);
    }
    guarded->due.count = 0;
}

static void review_if_collapsed(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    const uint64_t edges = slots_in_use(&partition->graph->edge_slots);
    const double weight = weight_real(partition->graph->total_weight);
    const double sunk = edges > 0 ? guarded->settled_weight - SINKING_EDGES * weight / (double)edges : 0;
    guarded->settled_weight = sunk > weight ? sunk : weight;
    /* Passing a free slot costs far less than an edge end does. */
    const uint64_t cost = REVIEW_ROUNDS * (2 * edges + partition->group_slots.highest / 32);
    guarded->savings += SAVING;
    if (guarded->savings > SAVED_REVIEWS * cost) guarded->savings = SAVED_REVIEWS * cost;
    if (guarded->settled_weight <= COLLAPSE * weight || guarded->savings < cost) return;

    guarded->savings -= cost;
    guarded->settled_weight = weight;
    for (int round = 0; round < REVIEW_ROUNDS; round++) {
        for (uint32_t slot = 1; slot < partition->groups.count; slot++)
            if (partition->groups.items[slot].members.count > 0) make_due(guarded, slot);
        regroup_due(guarded);
    }
}

static void settle(void *state)
{
    struct guarded *guarded = state;
    settle_nodes(guarded);
    sweep(guarded);
    regroup_due(guarded);
    review_if_collapsed(guarded);
}

static struct attractor explain(void *state, uint32_t node)
{
    struct guarded *guarded = state;
    const struct partition *partition = guarded->partition;
    tally_prepare(partition->memory, &guarded->tally, partition->groups.count);
    tally_add(&guarded->tally, partition_group_of(partition, node), 1);
    const struct attractor strongest = strongest_above(guarded, node, 0);
    tally_clear(&guarded->tally);
    return strongest;
}

static double growth(const void *state, uint32_t node)
{
    const struct guarded *guarded = state;
    return attraction_growth(guarded->field, &guarded->partition->graph->nodes.items[node]);
}

static bool rebuild(void *state)
{
    return tree_rebuild(&((struct guarded *)state)->trees);
}

static const char *check(void *state, uint32_t node)
{
    return tree_holds(&((struct guarded *)state)->trees, node) ? NULL
                                                               : "its community's spanning tree is broken";
}

struct method guarded_init(struct guarded *guarded, struct partition *partition, const struct field *field,
                           double resolution)
{
    static const struct method_calls calls = {edge_changed, NULL, settle, explain, growth, rebuild, check};
    *guarded = (struct guarded){
        .partition = partition,
        .field = field,
        .resolution = resolution,
        .trees = {.partition = partition},
        .regroup = {.partition = partition,
                    .field = field,
                    .leiden = {.memory = partition->memory,
                               .node_margin = NODE_MARGIN,
                               .group_margin = GROUP_MARGIN}},
    };
    return (struct method){&calls, guarded};
}
