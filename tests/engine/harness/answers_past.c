/* A view's answers about the past. */
#include "answers.h"

#include <math.h>
#include <stdlib.h>

enum accrete_status chronicle_receive(void *context, const struct accrete_change *change,
                                      struct accrete_error *error)
{
    struct chronicle *chronicle = context;
    if (chronicle->count % 1024 == 0) {
        struct told *grown = realloc(chronicle->told, (chronicle->count + 1024) * sizeof *grown);
        if (grown == NULL) return error_no_memory(error);
        chronicle->told = grown;
    }
    struct told *told = &chronicle->told[chronicle->count++];
    *told = (struct told){*change, allocate(change->node_count + 1, sizeof(int)),
                          node_number(change->by, chronicle->node_limit)};
    for (size_t i = 0; i < change->node_count; i++)
        told->nodes[i] = node_number(change->nodes[i], chronicle->node_limit);
    uint64_t *parts = allocate(change->part_count + 1, sizeof *parts);
    for (size_t i = 0; i < change->part_count; i++) parts[i] = change->parts[i];
    told->change.parts = parts;
    return ACCRETE_OK;
}

void chronicle_free(struct chronicle *chronicle)
{
    for (size_t i = 0; i < chronicle->count; i++) {
        free(chronicle->told[i].nodes);
        free((void *)chronicle->told[i].change.parts);
    }
    free(chronicle->told);
}

static bool moves(const struct told *told, int node)
{
    for (size_t i = 0; i < told->change.node_count; i++)
        if (told->nodes[i] == node) return true;
    return false;
}

static enum accrete_cause cause_of(const struct told *told, const struct life *lives)
{
    const struct accrete_change *move = &told->change;
    if (move->from == 0) return ACCRETE_CAUSE_JOINED;
    if (move->to == 0) return ACCRETE_CAUSE_LEFT;
    if (told->by != NOBODY) return ACCRETE_CAUSE_ATTRACTED;
    if (lives[move->from].ended_in == move->event && lives[move->from].into == move->to)
        return ACCRETE_CAUSE_MERGED;
    if (lives[move->to].began_in == move->event && lives[move->to].parent == move->from)
        return ACCRETE_CAUSE_SPLIT;
    return ACCRETE_CAUSE_REGROUPED;
}

static void assert_moves(struct accrete_view *view, const struct rig *rig, struct chronicle *chronicle,
                         int node)
{
    enum { LIMIT = 8 };
    struct accrete_error error;
    struct name name;
    const struct accrete_move *seen = NULL;
    size_t count = 0, expected = 0;
    assert_ok(accrete_view_moves(view, node_name(node, &name), LIMIT, &seen, &count, &error), &error);
    const uint64_t dropped = accrete_view_state(view).store.dropped;
    for (size_t seq = chronicle->count; seq > dropped && expected < LIMIT; seq--) {
        const struct told *told = &chronicle->told[seq - 1];
        if (!moves(told, node)) continue;
        assert_true(expected < count);
        const struct accrete_move *move = &seen[expected++];
        assert_true(move->seq == seq && move->event == told->change.event);
        assert_true(move->from == told->change.from && move->to == told->change.to);
        assert_true(move->time_us == told->change.time_us && move->together == told->change.node_count);
        assert_true(move->attraction == told->change.attraction);
        assert_int_equal(node_number(move->by, chronicle->node_limit), told->by);
        assert_int_equal(move->cause, cause_of(told, rig->subscriber->lives));
        chronicle->causes[move->cause]++;
    }
    assert_int_equal(count, expected);
}

static bool names(const struct accrete_change *change, uint64_t id)
{
    for (size_t i = 0; i < change->part_count; i++)
        if (change->parts[i] == id) return true;
    return change->community == id || change->into == id;
}

static enum accrete_status list_seq(void *list, const struct accrete_change *change,
                                    struct accrete_error *error)
{
    (void)error;
    buffer_put_number(list, change->seq);
    return ACCRETE_OK;
}

static void assert_seqs(struct buffer *seen, struct buffer *expected)
{
    assert_true(text_equal(buffer_text(seen), buffer_text(expected)));
    buffer_free(seen);
    buffer_free(expected);
}

static void assert_lineage(struct accrete_view *view, const struct chronicle *chronicle, uint64_t id,
                           uint64_t limit)
{
    struct accrete_error error;
    struct buffer seen = {0}, expected = {0};
    assert_ok(accrete_view_each_lineage(view, id, limit, list_seq, &seen, &error), &error);
    const uint64_t dropped = accrete_view_state(view).store.dropped;
    for (size_t seq = chronicle->count; seq > dropped && limit > 0; seq--) {
        if (!names(&chronicle->told[seq - 1].change, id)) continue;
        buffer_put_number(&expected, seq);
        limit--;
    }
    assert_seqs(&seen, &expected);
}

static void assert_changes(struct accrete_view *view, const struct chronicle *chronicle, uint64_t after,
                           uint64_t limit)
{
    struct accrete_error error;
    struct buffer seen = {0}, expected = {0};
    const bool kept = after >= accrete_view_state(view).store.dropped;
    assert_int_equal(accrete_view_each_change(view, after, limit, list_seq, &seen, &error),
                     kept ? ACCRETE_OK : ACCRETE_BAD_INPUT);
    for (uint64_t seq = after + 1; kept && seq <= after + limit && seq <= chronicle->count; seq++)
        buffer_put_number(&expected, seq);
    assert_seqs(&seen, &expected);
}

