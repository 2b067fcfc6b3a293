/* One event: the rules for the clock, the window, repeats and direction, and the order of an event's work. */
#include "engine.h"
#include "support/error.h"
#include "support/sort.h"

static void tell_edge_changed(struct accrete *engine, struct edge ends, int64_t weight_change, int links)
{
    partition_edge_changed(&engine->partition, ends, weight_change, links);
    engine->method.calls->edge_changed(engine->method.state, ends, weight_change, links);
}

static void unlink_pair(struct accrete *engine, uint32_t edge)
{
    struct graph *graph = &engine->graph;
    const struct edge ends = graph->edges.items[edge];
    const int64_t weight = graph_weight(graph, edge);
    graph_unlink(graph, edge);
    if (engine->stored) notes_unlink(&engine->notes, ends);
    tell_edge_changed(engine, ends, -weight, -1);
    if (graph_links(graph, ends.low)->degree == 0) list_push(&engine->memory, engine->bereft, ends.low);
    if (graph_links(graph, ends.high)->degree == 0) list_push(&engine->memory, engine->bereft, ends.high);
}

static void add_to_pair(struct accrete *engine, uint32_t edge, int64_t change)
{
    if (change == 0 || engine->settings.unweighted) return;
    graph_reweigh(&engine->graph, edge, graph_weight(&engine->graph, edge) + change);
    tell_edge_changed(engine, engine->graph.edges.items[edge], change, 0);
}

/* Parts of this weight have gone from an edge. */
static void take_from_pair(struct accrete *engine, uint32_t edge, int64_t weight)
{
    if (parts_first(&engine->parts, edge, false) == 0 && parts_first(&engine->parts, edge, true) == 0)
        unlink_pair(engine, edge);
    else
        add_to_pair(engine, edge, -weight);
}

/* Remove the parts of one direction, and return their weight. */
static int64_t drop_parts(struct parts *parts, uint32_t edge, bool downward)
{
    const int64_t weight = parts_weight(parts, edge, downward);
    while (parts_first(parts, edge, downward) != 0) parts_remove(parts, parts_first(parts, edge, downward));
    return weight;
}

/* Start reading what the expiry of three parts will need. A part leads to its edge, that to its nodes, and
 * those to their lists, so the sooner a part is due, the further along it is. Each may be 0. */
static void fetch_expiries(const struct accrete *engine, uint32_t first, uint32_t second, uint32_t third)
{
    const struct part *parts = engine->parts.of.items;
    const struct edge *edges = engine->graph.edges.items;
    prefetch(&edges[parts[third].edge]);
    prefetch(&engine->parts.by_edge.items[parts[third].edge]);
    engine_fetch_node(engine, edges[parts[second].edge].low);
    engine_fetch_node(engine, edges[parts[second].edge].high);
    const struct edge ends = edges[parts[first].edge];
    engine_fetch_list(engine, ends.low, ends.high, true);
    engine_fetch_list(engine, ends.high, ends.low, true);
}

/* In order of slot, which unlike the order of listing is the same after a restart. */
static void expire(struct accrete *engine, int64_t limit_us)
{
    struct parts *parts = &engine->parts;
    index_list *due = &engine->scratch;
    due->count = 0;
    parts_list_due(parts, limit_us, due);
    const size_t count = due->count;
    sort_indexes(&engine->memory, due->items, count, &engine->spare);
    for (uint32_t ahead = 0, slot = parts->oldest; ahead < 3; ahead++, slot = parts->of.items[slot].newer)
        list_push(&engine->memory, *due, slot);
    for (size_t i = 0; i < count; i++) {
        fetch_expiries(engine, due->items[i + 1], due->items[i + 2], due->items[i + 3]);
        const struct part part = parts->of.items[due->items[i]];
        parts_remove(parts, due->items[i]);
        engine->expired += parts_first(parts, part.edge, part.downward) == 0;
        take_from_pair(engine, part.edge, part.weight);
    }
}

static void advance_clock(struct accrete *engine, int64_t time_us)
{
    struct field *field = &engine->field;
    if (time_us <= field->clock_us) return;
    if (field->clock_us == ACCRETE_NO_TIME) {
        field->first_us = time_us;
        engine->untimed_seq = engine->story.seq;
    }
    field->clock_us = time_us;
    const int64_t limit_us = time_us - engine->settings.window_us;
    if (parts_any_due(&engine->parts, limit_us)) expire(engine, limit_us);
}

