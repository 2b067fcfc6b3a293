/* The communities as they are now: their sums, their members and their neighbours. */
#include "store/view/view.h"

#include "support/sort.h"

#include <math.h>
#include <stdlib.h>

enum {
    MEMBERS_AT_ONCE = 1024,
    LIST_EFFORT = 4, /* Finding a member's links costs as much as following this many. */
};

static struct accrete_community describe(const struct accrete_view *view, const struct group_row *row)
{
    const double size = (double)row->life.size;
    const uint64_t beat = lives_beat(&view->field, view->last.head.totals[TOTAL_EVENTS]);
    return (struct accrete_community){
        .id = row->id,
        .size = row->life.size,
        .inside_edges = row->inside_edges,
        .edge_ends = row->edge_ends,
        .inside_weight = row->inside_weight,
        .volume = row->volume,
        .density = size > 1 ? 2 * (double)row->inside_edges / (size * (size - 1)) : 0,
        .born_event = row->life.born_event,
        .born_us = row->life.born_us,
        .parent = row->life.parent,
        .growth = lives_growth(&row->life, beat),
    };
}

enum accrete_status accrete_view_community(struct accrete_view *view, uint64_t id,
                                           struct accrete_community *community, bool *found,
                                           struct accrete_error *error)
{
    uint64_t slot = 0;
    struct group_row row;
    *found = false;
    TRY(view_explain(view, view_find_group(view, id, &slot, &row, error), error));
    *found = slot != 0;
    if (*found) *community = describe(view, &row);
    return ACCRETE_OK;
}

