/* Finding rows and index entries in a view. */
#include "store/view/view.h"

static enum accrete_status need_scan(struct accrete_view *view, size_t stack, struct accrete_error *error)
{
    if (view->scans[stack].readers != NULL) return ACCRETE_OK;
    return ledger_scan(&view->ledger, stack, &view->disk, &view->scans[stack], error);
}

enum accrete_status view_find(struct accrete_view *view, size_t stack, uint64_t key,
                              struct accrete_text *value, struct accrete_error *error)
{
    TRY(need_scan(view, stack, error));
    return scan_find(&view->scans[stack], key, value, error);
}

enum accrete_status view_list(struct accrete_view *view, struct listing listing, struct buffer *list,
                              struct accrete_error *error)
{
    struct scan *scan = &view->scans[listing.index];
    buffer_clear(list);
    TRY(need_scan(view, listing.index, error));
    TRY(scan_seek(scan, index_pair(listing.owner, 0) + listing.from, error));
    for (uint64_t met = 0; scan->key >> 32 == listing.owner && scan->key != NO_KEY;) {
        if (scan->value.bytes != NULL && met++ >= listing.offset) {
            if (entry_count(list) == listing.limit) break;
            buffer_append(list, &(struct entry){(uint32_t)scan->key, index_number(scan->value)},
                          sizeof(struct entry));
        }
        TRY(scan_next(scan, error));
    }
    return list->failed ? error_no_memory(error) : ACCRETE_OK;
}

void entries_thin(struct buffer *list, size_t limit)
{
    const size_t count = entry_count(list);
    if (count <= limit) return;
    for (size_t i = 0; i < limit; i++) entries_of(list)[i] = entries_of(list)[i * count / limit];
    list->length = limit * sizeof(struct entry);
}

static enum accrete_status misfit(struct accrete_error *error)
{
    return error_set(error, ACCRETE_CORRUPT, "a row does not fit the rest");
}

enum accrete_status view_node_at(struct accrete_view *view, uint64_t slot, struct stored_node *node,
                                 struct accrete_error *error)
{
    struct accrete_text value;
    TRY(view_find(view, TABLE_NODES, slot, &value, error));
    struct cursor in = cursor_over(value);
    *node = (struct stored_node){.slot = (uint32_t)slot, .row = row_read_node(&in)};
    int64_t sampled_us = view->field.clock_us;
    if (view->last.head.settings.method == ACCRETE_PAPER && node->row.degree > 0)
        sampled_us = (int64_t)cursor_number(&in);
    if (in.failed || node->row.degree > UINT32_MAX || !row_is_time(node->row.joined_us) ||
        !row_is_time(sampled_us) ||
        (sampled_us != ACCRETE_NO_TIME && view->field.first_us == ACCRETE_NO_TIME))
        return misfit(error);
    const struct node own = {.gained = node->row.gained, .joined_us = node->row.joined_us};
    node->growth = attraction_growth_at(&view->field, &own, sampled_us);
    node->row.joined_us = attraction_joined(&view->field, &own);
    return ACCRETE_OK;
}

enum accrete_status view_name_at(struct accrete_view *view, uint64_t slot, struct accrete_text *id,
                                 struct accrete_error *error)
{
    TRY(view_find(view, TABLE_NAMES, slot, id, error));
    return id->length > 0 ? ACCRETE_OK : misfit(error);
}

enum accrete_status view_group_at(struct accrete_view *view, uint64_t slot, struct group_row *group,
                                  struct accrete_error *error)
{
    struct accrete_text value;
    TRY(view_find(view, TABLE_GROUPS, slot, &value, error));
    struct cursor in = cursor_over(value);
    *group = row_read_group(&in);
    return in.failed ? misfit(error) : ACCRETE_OK;
}

enum accrete_status view_find_node(struct accrete_view *view, struct accrete_text id,
                                   struct stored_node *node, struct accrete_error *error)
{
    struct buffer *alike = &view->lists[0];
    *node = (struct stored_node){0};
    TRY(view_list(view, (struct listing){.index = INDEX_IDS, .owner = index_hash(id), .limit = UINT64_MAX},
                  alike, error));
    for (size_t i = 0; i < entry_count(alike); i++) {
        struct accrete_text name;
        TRY(view_name_at(view, entries_of(alike)[i].key, &name, error));
        if (text_equal(name, id)) return view_node_at(view, entries_of(alike)[i].key, node, error);
    }
    return ACCRETE_OK;
}

enum accrete_status view_find_group(struct accrete_view *view, uint64_t id, uint64_t *slot,
                                    struct group_row *group, struct accrete_error *error)
{
    struct accrete_text value;
    *group = (struct group_row){0};
    TRY(view_find(view, INDEX_COMMUNITIES, id, &value, error));
    *slot = index_number(value);
    if (*slot == 0) return ACCRETE_OK;
    TRY(view_group_at(view, *slot, group, error));
    return group->id == id ? ACCRETE_OK : misfit(error);
}

enum accrete_status view_describe(struct accrete_view *view, const struct stored_node *stored,
                                  struct accrete_node *node, struct accrete_error *error)
{
    struct group_row group = {0};
    if (stored->row.group != 0) TRY(view_group_at(view, stored->row.group, &group, error));
    *node = (struct accrete_node){.community = group.id,
                                  .degree = stored->row.degree,
                                  .gained = stored->row.gained,
                                  .joined_us = stored->row.joined_us};
    return view_name_at(view, stored->slot, &node->id, error);
}

/* ---- The history ---- */

struct retracing {
    struct scan scan;
    struct buffer blob, places;
};

/* Records can only be read forwards, so their places are listed first. */
static enum accrete_status retrace_page(struct accrete_view *view, struct trail *trail,
                                        struct retracing *work, struct accrete_error *error)
{
    struct page_of_changes page;
    struct change_room room;
    TRY(pages_read(&view->disk, trail->page, &work->blob, &page, error));
    buffer_clear(&work->places);
    struct change_place place = page.first;
    while (cursor_has_more(&place.rest)) {
        buffer_append(&work->places, &place, sizeof place);
        TRY(change_log_next(&place, &room, error));
    }
    if (work->places.failed) return error_no_memory(error);
    if (place.seq != page.last_seq)
        return error_set(error, ACCRETE_CORRUPT, "some of its changes are missing");
    for (size_t at = work->places.length; at > 0 && !trail->done; at -= sizeof place) {
        memcpy(&place, work->places.bytes + at - sizeof place, sizeof place);
        TRY(change_log_next(&place, &room, error));
        TRY(trail->visit(trail->context, &room.change, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status retrace(struct accrete_view *view, struct trail *trail, struct retracing *work,
                                   struct accrete_error *error)
{
    const uint64_t end = index_page_key(trail->subject, view->ledger.pages_dropped);
    TRY(ledger_scan(&view->ledger, trail->index, &view->disk, &work->scan, error));
    TRY(scan_seek(&work->scan, index_page_key(trail->subject, trail->from_page), error));
    while (work->scan.key < end && !trail->done) {
        trail->page = index_page_of(work->scan.key);
        TRY(retrace_page(view, trail, work, error));
        TRY(scan_next(&work->scan, error));
    }
    return ACCRETE_OK;
}

enum accrete_status view_follow(struct accrete_view *view, struct trail *trail, struct accrete_error *error)
{
    struct retracing work = {0};
    const enum accrete_status status = retrace(view, trail, &work, error);
    scan_close(&work.scan);
    buffer_free(&work.blob);
    buffer_free(&work.places);
    return status;
}
