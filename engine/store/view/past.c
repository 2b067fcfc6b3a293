/* Questions about the past. Each starts from the present and goes back through the changes about its subject,
 * so it needs only the history since the time that was asked for. */
#include "store/view/view.h"

#include "support/sort.h"

#include <stdlib.h>

static struct trail trail_of(const struct accrete_view *view, size_t index, uint64_t subject,
                             accrete_change_visitor *visit, void *context)
{
    return (struct trail){.index = index,
                          .subject = subject,
                          .from_page = view->ledger.pages,
                          .visit = visit,
                          .context = context};
}

static bool moves_node(const struct accrete_change *change, struct accrete_text id)
{
    for (size_t i = 0; i < change->node_count; i++)
        if (text_equal(change->nodes[i], id)) return true;
    return false;
}

static bool has_part(const struct accrete_change *change, uint64_t id)
{
    for (size_t i = 0; i < change->part_count; i++)
        if (change->parts[i] == id) return true;
    return false;
}

static enum accrete_status check_time(const struct accrete_view *view, int64_t time_us,
                                      struct accrete_error *error)
{
    const struct accrete_view_state state = accrete_view_state(view);
    if (state.stats.clock_us == ACCRETE_NO_TIME)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "no event has had a time, so there is no past time to ask about");
    if (time_us >= state.kept_us) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "time %.16g is before the kept history, which begins at %.16g; --history says how much is kept",
        (double)time_us / ACCRETE_MILLION, (double)state.kept_us / ACCRETE_MILLION);
}

/* ---- Lineage ---- */

struct lineage_walk {
    struct trail trail;
    uint64_t id, left;
    accrete_change_visitor *visit;
    void *context;
};

static enum accrete_status pass_lineage(void *context, const struct accrete_change *change,
                                        struct accrete_error *error)
{
    struct lineage_walk *walk = context;
    if (change->community != walk->id && change->into != walk->id && !has_part(change, walk->id))
        return ACCRETE_OK;
    walk->trail.done = --walk->left == 0;
    return walk->visit(walk->context, change, error);
}

enum accrete_status accrete_view_each_lineage(struct accrete_view *view, uint64_t id, uint64_t limit,
                                              accrete_change_visitor *visit, void *context,
                                              struct accrete_error *error)
{
    if (id == 0 || limit == 0) return ACCRETE_OK;
    struct lineage_walk walk = {
        trail_of(view, INDEX_LINEAGE, index_community_subject(id), pass_lineage, &walk), id, limit, visit,
        context};
    return view_explain(view, view_follow(view, &walk.trail, error), error);
}

/* ---- A node's moves ---- */

struct inquiry {
    struct trail trail;
    struct accrete_move *move;
};

static enum accrete_status weigh_cause(void *context, const struct accrete_change *change,
                                       struct accrete_error *error)
{
    (void)error;
    struct inquiry *inquiry = context;
    struct accrete_move *move = inquiry->move;
    if (change->event == move->event && change->community == move->from) {
        if (change->into == move->to) move->cause = ACCRETE_CAUSE_MERGED;
        if (has_part(change, move->to)) move->cause = ACCRETE_CAUSE_SPLIT;
    }
    inquiry->trail.done = change->event < move->event || move->cause != ACCRETE_CAUSE_REGROUPED;
    return ACCRETE_OK;
}

/* The split or merge is told in the same event, which may run on into later pages. */
static enum accrete_status find_cause(struct accrete_view *view, uint64_t number, struct accrete_move *move,
                                      struct accrete_error *error)
{
    if (move->from == 0 || move->to == 0 || move->by.length > 0) {
        if (move->from != 0) move->cause = move->to == 0 ? ACCRETE_CAUSE_LEFT : ACCRETE_CAUSE_ATTRACTED;
        return ACCRETE_OK;
    }
    for (; number < view->ledger.pages; number++) {
        struct page_of_changes next;
        TRY(pages_read(&view->disk, number + 1, &view->lists[0], &next, error));
        if (next.first.event != move->event) break;
    }
    move->cause = ACCRETE_CAUSE_REGROUPED;
    struct inquiry inquiry = {
        trail_of(view, INDEX_LINEAGE, index_community_subject(move->from), weigh_cause, &inquiry), move};
    inquiry.trail.from_page = number;
    return view_follow(view, &inquiry.trail, error);
}

