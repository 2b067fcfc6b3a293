/* Taking a commit from an engine: its changes, its totals and the rows that changed. */
#include "store/rows.h"

#include "support/error.h"

#include <stdlib.h>

enum { LOOK_AHEAD = 8 };
/* A process may hold thousands of graphs this small, in which working space would be much of the memory. */
enum { SMALL_EDGES_MAX = 1024 };

void head_write(const struct head *head, struct buffer *out)
{
    const struct accrete_settings *settings = &head->settings;
    buffer_put_number(out, settings->method);
    buffer_put_real(out, settings->alpha);
    buffer_put_number(out, (uint64_t)settings->time_scale_us);
    buffer_put_real(out, settings->resolution);
    buffer_put_number(out, (uint64_t)settings->window_us);
    buffer_put_number(out, settings->repeats);
    buffer_put_number(out, settings->directed);
    buffer_put_number(out, settings->unweighted);
    buffer_put_number(out, settings->objective);
    buffer_put_number(out, (uint64_t)settings->max_degree);
    for (size_t total = 0; total < TOTAL_COUNT; total++) buffer_put_number(out, head->totals[total]);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        buffer_put_number(out, head->highest[table]);
        buffer_put_number(out, head->rows[table]);
    }
    buffer_put_text(out, head->survey);
}

void head_read(struct cursor *in, struct head *head)
{
    struct accrete_settings *settings = &head->settings;
    settings->method = (enum accrete_method)cursor_number(in);
    settings->alpha = cursor_real(in);
    settings->time_scale_us = (int64_t)cursor_number(in);
    settings->resolution = cursor_real(in);
    settings->window_us = (int64_t)cursor_number(in);
    settings->repeats = (enum accrete_repeats)cursor_number(in);
    settings->directed = cursor_number(in) != 0;
    settings->unweighted = cursor_number(in) != 0;
    settings->objective = (enum accrete_objective)cursor_number(in);
    settings->max_degree = (int64_t)cursor_number(in);
    for (size_t total = 0; total < TOTAL_COUNT; total++) head->totals[total] = cursor_number(in);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        head->highest[table] = cursor_number(in);
        head->rows[table] = cursor_number(in);
        in->failed |= head->highest[table] >= UINT32_MAX;
    }
    head->survey = cursor_text(in);
}

struct accrete_stats head_stats(const struct head *head)
{
    const uint64_t *totals = head->totals;
    return (struct accrete_stats){.events = totals[TOTAL_EVENTS],
                                  .changes = totals[TOTAL_SEQ],
                                  .nodes = head->rows[TABLE_NODES],
                                  .edges = head->rows[TABLE_EDGES],
                                  .communities = head->rows[TABLE_GROUPS],
                                  .moves = totals[TOTAL_MOVES],
                                  .self_loops = totals[TOTAL_SELF_LOOPS],
                                  .absent_removals = totals[TOTAL_ABSENT_REMOVALS],
                                  .expired = totals[TOTAL_EXPIRED],
                                  .clock_us = (int64_t)totals[TOTAL_CLOCK]};
}

struct slots *rows_slots(struct accrete *engine, enum table table)
{
    if (table == TABLE_GROUPS) return &engine->partition.group_slots;
    if (table == TABLE_EDGES) return &engine->graph.edge_slots;
    return table == TABLE_PARTS ? &engine->parts.slots : &engine->graph.node_slots;
}

void rows_drain_changed(struct accrete *engine, enum table table)
{
    struct changed_set *set =
        table == TABLE_NAMES ? &engine->names.changed : &rows_slots(engine, table)->changed;
    changed_drain(&engine->memory, set, &engine->scratch);
}

