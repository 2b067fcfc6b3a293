#include "community/guarded.h"

#include "community/knot.h"

#include <math.h>

/* A cluster's move must gain this share of its mass. Under modularity it must also gain some mean edges, so
 * that links decide it and not which community happens to be smaller. In a graph with fewer edges than these,
 * or a group with a lower mean degree, even part of an edge matters, and less is asked. */
static const double GROUP_MARGIN = 0.001;
static const double EDGE_MARGIN = 2;
static const double EDGE_MARGIN_EDGES = 15000;
static const double EDGE_MARGIN_DEGREE = 12;

/* A group is regrouped after this many changes for each edge end that it has. */
static const double DRIFT_SHARE = 0.12;
/* A change that binds a group tighter, or loosens it from another, counts for less, as does a new node. */
static const double DRIFT_OF_FAVOUR = 0.2;
static const double DRIFT_OF_ARRIVAL = 0.4;
static const double DRIFT_IN_REST = 4;
enum { NEWER_PART = 3 }; /* The latest third of the nodes are the newer ones. */
/* A change counts by its weight against the group's mean, but within this factor of one change. */
static const double DRIFT_RANGE = 8;

/* After a pass over at least REST_ENDS edge ends that gains nothing, it takes REST times the usual drift more
 * to earn the next. The rest shrinks to none as the gain nears WORTHWHILE of their weight. */
static const double REST = 2;
static const double WORTHWHILE = 0.002;
enum { REST_ENDS = 1000 };

/* The sweep regroups a group once the graph has had edges / SWEEP_EDGES changes for each of its edges, within
 * these bounds. In a small graph each change matters more, and a regroup runs in the cache. */
static const double SWEEP_EDGES = 600000;
static const double SWEEP_SHARE_MIN = 0.05;
static const double SWEEP_SHARE_MAX = 1.2;
/* It looks at one group in each event, or in a larger graph in one event of several. Those are picked by
 * a hash, because under a steady window the count of changes goes up in twos and may miss every multiple. */
enum { SWEEP_ALWAYS_EDGES = 4096, SWEEP_STRIDE = 16 };

/* All groups are reviewed once the total weight is this many times lower than they were made for. */
static const double COLLAPSE = 1.5;
/* In each event that weight sinks by up to this many mean edges, for which drift and the sweep suffice. */
static const double SINKING_EDGES = 4;
/* Splitting a group that is far too coarse takes several passes. Each event and each edge change saves up
 * SAVING edge ends of work, to a limit of SAVED_REVIEWS reviews. */
enum { REVIEW_ROUNDS = 3, SAVING = 8, SAVED_REVIEWS = 3 };

/* A region takes a few milliseconds. A survey does SURVEY_PACE edge ends for each edge change. */
enum { REGION_ENDS = 100000, SURVEY_PACE = 250 };

void guarded_free(struct guarded *guarded)
{
    list_free(guarded->due);
    moves_free(&guarded->moves);
    trees_free(&guarded->trees);
    regroup_free(&guarded->regroup);
    survey_free(&guarded->survey);
}

static double clamp(double value, double low, double high)
{
    if (value < low) return low;
    return value < high ? value : high;
}

static bool has_drifted(const struct group *group)
{
    return group->drift >= DRIFT_SHARE * (double)(int64_t)group->edge_ends;
}

static void make_due(struct guarded *guarded, uint32_t slot)
{
    struct group *group = &guarded->partition->groups.items[slot];
    if (!group->due) list_push(guarded->partition->memory, guarded->due, slot);
    group->due = true;
}

static void add_drift(struct guarded *guarded, uint32_t slot, double weight, double changes)
{
    struct group *group = &guarded->partition->groups.items[slot];
    if (group->edge_ends == 0) return;
    const double relative = weight * (double)(int64_t)group->edge_ends / weight_real(group->volume);
    group->drift += changes * clamp(relative, 1 / DRIFT_RANGE, DRIFT_RANGE);
    if (has_drifted(group)) make_due(guarded, slot);
}

/* The slack that a member uses up when it gains a link of this weight within its group, and this mass. */
static double cost_of_link(const struct guarded *guarded, double weight, double mass, double group_mass)
{
    return objective_penalty(guarded->moves.objective, guarded->partition->graph) * mass * group_mass -
           weight;
}

