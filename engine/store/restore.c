/* Rebuilding an engine from its rows. Each row is checked against those loaded before it. */
#include "store/rows.h"
#include "support/error.h"

#include <float.h>

static const char *const TABLE_NAMES_TEXT[TABLE_COUNT] = {"communities", "ids", "nodes", "edges", "parts"};

void restore_begin(struct accrete *engine, const struct head *head)
{
    const uint64_t *totals = head->totals;
    engine->events = totals[TOTAL_EVENTS];
    engine->story.seq = totals[TOTAL_SEQ];
    engine->story.moves = totals[TOTAL_MOVES];
    engine->story.ids = totals[TOTAL_IDS];
    engine->graph.arrivals = totals[TOTAL_ARRIVALS];
    engine->self_loops = totals[TOTAL_SELF_LOOPS];
    engine->absent_removals = totals[TOTAL_ABSENT_REMOVALS];
    engine->expired = totals[TOTAL_EXPIRED];
    engine->untimed_seq = totals[TOTAL_UNTIMED_SEQ];
    engine->field.first_us = (int64_t)totals[TOTAL_FIRST_TIME];
    engine->field.clock_us = (int64_t)totals[TOTAL_CLOCK];
    engine->guarded.review_rounds = (uint8_t)totals[TOTAL_REVIEW_ROUNDS];
    engine->guarded.swept = (uint32_t)totals[TOTAL_SWEPT];
    engine->guarded.settled_weight = number_to_real(totals[TOTAL_SETTLED_WEIGHT]);
    engine->guarded.savings = totals[TOTAL_SAVINGS];

    const uint32_t nodes = (uint32_t)head->highest[TABLE_NODES];
    list_extend(&engine->memory, engine->partition.groups, head->highest[TABLE_GROUPS] + 1);
    list_extend(&engine->memory, engine->story.lives.of, head->highest[TABLE_GROUPS] + 1);
    list_extend(&engine->memory, engine->names.of, (size_t)nodes + 1);
    list_extend(&engine->memory, engine->graph.edges, head->highest[TABLE_EDGES] + 1);
    graph_put_node(&engine->graph, nodes);
    partition_put_node(&engine->partition, nodes);
    /* `spare` holds the stored degrees until the edges can be counted against them. */
    engine->spare.count = 0;
    list_extend(&engine->memory, engine->spare, (size_t)nodes + 1);
}

static bool read_group(struct accrete *engine, uint32_t slot, struct cursor *in)
{
    struct group *group = &engine->partition.groups.items[slot];
    const struct group_row row = row_read_group(in);
    group->id = row.id;
    group->regrouped_at = row.regrouped_at;
    group->drift = row.drift;
    engine->story.lives.of.items[slot] = row.life;
    return group->id != 0;
}

static bool read_name(struct accrete *engine, uint32_t slot, struct accrete_text id)
{
    if (id.length > ACCRETE_ID_MAX) return false;
    names_add(&engine->names, slot, id, names_hash(&engine->names, id));
    return true;
}

static bool read_node(struct accrete *engine, uint32_t slot, struct cursor *in)
{
    struct partition *partition = &engine->partition;
    struct node *node = &engine->graph.nodes.items[slot];
    struct member *member = &partition->members.items[slot];
    const struct node_row row = row_read_node(in);
    const uint64_t group = row.group;
    node->pinned = row.pinned;
    node->arrival = row.arrival;
    node->gained = row.gained;
    node->joined_us = row.joined_us;
    engine->spare.items[slot] = (uint32_t)row.degree;

    if (node->arrival == 0 || names_text(&engine->names, slot).length == 0) return false;
    if (group == 0) return engine->spare.items[slot] == 0;
    if (group >= partition->groups.count || partition->groups.items[group].id == 0) return false;
    partition_seat(partition, slot, (uint32_t)group);
    if (engine->settings.method == ACCRETE_PAPER) {
        paper_sample(&engine->paper, slot, (int64_t)cursor_number(in));
    } else {
        member->changes = (uint32_t)cursor_number(in);
        member->slack = (float)cursor_real(in);
        partition->cells.items[slot] = cursor_has_more(in) ? (uint8_t)cursor_number(in) : CELL_NONE;
    }
    return true;
}

static bool is_weight(uint64_t weight)
{
    return weight > 0 && weight <= ACCRETE_WEIGHT_SUM_MAX;
}

static bool read_edge(struct accrete *engine, uint32_t slot, struct cursor *in)
{
    struct graph *graph = &engine->graph;
    const struct edge_row row = row_read_edge(in);
    const uint64_t weight = row.weight;
    const struct edge ends = {(uint32_t)row.low, (uint32_t)row.high};
    if (row.low >= row.high || row.high >= graph->nodes.count || !is_weight(weight) ||
        partition_group_of(&engine->partition, ends.low) == 0 ||
        partition_group_of(&engine->partition, ends.high) == 0 ||
        graph_find_edge(graph, ends.low, ends.high) != 0)
        return false;
    graph_link(graph, slot, ends.low, ends.high, (int64_t)weight);
    partition_edge_changed(&engine->partition, ends, (int64_t)weight, 1);
    return true;
}

struct edge restore_peek_ends(const struct accrete *engine, struct accrete_text row)
{
    const struct graph *graph = &engine->graph;
    struct cursor in = cursor_over(row);
    const uint64_t low = cursor_number(&in);
    const uint64_t high = cursor_number(&in);
    return low < high && high < graph->nodes.count ? (struct edge){(uint32_t)low, (uint32_t)high}
                                                   : (struct edge){0};
}