static uint32_t need_node(struct accrete *engine, struct endpoint end, struct accrete_text id,
                          int64_t time_us)
{
    if (end.node != 0) return end.node;
    const uint32_t slot = slots_take(&engine->memory, &engine->graph.node_slots);
    struct node *node = graph_put_node(&engine->graph, slot);
    node->arrival = ++engine->graph.arrivals;
    node->joined_us = time_us;
    partition_put_node(&engine->partition, slot);
    names_add(&engine->names, slot, id, end.hash);
    return slot;
}

static bool is_downward(const struct accrete *engine, uint32_t src, uint32_t dst)
{
    return engine->settings.directed && src > dst;
}

static bool sums_repeats(const struct accrete *engine)
{
    return engine->settings.repeats == ACCRETE_SUM && !engine->settings.unweighted;
}

/* Record an added edge among its pair's parts, and return the change in the pair's weight. */
static int64_t add_part(struct accrete *engine, struct part part)
{
    struct parts *parts = &engine->parts;
    const uint32_t first = parts_first(parts, part.edge, part.downward);
    if (first == 0 || (sums_repeats(engine) && parts->expiring)) {
        parts_put(parts, slots_take(&engine->memory, &parts->slots), part);
        return part.weight;
    }
    const int64_t old = parts->of.items[first].weight;
    const int64_t weight = sums_repeats(engine) ? old + part.weight : part.weight;
    parts_renew(parts, first, weight, part.time_us);
    return weight - old;
}

static void add_edge(struct accrete *engine, uint32_t src, uint32_t dst, int64_t weight, int64_t time_us)
{
    struct graph *graph = &engine->graph;
    const uint32_t known = graph_find_edge(graph, src, dst);
    const uint32_t edge = known != 0 ? known : slots_take(&engine->memory, &graph->edge_slots);
    if (engine->settings.unweighted) weight = ACCRETE_MILLION;
    int64_t change = weight;
    if (engine_has_parts(engine))
        change = add_part(engine, (struct part){.weight = weight,
                                                .time_us = engine->parts.expiring ? time_us : 0,
                                                .edge = edge,
                                                .downward = is_downward(engine, src, dst)});
    else if (known != 0 && !sums_repeats(engine))
        change -= graph_weight(graph, edge);
    if (known != 0) {
        add_to_pair(engine, edge, change);
        if (engine->method.calls->edge_repeated != NULL)
            engine->method.calls->edge_repeated(engine->method.state, graph->edges.items[edge]);
        return;
    }
    graph_link(graph, edge, src, dst, weight);
    graph->nodes.items[src].gained++;
    graph->nodes.items[dst].gained++;
    tell_edge_changed(engine, graph->edges.items[edge], weight, 1);
}

static void remove_edge(struct accrete *engine, uint32_t src, uint32_t dst)
{
    const uint32_t edge = graph_find_edge(&engine->graph, src, dst);
    const bool downward = is_downward(engine, src, dst);
    if (edge == 0 || (engine_has_parts(engine) && parts_first(&engine->parts, edge, downward) == 0))
        engine->absent_removals++;
    else
        take_from_pair(engine, edge, drop_parts(&engine->parts, edge, downward));
}

static void remove_node(struct accrete *engine, uint32_t node)
{
    if (node == 0) {
        engine->absent_removals++;
        return;
    }
    const struct adjacency *links = graph_links(&engine->graph, node);
    index_list *edges = &engine->scratch;
    edges->count = 0;
    for (uint32_t i = 0; i < links->degree; i++)
        list_push(&engine->memory, *edges, adjacency_edges(links)[i]);
    sort_indexes(&engine->memory, edges->items, edges->count, &engine->spare);
    for (size_t i = 0; i < edges->count; i++) {
        drop_parts(&engine->parts, edges->items[i], false);
        drop_parts(&engine->parts, edges->items[i], true);
        unlink_pair(engine, edges->items[i]);
    }
    engine->graph.nodes.items[node].pinned = false;
    list_push(&engine->memory, engine->bereft, node);
}

static void finish_event(struct accrete *engine)
{
    struct graph *graph = &engine->graph;
    struct partition *partition = &engine->partition;
    for (size_t i = 0; i < engine->bereft.count; i++) {
        const uint32_t node = engine->bereft.items[i];
        if (graph_links(graph, node)->degree == 0 && partition_group_of(partition, node) != 0)
            partition_move(partition, node, 0);
    }
    engine->method.calls->settle(engine->method.state);
    story_end_event(&engine->story, ++engine->events);
    /* Only now, because the changes had to name them. */
    for (size_t i = 0; i < engine->bereft.count; i++) {
        const uint32_t slot = engine->bereft.items[i];
        const struct node *node = &graph->nodes.items[slot];
        if (node->arrival == 0 || node->links.degree > 0) continue;
        partition_put_node(partition, slot);
        if (node->pinned) continue;
        if (engine->stored) notes_unname(&engine->notes, slot, names_text(&engine->names, slot));
        names_remove(&engine->names, slot);
        graph_remove_node(graph, slot);
    }
    engine->bereft.count = 0;
}