char *row_write_group(const struct accrete *engine, uint32_t slot, char *out)
{
    const struct group *group = &engine->partition.groups.items[slot];
    if (group->id == 0) return out;
    out = varint_write(out, group->id);
    out = varint_write(out, group->regrouped_at);
    out = varint_write(out, real_to_number(group->drift));
    const struct biography *life = &engine->story.lives.of.items[slot];
    out = varint_write(out, life->born_event);
    out = varint_write(out, (uint64_t)life->born_us - (uint64_t)ACCRETE_NO_TIME);
    out = varint_write(out, life->parent);
    out = varint_write(out, group->members.count);
    out = varint_write(out, real_to_number(life->growth));
    out = varint_write(out, life->beat);
    out = varint_write(out, group->inside_edges);
    out = varint_write(out, group->edge_ends);
    out = varint_write(out, real_to_number(weight_real(group->inside_weight)));
    return varint_write(out, real_to_number(weight_real(group->volume)));
}

struct group_row row_read_group(struct cursor *in)
{
    struct group_row row;
    row.id = cursor_number(in);
    row.regrouped_at = cursor_number(in);
    row.drift = cursor_real(in);
    row.life.born_event = cursor_number(in);
    row.life.born_us = (int64_t)(cursor_number(in) + (uint64_t)ACCRETE_NO_TIME);
    row.life.parent = cursor_number(in);
    row.life.size = cursor_number(in);
    row.life.growth = cursor_real(in);
    row.life.beat = cursor_number(in);
    row.inside_edges = cursor_number(in);
    row.edge_ends = cursor_number(in);
    row.inside_weight = cursor_real(in);
    row.volume = cursor_real(in);
    return row;
}

static char *write_node(const struct accrete *engine, uint32_t slot, char *out)
{
    const struct node *node = &engine->graph.nodes.items[slot];
    const struct member *member = &engine->partition.members.items[slot];
    if (node->arrival == 0) return out;
    const bool timed = node->joined_us != ACCRETE_NO_TIME;
    out = varint_write(out, (node->pinned ? NODE_PINNED : 0U) | (timed ? NODE_TIMED : 0U));
    out = varint_write(out, node->arrival);
    out = varint_write(out, node->links.degree);
    out = varint_write(out, node->gained);
    if (timed) out = varint_write(out, (uint64_t)node->joined_us);
    out = varint_write(out, partition_group_of(&engine->partition, slot));
    if (node->links.degree == 0) return out;
    if (engine->settings.method == ACCRETE_PAPER)
        return varint_write(out, (uint64_t)engine->paper.pages.items[slot].sampled_us);
    out = varint_write(out, member->changes);
    out = varint_write(out, real_to_number(member->slack));
    const uint8_t cell = engine->partition.cells.items[slot];
    return cell != CELL_NONE ? varint_write(out, cell) : out;
}

struct node_row row_read_node(struct cursor *in)
{
    struct node_row row;
    const uint64_t flags = cursor_number(in);
    row.pinned = (flags & NODE_PINNED) != 0;
    row.arrival = cursor_number(in);
    row.degree = cursor_number(in);
    row.gained = cursor_number(in);
    row.joined_us = (flags & NODE_TIMED) != 0 ? (int64_t)cursor_number(in) : ACCRETE_NO_TIME;
    row.group = cursor_number(in);
    return row;
}

static char *write_edge(const struct accrete *engine, uint32_t slot, char *out)
{
    const struct edge ends = engine->graph.edges.items[slot];
    if (ends.low == 0) return out;
    out = varint_write(out, ends.low);
    out = varint_write(out, ends.high);
    const int64_t weight = graph_weight(&engine->graph, slot);
    return weight == ACCRETE_MILLION ? out : varint_write(out, (uint64_t)weight);
}

static char *write_part(const struct accrete *engine, uint32_t slot, char *out)
{
    const struct part *part = &engine->parts.of.items[slot];
    if (part->edge == 0) return out;
    out = varint_write(out, part->edge);
    out = varint_write(out, part->downward);
    out = varint_write(out, (uint64_t)part->weight);
    return varint_write(out, (uint64_t)part->time_us);
}