/* Give a community to the ends of a new edge that have none. */
static void place(struct guarded *guarded, struct edge ends)
{
    struct partition *partition = guarded->partition;
    const struct objective objective = guarded->moves.objective;
    const bool low_is_new = partition_group_of(partition, ends.low) == 0;
    const uint32_t newcomer = low_is_new ? ends.low : ends.high;
    const uint32_t holder = low_is_new ? ends.high : ends.low;
    const uint32_t held = partition_group_of(partition, holder);
    const bool joins = held != 0 && !partition->groups.items[held].barred;
    const uint32_t slot = joins ? held : partition_open_group(partition);
    partition_move(partition, newcomer, slot);
    if (held == 0) partition_move(partition, holder, slot);

    const struct node *node = &partition->graph->nodes.items[newcomer];
    const double weight = weight_real(node->strength);
    const double others = objective_others(objective, &partition->groups.items[slot], node);
    const double adverse = cost_of_link(guarded, weight, objective_node_mass(objective, node), others);
    moves_charge(&guarded->moves, newcomer, adverse);
    moves_charge(&guarded->moves, holder, adverse);
    if (!joins) return;
    partition_mark_drawn(partition, newcomer);
    add_drift(guarded, slot, weight, DRIFT_OF_ARRIVAL);
}

/* Have a node examined if its degree has just crossed the limit, either way. */
static void watch_degree(struct guarded *guarded, uint32_t node, int links)
{
    const uint64_t degree = graph_links(guarded->partition->graph, node)->degree;
    if (degree - (links > 0) == guarded->moves.objective.max_degree) moves_enqueue(&guarded->moves, node);
}

/* How many changes one counts for. Links among a group's newer nodes may be a community in the making, and a
 * group that loses its inner links may be coming apart, however sound it was found. */
static double drift_of(const struct guarded *guarded, struct edge ends, bool within, bool favours)
{
    const struct partition *partition = guarded->partition;
    const struct graph *graph = partition->graph;
    if (!within) return favours ? DRIFT_OF_FAVOUR : 1;
    if (!favours)
        return partition->groups.items[partition_group_of(partition, ends.low)].drift < 0 ? DRIFT_IN_REST : 1;
    const uint64_t newer = graph->arrivals - slots_in_use(&graph->node_slots) / NEWER_PART;
    const bool both_newer =
        (graph->nodes.items[ends.low].arrival > newer) & (graph->nodes.items[ends.high].arrival > newer);
    return both_newer ? 1 : DRIFT_OF_FAVOUR;
}

static void edge_changed(void *state, struct edge ends, int64_t weight_change, int links)
{
    struct guarded *guarded = state;
    const struct partition *partition = guarded->partition;
    const struct objective objective = guarded->moves.objective;
    const uint32_t low = partition_group_of(partition, ends.low);
    const uint32_t high = partition_group_of(partition, ends.high);
    guarded->savings += SAVING;
    watch_degree(guarded, ends.low, links);
    watch_degree(guarded, ends.high, links);
    if (low == 0 || high == 0) {
        place(guarded, ends);
        return;
    }

    if (links > 0 && objective.is_cpm) guarded->added = ends;
    const double weight = fabs((double)weight_change);
    const bool favours = (low == high) == (weight_change > 0);
    double adverse = favours ? 0 : weight;
    if (favours && low == high)
        adverse = cost_of_link(guarded, weight, objective.is_cpm ? 0 : weight,
                               weight_real(partition->groups.items[low].volume));
    moves_charge(&guarded->moves, ends.low, adverse);
    moves_charge(&guarded->moves, ends.high, adverse);
    const double changes = drift_of(guarded, ends, low == high, favours);
    add_drift(guarded, low, weight, low == high ? 2 * changes : changes);
    if (low != high) add_drift(guarded, high, weight, changes);
}

/* Have a group regrouped as soon as there is time. */
static void unsettle(struct guarded *guarded, uint32_t slot)
{
    struct partition *partition = guarded->partition;
    partition->groups.items[slot].drift = (double)partition->groups.items[slot].edge_ends;
    changed_add(partition->memory, &partition->group_slots.changed, slot);
    make_due(guarded, slot);
}

/* A piece that was cut off may now be better off with a neighbour. */
static void repair(struct guarded *guarded)
{
    tree_repair(&guarded->trees);
    const index_list *split_off = &guarded->trees.split_off;
    for (size_t i = 0; i < split_off->count; i++) {
        const struct group *group = &guarded->partition->groups.items[split_off->items[i]];
        if (group->members.count == 1)
            moves_enqueue(&guarded->moves, group->members.items[0]);
        else
            unsettle(guarded, split_off->items[i]);
    }
}

static void settle_nodes(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    for (;;) {
        if (partition->loose.count + partition->orphans.count > 0) repair(guarded);
        if (guarded->moves.queue.count == 0) return;
        moves_examine_queue(&guarded->moves);
    }
}

static double mean_edge(const struct group *group)
{
    return weight_real(group->volume) / (double)group->edge_ends;
}