struct move_walk {
    struct trail trail;
    struct accrete_view *view;
    struct accrete_text id;
    size_t left;
    int64_t time_us;
    uint64_t community;
};

static enum accrete_status list_move(void *context, const struct accrete_change *change,
                                     struct accrete_error *error)
{
    struct move_walk *walk = context;
    if (!moves_node(change, walk->id)) return ACCRETE_OK;
    struct accrete_move move = {.seq = change->seq,
                                .event = change->event,
                                .time_us = change->time_us,
                                .from = change->from,
                                .to = change->to,
                                .cause = ACCRETE_CAUSE_JOINED,
                                .together = change->node_count,
                                .by = change->by,
                                .attraction = change->attraction};
    TRY(view_keep(walk->view, &move.by, error));
    TRY(find_cause(walk->view, walk->trail.page, &move, error));
    buffer_append(&walk->view->lists[1], &move, sizeof move);
    walk->trail.done = --walk->left == 0;
    return ACCRETE_OK;
}

enum accrete_status accrete_view_moves(struct accrete_view *view, struct accrete_text id, size_t limit,
                                       const struct accrete_move **moves, size_t *count,
                                       struct accrete_error *error)
{
    struct buffer *list = &view->lists[1];
    struct move_walk walk = {.trail =
                                 trail_of(view, INDEX_NODE_MOVES, index_node_subject(id), list_move, &walk),
                             .view = view,
                             .id = id,
                             .left = limit};
    walk.trail.done = limit == 0;
    *count = 0;
    buffer_clear(list);
    TRY(view_explain(view, view_follow(view, &walk.trail, error), error));
    *moves = view_keep_list(view, list);
    if (*moves == NULL) return error_no_memory(error);
    *count = list->length / sizeof **moves;
    return ACCRETE_OK;
}

static enum accrete_status undo_move(void *context, const struct accrete_change *change,
                                     struct accrete_error *error)
{
    (void)error;
    struct move_walk *walk = context;
    walk->trail.done = view_time_of(walk->view, change->seq, change->time_us) <= walk->time_us;
    if (!walk->trail.done && moves_node(change, walk->id)) walk->community = change->from;
    return ACCRETE_OK;
}

enum accrete_status accrete_view_community_at(struct accrete_view *view, struct accrete_text id,
                                              int64_t time_us, uint64_t *community,
                                              struct accrete_error *error)
{
    struct accrete_view_node now = {0};
    bool found = false;
    TRY(check_time(view, time_us, error));
    TRY(accrete_view_node(view, id, &now, &found, error));
    struct move_walk walk = {.trail =
                                 trail_of(view, INDEX_NODE_MOVES, index_node_subject(id), undo_move, &walk),
                             .view = view,
                             .id = id,
                             .time_us = time_us,
                             .community = now.node.community};
    TRY(view_explain(view, view_follow(view, &walk.trail, error), error));
    *community = walk.community;
    return ACCRETE_OK;
}

/* ---- A community's members ---- */

/* A node's move into the community or out of it. Its id lies at an offset in the roll's `ids`. */
struct crossing {
    size_t offset;
    uint32_t length;
    bool left;
};

struct roll {
    struct trail trail;
    struct accrete_view *view;
    uint64_t id;
    int64_t time_us;
    struct buffer *ids,
        *crossings; /* Those since the time; in the end only each node's first, in order of id. */
    uint64_t size;
    uint64_t skipped, offset, limit;
    struct buffer *page;
};

static struct crossing *crossings_of(const struct roll *roll)
{
    return (struct crossing *)(void *)roll->crossings->bytes;
}

static size_t crossing_count(const struct roll *roll)
{
    return roll->crossings->length / sizeof(struct crossing);
}

static struct accrete_text id_of(const struct roll *roll, const struct crossing *crossing)
{
    return (struct accrete_text){roll->ids->bytes + crossing->offset, crossing->length};
}

static int compare_ids(struct accrete_text a, struct accrete_text b)
{
    return a.length != b.length ? sort_order(a.length, b.length) : memcmp(a.bytes, b.bytes, a.length);
}

/* Earlier crossings were added later, and come first. */
static int compare_crossings(const void *left, const void *right, void *roll)
{
    const struct crossing *a = left;
    const struct crossing *b = right;
    const int order = compare_ids(id_of(roll, a), id_of(roll, b));
    return order != 0 ? order : sort_order(b->offset, a->offset);
}