static void write_run(const struct accrete *engine, enum table table, struct buffer *run)
{
    static char *(*const writers[TABLE_COUNT])(const struct accrete *, uint32_t,
                                               char *) = {[TABLE_GROUPS] = row_write_group,
                                                          [TABLE_NODES] = write_node,
                                                          [TABLE_EDGES] = write_edge,
                                                          [TABLE_PARTS] = write_part};
    const index_list *slots = &engine->scratch;
    for (size_t i = 0; i < slots->count; i++) {
        const uint32_t slot = slots->items[i];
        buffer_put_number(run, slot);
        if (table == TABLE_NAMES) {
            buffer_put_text(run, names_text(&engine->names, slot));
            continue;
        }
        if (table == TABLE_NODES && i + LOOK_AHEAD < slots->count) {
            prefetch(&engine->graph.nodes.items[slots->items[i + LOOK_AHEAD]]);
            prefetch(&engine->partition.members.items[slots->items[i + LOOK_AHEAD]]);
        }
        if (!buffer_reserve(run, 1 + FIXED_ROW_MAX)) return;
        /* These rows are under 128 bytes, so their length takes one. */
        char *value = run->bytes + run->length + 1;
        const size_t length = (size_t)(writers[table](engine, slot, value) - value);
        value[-1] = (char)length;
        run->length += 1 + length;
    }
}

static void write_survey(const struct survey *survey, struct buffer *out)
{
    buffer_clear(out);
    if (survey->group == 0) return;
    buffer_put_number(out, survey->group);
    buffer_put_number(out, survey->cells);
    buffer_put_number(out, survey->round);
    buffer_put_number(out, survey->walked);
    for (size_t place = 0; place < RIVAL_COUNT; place++) buffer_put_number(out, survey->rivals[place]);
    for (size_t i = 0; i < survey->sums.count; i++) buffer_put_real(out, survey->sums.items[i]);
}

static void note_group(struct notes *notes, uint32_t slot, const struct group *group, struct buffer *renamed)
{
    struct noted_group *noted = &notes->groups.items[slot];
    if (noted->id != group->id && renamed != NULL)
        buffer_append(renamed, &(struct renaming){slot, noted->id, group->id}, sizeof(struct renaming));
    moments_add(&notes->moments, noted->volume, noted->inside_weight, -1);
    moments_add(&notes->moments, group->volume, group->inside_weight, 1);
    *noted = (struct noted_group){group->volume, group->inside_weight, group->id};
}

void rows_note_changed(struct accrete *engine, enum table table, struct accrete_commit *commit)
{
    struct notes *notes = &engine->notes;
    const struct partition *partition = &engine->partition;
    const index_list *slots = &engine->scratch;
    list_extend(&engine->memory, notes->groups, partition->groups.count);
    list_extend(&engine->memory, notes->seats, partition->seats.count);
    for (size_t i = 0; table == TABLE_GROUPS && i < slots->count; i++)
        note_group(notes, slots->items[i], &partition->groups.items[slots->items[i]],
                   commit != NULL ? &commit->renamed : NULL);
    for (size_t i = 0; table == TABLE_NODES && i < slots->count; i++) {
        const uint32_t node = slots->items[i];
        const struct reseating move = {node, notes->seats.items[node], partition_group_of(partition, node)};
        if (move.from == move.to) continue;
        if (commit != NULL) buffer_append(&commit->reseated, &move, sizeof move);
        notes->seats.items[node] = move.to;
    }
}

static void hand_over(struct buffer *log, struct buffer *into)
{
    const struct buffer spare = *into;
    *into = *log;
    *log = spare;
    buffer_clear(log);
}