/* A pair's weight without the parts that an event at `time_us` would expire. */
static int64_t lasting_weight(const struct accrete *engine, uint32_t edge, int64_t time_us)
{
    if (!engine->parts.expiring || time_us == ACCRETE_NO_TIME) return graph_weight(&engine->graph, edge);
    const int64_t limit_us = time_us - engine->settings.window_us;
    return parts_weight_after(&engine->parts, edge, false, limit_us) +
           parts_weight_after(&engine->parts, edge, true, limit_us);
}

/* The reasons to refuse an edge that depend on the engine's state. */
static enum accrete_status admit_edge(const struct accrete *engine, const struct accrete_event *event,
                                      uint32_t src, uint32_t dst, struct accrete_error *error)
{
    const int64_t window_us = engine->settings.window_us;
    const int64_t clock_us = engine->field.clock_us;
    if (window_us > 0 && clock_us == ACCRETE_NO_TIME && event->time_us == ACCRETE_NO_TIME)
        return error_set(error, ACCRETE_NO_CLOCK, "--window needs times, and no event has had one yet");
    if (window_us > 0 && event->time_us != ACCRETE_NO_TIME && event->time_us + window_us <= clock_us)
        return error_set(
            error, ACCRETE_TOO_LATE,
            "the edge is too late: its time %.16g is outside the window of %.16g s at clock %.16g",
            (double)event->time_us / ACCRETE_MILLION, (double)window_us / ACCRETE_MILLION,
            (double)clock_us / ACCRETE_MILLION);
    const struct accrete_settings *settings = &engine->settings;
    if (settings->objective == ACCRETE_CPM && settings->resolution == 0 && !settings->unweighted &&
        event->weight != ACCRETE_MILLION)
        return error_set(
            error, ACCRETE_NO_UNIT,
            "the edge weighs %.16g, and under --objective cpm the unit of the weights changes the result",
            (double)event->weight / ACCRETE_MILLION);
    const uint32_t edge = sums_repeats(engine) ? graph_find_edge(&engine->graph, src, dst) : 0;
    if (edge != 0 && graph_weight(&engine->graph, edge) + event->weight > ACCRETE_WEIGHT_SUM_MAX &&
        lasting_weight(engine, edge, event->time_us) + event->weight > ACCRETE_WEIGHT_SUM_MAX)
        return error_set(error, ACCRETE_BAD_INPUT, "the summed weight between %s and %s would pass 4 * 10^12",
                         quote(event->src).text, quote(event->dst).text);
    return ACCRETE_OK;
}

enum accrete_status engine_step(struct accrete *engine, const struct accrete_event *event,
                                struct endpoint src, struct endpoint dst, struct accrete_error *error)
{
    TRY(event_check(event, src.node != 0, dst.node != 0, error));
    if (event->op == ACCRETE_DROP_GRAPH)
        return error_set(
            error, ACCRETE_BAD_INPUT,
            "drop_graph works only under `run --graph-per-key`, and `replay --graph` without a store");
    const bool is_loop = op_has_dst(event->op) && src.hash == dst.hash && text_equal(event->src, event->dst);
    if (event->op == ACCRETE_ADD_EDGE && !is_loop) TRY(admit_edge(engine, event, src.node, dst.node, error));

    advance_clock(engine, event->time_us);
    const int64_t time_us = event->time_us != ACCRETE_NO_TIME ? event->time_us : engine->field.clock_us;
    if (is_loop) {
        engine->self_loops++;
    } else if (event->op == ACCRETE_ADD_EDGE) {
        src.node = need_node(engine, src, event->src, time_us);
        dst.node = need_node(engine, dst, event->dst, time_us);
        add_edge(engine, src.node, dst.node, event->weight, time_us);
    } else if (event->op == ACCRETE_REMOVE_EDGE) {
        remove_edge(engine, src.node, dst.node);
    } else if (event->op == ACCRETE_ADD_NODE) {
        src.node = need_node(engine, src, event->src, time_us);
        engine->graph.nodes.items[src.node].pinned = true;
        changed_add(&engine->memory, &engine->graph.node_slots.changed, src.node);
    } else if (event->op == ACCRETE_REMOVE_NODE) {
        remove_node(engine, src.node);
    }
    finish_event(engine);
    return ACCRETE_OK;
}