/* Growth fades in steps, so each move may weigh a step more or less than it would smoothly. */
static void assert_growth(struct accrete_view *view, const struct rig *rig, const struct chronicle *chronicle,
                          uint64_t id)
{
    struct accrete_error error;
    struct accrete_community community;
    bool found = false;
    assert_ok(accrete_view_community(view, id, &community, &found, &error), &error);
    assert_int_equal(found, rig->subscriber->lives[id].ended_in == 0);
    const struct accrete_stats stats = rig_stats(rig);
    const bool timed = stats.clock_us != ACCRETE_NO_TIME;
    if (!found || (timed && community.born_us == ACCRETE_NO_TIME)) return;
    double growth = 0, traffic = 0;
    for (size_t i = 0; i < chronicle->count; i++) {
        const struct accrete_change *move = &chronicle->told[i].change;
        if (timed && move->event == community.born_event) assert_int_equal(community.born_us, move->time_us);
        if (move->from != id && move->to != id) continue;
        const double age =
            timed ? (double)(stats.clock_us - move->time_us) / (double)rig->plan.settings.time_scale_us
                  : (double)(stats.events - move->event) / 100000;
        const double nodes = (double)move->node_count * exp2(-age);
        growth += move->to == id ? nodes : -nodes;
        traffic += nodes;
    }
    assert_true(fabs(community.growth - growth) <= 0.045 * traffic + 1e-9);
}

static void assert_members_at(struct accrete_view *view, const struct chronicle *chronicle, uint64_t *then,
                              uint64_t id, int64_t time_us)
{
    struct accrete_error error;
    uint64_t expected = 0, size = 0;
    for (int node = 0; node < chronicle->node_limit; node++) expected += then[node] == id;
    const uint64_t limit = 1 + expected / 2;
    for (uint64_t offset = 0; offset <= expected; offset += limit) {
        const struct accrete_text *ids = NULL;
        size_t count = 0;
        assert_ok(accrete_view_members_at(view, id, time_us, offset, limit, &ids, &count, &size, &error),
                  &error);
        assert_int_equal(size, expected);
        assert_int_equal(count, expected - offset < limit ? expected - offset : limit);
        for (size_t i = 0; i < count; i++) {
            uint64_t *community = &then[node_number(ids[i], chronicle->node_limit)];
            assert_int_equal(*community, id);
            *community = 0;
        }
    }
}

/* The changes from before the first time say 0, and belong before every time. */
static size_t count_changes_by(const struct chronicle *chronicle, int64_t time_us)
{
    size_t count = chronicle->ended;
    while (count < chronicle->count && chronicle->told[count].change.time_us == 0) count++;
    while (count < chronicle->count && chronicle->told[count].change.time_us <= time_us) count++;
    return count;
}

static void assert_time(struct accrete_view *view, struct chronicle *chronicle, int node, uint64_t id,
                        int64_t time_us)
{
    struct accrete_error error;
    struct name name;
    const struct accrete_view_state state = accrete_view_state(view);
    uint64_t community = 0;
    const enum accrete_status status =
        accrete_view_community_at(view, node_name(node, &name), time_us, &community, &error);
    const size_t earlier = count_changes_by(chronicle, time_us);
    const bool dropped = earlier < state.store.dropped;
    if (dropped || state.stats.clock_us == ACCRETE_NO_TIME) {
        assert_int_equal(status, ACCRETE_BAD_INPUT);
        chronicle->refusals += dropped;
        return;
    }
    assert_ok(status, &error);
    uint64_t *then = allocate((size_t)chronicle->node_limit, sizeof *then);
    for (const struct told *told = chronicle->told; told < chronicle->told + earlier; told++)
        for (size_t i = 0; i < told->change.node_count; i++) then[told->nodes[i]] = told->change.to;
    assert_int_equal(community, then[node]);
    assert_members_at(view, chronicle, then, community != 0 ? community : id, time_us);
    free(then);
}

void assert_view_of_past(struct accrete_view *view, const struct rig *rig, struct chronicle *chronicle,
                         uint64_t *random)
{
    if (chronicle->count == 0) return;
    const int node = (int)random_below(random, (uint64_t)chronicle->node_limit);
    const uint64_t id = 1 + random_below(random, rig->subscriber->greatest_id);
    const uint64_t seq = random_below(random, chronicle->count);
    const uint64_t current = rig_community(rig, node) != 0 ? rig_community(rig, node) : id;
    assert_moves(view, rig, chronicle, node);
    assert_lineage(view, chronicle, id, UINT64_MAX);
    assert_lineage(view, chronicle, current, 1 + random_below(random, 5));
    assert_growth(view, rig, chronicle, id);
    assert_growth(view, rig, chronicle, current);
    assert_changes(view, chronicle, seq, random_below(random, 400));
    assert_changes(view, chronicle, chronicle->count - random_below(random, 2), 5);
    if (chronicle->told[seq].change.time_us == 0) return;
    assert_time(view, chronicle, node, id,
                chronicle->told[seq].change.time_us - (int64_t)random_below(random, 2));
}