static void keep_first_crossings(struct roll *roll)
{
    struct crossing *crossings = crossings_of(roll);
    const size_t count = crossing_count(roll);
    if (count == 0) return;
    qsort_r(crossings, count, sizeof *crossings, compare_crossings, roll);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (!text_equal(id_of(roll, &crossings[i]), id_of(roll, &crossings[kept - 1])))
            crossings[kept++] = crossings[i];
    roll->crossings->length = kept * sizeof *crossings;
}

static enum accrete_status add_crossing(struct roll *roll, struct accrete_text id, bool left,
                                        struct accrete_error *error)
{
    if (id.length == 0) return error_set(error, ACCRETE_CORRUPT, "a stored id cannot be read");
    buffer_append(roll->crossings, &(struct crossing){roll->ids->length, (uint32_t)id.length, left},
                  sizeof(struct crossing));
    buffer_append(roll->ids, id.bytes, id.length);
    return roll->ids->failed || roll->crossings->failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status list_crossings(void *context, const struct accrete_change *change,
                                          struct accrete_error *error)
{
    struct roll *roll = context;
    const bool left = change->from == roll->id;
    roll->trail.done = view_time_of(roll->view, change->seq, change->time_us) <= roll->time_us;
    if (roll->trail.done || (!left && change->to != roll->id)) return ACCRETE_OK;
    for (size_t i = 0; i < change->node_count; i++) TRY(add_crossing(roll, change->nodes[i], left, error));
    roll->size += left ? change->node_count : -change->node_count;
    return ACCRETE_OK;
}

static bool is_full(const struct roll *roll)
{
    return roll->page->length / sizeof(struct accrete_text) >= roll->limit;
}

static enum accrete_status enrol(struct roll *roll, struct accrete_text id, struct accrete_error *error)
{
    if (is_full(roll) || roll->skipped++ < roll->offset) return ACCRETE_OK;
    TRY(view_keep(roll->view, &id, error));
    buffer_append(roll->page, &id, sizeof id);
    return roll->page->failed ? error_no_memory(error) : ACCRETE_OK;
}

/* The members of now count as leaving now, so those of then are the nodes whose first crossing was to leave.
 * They come in order of id, which no later event changes, so that pages from different views fit. */
static enum accrete_status call_roll(struct roll *roll, struct buffer *members, struct accrete_error *error)
{
    struct accrete_view *view = roll->view;
    struct listing listing = {.index = INDEX_MEMBERS, .limit = UINT64_MAX};
    struct group_row row;
    TRY(view_find_group(view, roll->id, &listing.owner, &row, error));
    roll->size = row.life.size;
    if (listing.owner != 0) TRY(view_list(view, listing, members, error));
    for (size_t i = 0; i < entry_count(members); i++) {
        struct accrete_text id;
        TRY(view_name_at(view, entries_of(members)[i].key, &id, error));
        TRY(add_crossing(roll, id, true, error));
    }
    TRY(view_follow(view, &roll->trail, error));
    keep_first_crossings(roll);
    for (size_t i = 0; i < crossing_count(roll); i++)
        if (crossings_of(roll)[i].left) TRY(enrol(roll, id_of(roll, &crossings_of(roll)[i]), error));
    return ACCRETE_OK;
}

enum accrete_status accrete_view_members_at(struct accrete_view *view, uint64_t id, int64_t time_us,
                                            uint64_t offset, uint64_t limit, const struct accrete_text **ids,
                                            size_t *count, uint64_t *size, struct accrete_error *error)
{
    *count = *size = 0;
    TRY(check_time(view, time_us, error));
    struct roll roll = {
        .trail = trail_of(view, INDEX_COMMUNITY_MOVES, index_community_subject(id), list_crossings, &roll),
        .view = view,
        .id = id,
        .time_us = time_us,
        .ids = &view->lists[0],
        .crossings = &view->lists[1],
        .offset = offset,
        .limit = limit,
        .page = &view->lists[2]};
    roll.trail.done = id == 0;
    buffer_clear(roll.ids);
    buffer_clear(roll.crossings);
    buffer_clear(roll.page);
    struct buffer members = {0};
    const enum accrete_status status = call_roll(&roll, &members, error);
    buffer_free(&members);
    TRY(view_explain(view, status, error));
    *ids = view_keep_list(view, roll.page);
    if (*ids == NULL) return error_no_memory(error);
    *count = roll.page->length / sizeof **ids;
    *size = roll.size;
    return ACCRETE_OK;
}