static struct margin cluster_margin(const struct guarded *guarded, const struct group *group)
{
    struct margin margin = {GROUP_MARGIN * objective_unit(guarded->moves.objective), 0};
    if (guarded->moves.objective.is_cpm || group->edge_ends == 0) return margin;
    const double size =
        clamp((double)slots_in_use(&guarded->partition->graph->edge_slots) / EDGE_MARGIN_EDGES, 0, 1);
    const double density =
        clamp((double)group->edge_ends / (double)group->members.count / EDGE_MARGIN_DEGREE, 0, 1);
    margin.weight = EDGE_MARGIN * size * size * density * mean_edge(group);
    return margin;
}

static void begin_pass(struct guarded *guarded, uint32_t slot, uint64_t edge_ends)
{
    struct partition *partition = guarded->partition;
    const struct objective objective = guarded->moves.objective;
    partition->groups.items[slot].regrouped_at = partition->edge_changes;
    changed_add(partition->memory, &partition->group_slots.changed, slot);
    guarded->spent += edge_ends;
    guarded->regroup.leiden.penalty = objective_penalty(objective, partition->graph);
    guarded->regroup.leiden.margin = cluster_margin(guarded, &partition->groups.items[slot]);
    guarded->regroup.leiden.turn = adjacency_hash((uint32_t)partition->edge_changes);
}

static void end_pass(struct guarded *guarded, uint32_t slot, uint64_t edge_ends)
{
    struct group *group = &guarded->partition->groups.items[slot];
    if (edge_ends >= REST_ENDS && group->edge_ends > 0) {
        const double worth =
            guarded->regroup.leiden.gain / (WORTHWHILE * mean_edge(group) * (double)edge_ends);
        group->drift -= REST * DRIFT_SHARE * (double)edge_ends * (1 - clamp(worth, 0, 1));
    }
    moves_carry_out(&guarded->moves, &guarded->regroup.plan);
    settle_nodes(guarded);
}

/* Regroup a group or begin to, unless it has to wait. */
static void regroup(struct guarded *guarded, uint32_t slot)
{
    struct survey *survey = &guarded->survey;
    struct group *group = &guarded->partition->groups.items[slot];
    group->due = false;
    if (group->members.count == 0 || slot == survey->group) return;
    if (group->members.count == 1) {
        group->drift = 0;
        begin_pass(guarded, slot, group->edge_ends);
        moves_enqueue(&guarded->moves, group->members.items[0]);
        settle_nodes(guarded);
        return;
    }
    const bool large = group->edge_ends > survey->region_ends;
    const uint64_t edge_ends = large ? survey->region_ends : group->edge_ends;
    if (guarded->spent + edge_ends > survey->region_ends || (large && survey->group != 0)) return;
    group->drift = 0;
    begin_pass(guarded, slot, edge_ends);
    if (large) {
        survey_begin(survey, slot);
        return;
    }
    regroup_whole(&guarded->regroup, slot);
    end_pass(guarded, slot, edge_ends);
}

static void regroup_due(struct guarded *guarded)
{
    for (size_t i = 0; i < guarded->due.count; i++) regroup(guarded, guarded->due.items[i]);
    guarded->due.count = 0;
}

static void go_on_surveying(struct guarded *guarded)
{
    struct survey *survey = &guarded->survey;
    const struct partition *partition = guarded->partition;
    const uint64_t since = partition->edge_changes - partition->groups.items[survey->group].regrouped_at;
    if (since < survey->region_ends / SURVEY_PACE) return;
    const uint32_t slot = survey->group;
    begin_pass(guarded, slot, survey->region_ends);
    const size_t edge_ends = survey_step(survey);
    end_pass(guarded, slot, edge_ends);
}

static void sweep(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    const size_t edge_count = slots_in_use(&partition->graph->edge_slots);
    if (edge_count > SWEEP_ALWAYS_EDGES &&
        adjacency_hash((uint32_t)partition->edge_changes) % SWEEP_STRIDE != 0)
        return;
    const struct group *group = &partition->groups.items[guarded->swept];
    const double edges = (double)edge_count;
    const double share = clamp(edges * (1.0 / SWEEP_EDGES), SWEEP_SHARE_MIN, SWEEP_SHARE_MAX);
    if (group->members.count > 0 &&
        (has_drifted(group) ||
         (double)(int64_t)(partition->edge_changes - group->regrouped_at) > share * edges))
        make_due(guarded, guarded->swept);
    guarded->swept = slots_next(&partition->group_slots, guarded->swept);
    prefetch(&partition->groups.items[guarded->swept].edge_ends);
    prefetch(&partition->groups.items[guarded->swept].regrouped_at);
}