static void fetch_rows(const struct accrete *engine, uint32_t node)
{
    prefetch(&engine->graph.nodes.items[node]);
    prefetch(&engine->partition.seats.items[node]);
}

/* A node's rows lead to its list, so they are fetched a stage earlier. */
void restore_fetch_edges(const struct accrete *engine, const struct edge *ends, size_t count)
{
    enum { LISTS_AHEAD = 8, ROWS_AHEAD = 3 * LISTS_AHEAD };
    if (count <= ROWS_AHEAD) return;
    const struct edge far = ends[ROWS_AHEAD];
    fetch_rows(engine, far.low);
    fetch_rows(engine, far.high);
    const struct edge near = ends[LISTS_AHEAD];
    engine_fetch_list(engine, near.low, near.high, false);
    engine_fetch_list(engine, near.high, near.low, false);
}

static bool read_part(struct accrete *engine, uint32_t slot, struct cursor *in)
{
    const uint64_t edge = cursor_number(in);
    const bool downward = cursor_number(in) != 0;
    const uint64_t weight = cursor_number(in);
    const int64_t time_us = (int64_t)cursor_number(in);
    if (edge >= engine->graph.edges.count || engine->graph.edges.items[edge].low == 0 || !is_weight(weight))
        return false;
    parts_put(
        &engine->parts, slot,
        (struct part){
            .weight = (int64_t)weight, .time_us = time_us, .edge = (uint32_t)edge, .downward = downward});
    return true;
}

enum accrete_status restore_row(struct accrete *engine, const struct head *head, enum table table,
                                uint32_t slot, struct accrete_text value, struct accrete_error *error)
{
    static bool (*const readers[TABLE_COUNT])(struct accrete *, uint32_t,
                                              struct cursor *) = {[TABLE_GROUPS] = read_group,
                                                                  [TABLE_NODES] = read_node,
                                                                  [TABLE_EDGES] = read_edge,
                                                                  [TABLE_PARTS] = read_part};
    struct cursor in = cursor_over(value);
    if (slot == 0 || slot > head->highest[table] ||
        !(table == TABLE_NAMES ? read_name(engine, slot, value) : readers[table](engine, slot, &in)) ||
        in.failed)
        return error_set(error, ACCRETE_CORRUPT, "row %u of its %s does not fit the rest", slot,
                         TABLE_NAMES_TEXT[table]);
    if (table != TABLE_NAMES) slots_skip_to(&engine->memory, rows_slots(engine, table), slot);
    return ACCRETE_OK;
}

enum accrete_status restore_table_end(struct accrete *engine, const struct head *head, enum table table,
                                      struct accrete_error *error)
{
    struct slots *slots = rows_slots(engine, table);
    if (table != TABLE_NAMES && slots->highest < head->highest[table]) {
        slots_skip_to(&engine->memory, slots, (uint32_t)head->highest[table]);
        slots_give_back(&engine->memory, slots, slots->highest);
    }
    const size_t rows = table == TABLE_NAMES ? engine->names.count : slots_in_use(slots);
    if (rows == head->rows[table]) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "it holds %zu %s, but should hold %zu", rows,
                     TABLE_NAMES_TEXT[table], (size_t)head->rows[table]);
}

static bool read_survey(struct accrete *engine, struct accrete_text text)
{
    if (text.length == 0) return true;
    struct survey *survey = &engine->guarded.survey;
    struct cursor in = cursor_over(text);
    survey->group = (uint32_t)cursor_number(&in);
    survey->cells = (uint32_t)cursor_number(&in);
    survey->round = (uint32_t)cursor_number(&in);
    survey->walked = (uint32_t)cursor_number(&in);
    for (size_t place = 0; place < RIVAL_COUNT; place++) survey->rivals[place] = (uint32_t)cursor_number(&in);
    list_resize(&engine->memory, survey->sums, (size_t)CELL_COUNT * SUM_ROW);
    for (size_t i = 0; i < survey->sums.count; i++) {
        survey->sums.items[i] = cursor_real(&in);
        in.failed |= !(survey->sums.items[i] >= 0 && survey->sums.items[i] < FLT_MAX / SUM_ROW);
    }
    return !in.failed && survey->group != 0;
}

enum accrete_status restore_finish(struct accrete *engine, const struct head *head,
                                   struct accrete_error *error)
{
    engine->partition.edge_changes = head->totals[TOTAL_EDGE_CHANGES];
    for (uint32_t slot = 1; slot < engine->graph.nodes.count; slot++)
        if (graph_links(&engine->graph, slot)->degree != engine->spare.items[slot])
            return error_set(error, ACCRETE_CORRUPT, "the degree of node %s differs from a recount",
                             quote(names_text(&engine->names, slot)).text);
    if (!read_survey(engine, head->survey) || !engine->method.calls->rebuild(engine->method.state))
        return error_set(error, ACCRETE_CORRUPT, "its communities do not fit its edges");
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        rows_drain_changed(engine, table);
        if (table != TABLE_GROUPS && table != TABLE_NODES) continue;
        list_resize(&engine->memory, engine->scratch, (size_t)head->highest[table]);
        for (uint32_t i = 0; i < engine->scratch.count; i++) engine->scratch.items[i] = i + 1;
        rows_note_changed(engine, table, NULL);
    }
    return ACCRETE_OK;
}