static void take_rows(struct accrete *engine, struct accrete_commit *commit)
{
    hand_over(&engine->notes.unlinked, &commit->unlinked);
    hand_over(&engine->notes.unnamed, &commit->unnamed);
    buffer_clear(&commit->reseated);
    buffer_clear(&commit->renamed);
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        struct buffer *run = &commit->runs[table];
        commit->head.highest[table] = rows_slots(engine, table)->highest;
        commit->head.rows[table] = slots_in_use(rows_slots(engine, table));
        rows_drain_changed(engine, table);
        rows_note_changed(engine, table, commit);
        buffer_clear(run);
        write_run(engine, table, run);
        engine->broken |= run->failed;
    }
    engine->broken |= commit->unlinked.failed || commit->unnamed.failed || commit->reseated.failed ||
                      commit->renamed.failed;
    commit->head.totals[TOTAL_WEIGHT] = real_to_number(weight_real(engine->graph.total_weight));
    commit->head.totals[TOTAL_MODULARITY] =
        real_to_number(moments_modularity(&engine->notes.moments, engine->graph.total_weight));
}

static enum accrete_status take(struct accrete *engine, void *context, struct accrete_error *error)
{
    struct accrete_commit *commit = context;
    commit->has_rows = engine->stored;
    commit->head = (struct head){
        .settings = engine->settings,
        .totals = {[TOTAL_EVENTS] = engine->events,
                   [TOTAL_SEQ] = engine->story.seq,
                   [TOTAL_MOVES] = engine->story.moves,
                   [TOTAL_IDS] = engine->story.ids,
                   [TOTAL_ARRIVALS] = engine->graph.arrivals,
                   [TOTAL_SELF_LOOPS] = engine->self_loops,
                   [TOTAL_ABSENT_REMOVALS] = engine->absent_removals,
                   [TOTAL_EXPIRED] = engine->expired,
                   [TOTAL_FIRST_TIME] = (uint64_t)engine->field.first_us,
                   [TOTAL_CLOCK] = (uint64_t)engine->field.clock_us,
                   [TOTAL_UNTIMED_SEQ] = engine->untimed_seq,
                   [TOTAL_EDGE_CHANGES] = engine->partition.edge_changes,
                   [TOTAL_SWEPT] = engine->guarded.swept,
                   [TOTAL_SETTLED_WEIGHT] = real_to_number(engine->guarded.settled_weight),
                   [TOTAL_SAVINGS] = engine->guarded.savings,
                   [TOTAL_REVIEW_ROUNDS] = engine->guarded.review_rounds},
    };
    write_survey(&engine->guarded.survey, &commit->survey);
    commit->head.survey = buffer_text(&commit->survey);
    engine->broken |= commit->survey.failed;
    change_log_take(&engine->story.log, &commit->changes);
    if (engine->stored) take_rows(engine, commit);
    if (slots_in_use(&engine->graph.edge_slots) <= SMALL_EDGES_MAX) regroup_free(&engine->guarded.regroup);
    return engine->broken ? error_no_memory(error) : ACCRETE_OK;
}

enum accrete_status accrete_take(struct accrete *engine, struct accrete_commit *commit,
                                 struct accrete_error *error)
{
    const enum accrete_status status = engine_guard(engine, take, commit, error);
    commit->has_rows &= status == ACCRETE_OK;
    return status;
}

size_t accrete_waiting_bytes(const struct accrete *engine)
{
    return engine->story.log.bytes.length;
}

struct accrete_commit *accrete_commit_create(void)
{
    return calloc(1, sizeof(struct accrete_commit));
}

void accrete_commit_destroy(struct accrete_commit *commit)
{
    if (commit == NULL) return;
    buffer_free(&commit->changes);
    buffer_free(&commit->survey);
    buffer_free(&commit->unlinked);
    buffer_free(&commit->unnamed);
    buffer_free(&commit->reseated);
    buffer_free(&commit->renamed);
    for (size_t table = 0; table < TABLE_COUNT; table++) buffer_free(&commit->runs[table]);
    free(commit);
}

enum accrete_status accrete_commit_each_change(const struct accrete_commit *commit,
                                               accrete_change_visitor *visit, void *context,
                                               struct accrete_error *error)
{
    return change_log_read(buffer_text(&commit->changes), 0, visit, context, error);
}