/* Take the groups in order of slot, until the rounds are done or the event has had its share. */
static void review(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    while (guarded->review_rounds > 0 && guarded->spent < guarded->survey.region_ends) {
        if (++guarded->swept >= partition->groups.count) {
            guarded->swept = 0;
            guarded->review_rounds--;
        }
        const uint64_t edge_ends = partition->groups.items[guarded->swept].edge_ends;
        if (edge_ends == 0) {
            guarded->spent += guarded->swept % 8 == 0;
        } else if (guarded->spent > 0 && guarded->spent + edge_ends > guarded->survey.region_ends) {
            guarded->swept--;
            return;
        } else {
            unsettle(guarded, guarded->swept);
            regroup_due(guarded);
        }
    }
}

static void watch_for_collapse(struct guarded *guarded)
{
    const struct partition *partition = guarded->partition;
    const uint64_t edges = slots_in_use(&partition->graph->edge_slots);
    const double weight = weight_real(partition->graph->total_weight);
    /* Passing a free slot costs far less than an edge end does. */
    const uint64_t cost = REVIEW_ROUNDS * (2 * edges + partition->group_slots.highest / 32);
    guarded->savings += SAVING;
    if (guarded->savings > SAVED_REVIEWS * cost) guarded->savings = SAVED_REVIEWS * cost;
    if (guarded->settled_weight <= weight || edges == 0) {
        guarded->settled_weight = weight;
        return;
    }
    guarded->settled_weight -= SINKING_EDGES * weight / (double)edges;
    if (guarded->settled_weight <= COLLAPSE * weight || guarded->savings < cost) return;
    guarded->savings -= cost;
    guarded->settled_weight = weight;
    guarded->review_rounds = REVIEW_ROUNDS;
    guarded->swept = 0;
}

static void tie_knot(struct guarded *guarded)
{
    knot_plan(&guarded->moves, guarded->added, &guarded->regroup.plan);
    guarded->added = (struct edge){0};
    moves_carry_out(&guarded->moves, &guarded->regroup.plan);
    for (size_t i = 0; i < guarded->regroup.plan.count; i++)
        moves_enqueue(&guarded->moves, guarded->regroup.plan.items[i].node);
    settle_nodes(guarded);
}

static void settle(void *state)
{
    struct guarded *guarded = state;
    guarded->spent = 0;
    settle_nodes(guarded);
    if (guarded->added.low != 0) tie_knot(guarded);
    if (guarded->survey.group != 0) go_on_surveying(guarded);
    if (guarded->review_rounds == 0) sweep(guarded);
    regroup_due(guarded);
    if (!guarded->moves.objective.is_cpm) watch_for_collapse(guarded);
    review(guarded);
}

static struct attractor explain(void *state, uint32_t node)
{
    return moves_explain(&((struct guarded *)state)->moves, node);
}

static double growth(const void *state, uint32_t node)
{
    const struct guarded *guarded = state;
    return attraction_growth(guarded->moves.field, &guarded->partition->graph->nodes.items[node]);
}

static bool rebuild(void *state)
{
    struct guarded *guarded = state;
    const struct partition *partition = guarded->partition;
    for (uint32_t node = 1; node < partition->seats.count; node++) {
        if (!objective_is_crowded(guarded->moves.objective, partition->graph, node)) continue;
        struct group *group = &partition->groups.items[partition_group_of(partition, node)];
        group->barred = true;
        if (group->members.count > 1) return false;
    }
    return guarded->swept < partition->groups.count && survey_rebuild(&guarded->survey) &&
           tree_rebuild(&guarded->trees);
}

static const char *check(void *state, uint32_t node)
{
    const struct guarded *guarded = state;
    const struct group *group =
        &guarded->partition->groups.items[partition_group_of(guarded->partition, node)];
    const bool crowded = objective_is_crowded(guarded->moves.objective, guarded->partition->graph, node);
    if (group->barred != crowded || (group->barred && group->members.count > 1))
        return "it must be kept alone just if it has more neighbours than --max-degree";
    return tree_holds(&guarded->trees, node) ? NULL : "its community's spanning tree is broken";
}

struct method guarded_init(struct guarded *guarded, struct partition *partition, const struct field *field,
                           struct objective objective)
{
    static const struct method_calls calls = {edge_changed, NULL, settle, explain, growth, rebuild, check};
    *guarded = (struct guarded){
        .partition = partition,
        .moves = {.partition = partition, .field = field, .objective = objective},
        .trees = {.partition = partition},
        .regroup = {.partition = partition,
                    .field = field,
                    .objective = objective,
                    .leiden = {.memory = partition->memory}},
        .survey = {.regroup = &guarded->regroup, .region_ends = REGION_ENDS},
    };
    return (struct method){&calls, guarded};
}