static enum accrete_status walk_groups(struct accrete_view *view, struct scan *scan,
                                       accrete_community_visitor *visit, void *context,
                                       struct accrete_error *error)
{
    TRY(ledger_scan(&view->ledger, TABLE_GROUPS, &view->disk, scan, error));
    TRY(scan_seek(scan, 0, error));
    while (scan->key != NO_KEY) {
        if (scan->value.length > 0) {
            struct cursor in = cursor_over(scan->value);
            const struct group_row row = row_read_group(&in);
            if (in.failed) return error_set(error, ACCRETE_CORRUPT, "a stored row cannot be read");
            const struct accrete_community community = describe(view, &row);
            TRY(visit(context, &community, error));
        }
        TRY(scan_next(scan, error));
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_view_each_community(struct accrete_view *view, accrete_community_visitor *visit,
                                                void *context, struct accrete_error *error)
{
    struct scan scan;
    const enum accrete_status status = walk_groups(view, &scan, visit, context, error);
    scan_close(&scan);
    return view_explain(view, status, error);
}

static enum accrete_status visit_member(struct accrete_view *view, uint64_t slot,
                                        accrete_member_visitor *visit, void *context,
                                        struct accrete_error *error)
{
    struct stored_node stored;
    struct accrete_node node;
    char id[ACCRETE_ID_MAX];
    TRY(view_node_at(view, slot, &stored, error));
    TRY(view_describe(view, &stored, &node, error));
    node.id.bytes = memcpy(id, node.id.bytes, node.id.length);
    return visit(context, &node, error);
}

static enum accrete_status walk_members(struct accrete_view *view, uint64_t id, uint64_t offset,
                                        uint64_t limit, struct buffer *list, accrete_member_visitor *visit,
                                        void *context, struct accrete_error *error)
{
    struct listing listing = {.index = INDEX_MEMBERS, .offset = offset};
    struct group_row row;
    TRY(view_find_group(view, id, &listing.owner, &row, error));
    for (; listing.owner != 0 && limit > 0; limit -= listing.limit, listing.offset = 0) {
        listing.limit = limit < MEMBERS_AT_ONCE ? limit : MEMBERS_AT_ONCE;
        TRY(view_list(view, listing, list, error));
        for (size_t i = 0; i < entry_count(list); i++) {
            TRY(visit_member(view, entries_of(list)[i].key, visit, context, error));
            listing.from = entries_of(list)[i].key + 1;
        }
        if (entry_count(list) < listing.limit) break;
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_view_each_member(struct accrete_view *view, uint64_t id, uint64_t offset,
                                             uint64_t limit, accrete_member_visitor *visit, void *context,
                                             struct accrete_error *error)
{
    struct buffer list = {0};
    const enum accrete_status status = walk_members(view, id, offset, limit, &list, visit, context, error);
    buffer_free(&list);
    return view_explain(view, status, error);
}

/* ---- Outlines ---- */

static int compare_entries(const void *left, const void *right)
{
    return sort_order(((const struct entry *)left)->key, ((const struct entry *)right)->key);
}

static int compare_links(const void *left, const void *right)
{
    const struct accrete_link *a = left;
    const struct accrete_link *b = right;
    if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
    return sort_order(a->community, b->community);
}

/* Also adds up in *effort what it would take to read all their links. */
static enum accrete_status find_centre(struct accrete_view *view, const struct buffer *members,
                                       struct accrete_node *centre, uint64_t *effort,
                                       struct accrete_error *error)
{
    struct stored_node best = {0};
    for (size_t i = 0; i < entry_count(members); i++) {
        struct stored_node node;
        TRY(view_node_at(view, entries_of(members)[i].key, &node, error));
        *effort += node.row.degree + LIST_EFFORT;
        if (node.row.degree > best.row.degree ||
            (node.row.degree == best.row.degree && node.row.arrival < best.row.arrival))
            best = node;
    }
    if (best.slot == 0) return error_set(error, ACCRETE_CORRUPT, "a community has no members");
    TRY(view_describe(view, &best, centre, error));
    return view_keep(view, &centre->id, error);
}

/* Fill `ends` with the links of every `stride`th member that may leave the community. Counts all that it
 * reads. */
static enum accrete_status gather_ends(struct accrete_view *view, const struct buffer *members,
                                       uint64_t stride, uint64_t effort, struct buffer *ends, uint64_t *read,
                                       struct accrete_error *error)
{
    struct buffer *links = &view->lists[0];
    buffer_clear(ends);
    /* From the middle of a stride, since the oldest member is seldom a typical one. */
    for (size_t i = (stride - 1) / 2; i < entry_count(members) && *read < effort; i += stride) {
        TRY(view_list(view,
                      (struct listing){
                          .index = INDEX_LINKS, .owner = entries_of(members)[i].key, .limit = effort - *read},
                      links, error));
        *read += entry_count(links);
        for (const struct entry *link = entries_of(links); link < entries_of(links) + entry_count(links);
             link++)
            if (bsearch(link, members->bytes, entry_count(members), sizeof *link, compare_entries) == NULL)
                buffer_append(ends, link, sizeof *link);
    }
    return ends->failed ? error_no_memory(error) : ACCRETE_OK;
}

/* Turn each end's node into its group, and sum the ends by group. Rows are read in order, which is quickest.
 */
static enum accrete_status sum_ends(struct accrete_view *view, uint64_t own, struct buffer *list,
                                    double scale, struct accrete_outline *outline,
                                    struct accrete_error *error)
{
    struct entry *ends = entries_of(list);
    const size_t count = entry_count(list);
    if (count == 0) return ACCRETE_OK;
    qsort(ends, count, sizeof *ends, compare_entries);
    for (size_t i = 0, last = 0; i < count; i++) {
        struct stored_node node = {.row.group = i > 0 ? ends[i - 1].key : 0};
        if (i == 0 || ends[i].key != last) TRY(view_node_at(view, ends[i].key, &node, error));
        last = ends[i].key;
        ends[i].key = node.row.group;
    }
    qsort(ends, count, sizeof *ends, compare_entries);
    size_t groups = 1;
    for (size_t i = 1; i < count; i++) groups += ends[i].key != ends[i - 1].key;
    struct accrete_link *links = view_allocate(view, groups * sizeof *links);
    if (links == NULL) return error_no_memory(error);
    for (size_t first = 0, end = 0; first < count; first = end) {
        weight_sum weight = 0;
        for (; end < count && ends[end].key == ends[first].key; end++) weight += ends[end].value;
        if (ends[first].key == own) continue;
        struct group_row row;
        TRY(view_group_at(view, ends[first].key, &row, error));
        links[outline->link_count++] =
            (struct accrete_link){row.id, (uint64_t)fmin(round((double)(end - first) * scale), UINT32_MAX),
                                  weight_real(weight) * scale};
    }
    qsort(links, outline->link_count, sizeof *links, compare_links);
    outline->links = links;
    return ACCRETE_OK;
}

static enum accrete_status link_up(struct accrete_view *view, uint64_t own, const struct group_row *row,
                                   uint64_t needed, uint64_t effort, struct accrete_outline *outline,
                                   struct accrete_error *error)
{
    const struct buffer *members = &view->lists[1];
    const uint64_t stride = (needed - 1) / effort + 1;
    uint64_t read = 0;
    TRY(gather_ends(view, members, stride < entry_count(members) ? stride : entry_count(members), effort,
                    &view->lists[2], &read, error));
    outline->sampled = read < row->edge_ends;
    return sum_ends(view, own, &view->lists[2], (double)row->edge_ends / fmax((double)read, 1), outline,
                    error);
}

static enum accrete_status draw(struct accrete_view *view, uint64_t id, uint64_t effort, bool linked,
                                struct accrete_outline *outline, struct accrete_error *error)
{
    struct listing listing = {.index = INDEX_MEMBERS, .limit = effort > 0 ? effort : 1};
    struct buffer *members = &view->lists[1];
    struct group_row row;
    *outline = (struct accrete_outline){0};
    TRY(view_find_group(view, id, &listing.owner, &row, error));
    if (listing.owner == 0) return ACCRETE_OK;
    TRY(view_list(view, listing, members, error));
    uint64_t needed = 0;
    TRY(find_centre(view, members, &outline->centre, &needed, error));
    outline->sampled = entry_count(members) < row.life.size;
    return linked ? link_up(view, listing.owner, &row, needed, listing.limit, outline, error) : ACCRETE_OK;
}

enum accrete_status accrete_view_outline(struct accrete_view *view, uint64_t id, uint64_t effort,
                                         struct accrete_outline *outline, struct accrete_error *error)
{
    return view_explain(view, draw(view, id, effort, true, outline, error), error);
}

enum accrete_status accrete_view_centre(struct accrete_view *view, uint64_t id, uint64_t effort,
                                        struct accrete_outline *outline, struct accrete_error *error)
{
    return view_explain(view, draw(view, id, effort, false, outline, error), error);
}
