#include "store/pages.h"

#include <inttypes.h>

/* With its heading, a page then fits one value, unless it is one long change. */
enum { PAGE_BYTES = VALUE_BYTES - 5 * VARINT_MAX };

static enum accrete_status put_page(struct disk *disk, struct pages_added *added,
                                    const struct change_place *first, const struct change_place *end,
                                    bool ends_event, struct buffer *blob, struct accrete_error *error)
{
    buffer_clear(blob);
    buffer_put_number(blob, first->seq);
    buffer_put_number(blob, first->event);
    buffer_put_number(blob, first->time_us);
    buffer_put_number(blob, end->seq);
    buffer_put_number(blob, end->time_us);
    buffer_put_number(blob, ends_event);
    buffer_append(blob, first->rest.next, (size_t)(end->rest.next - first->rest.next));
    if (blob->failed) return error_no_memory(error);
    added->bytes += blob->length;
    return disk_put_blob(disk, SHELF_CHANGES, ++added->last, buffer_text(blob), error);
}

enum accrete_status pages_write(struct disk *disk, struct pages_added *added, struct accrete_text changes,
                                struct radix sorters[HISTORY_INDEXES], struct buffer *blob,
                                struct accrete_error *error)
{
    struct change_place first = {.rest = cursor_over(changes)};
    struct change_place place = first;
    struct change_room room;
    bool ends_event = true;
    while (cursor_has_more(&place.rest)) {
        const struct change_place before = place;
        TRY(change_log_next(&place, &room, error));
        if (place.rest.next - first.rest.next > PAGE_BYTES && before.rest.next > first.rest.next) {
            TRY(put_page(disk, added, &first, &before, ends_event, blob, error));
            first = before;
        }
        index_change(sorters, &room.change, added->last + 1);
        ends_event = room.change.last;
    }
    return changes.length > 0 ? put_page(disk, added, &first, &place, ends_event, blob, error) : ACCRETE_OK;
}

enum accrete_status page_parse(struct accrete_text bytes, struct page_of_changes *page,
                               struct accrete_error *error)
{
    struct cursor in = cursor_over(bytes);
    page->first.seq = cursor_number(&in);
    page->first.event = cursor_number(&in);
    page->first.time_us = cursor_number(&in);
    page->last_seq = cursor_number(&in);
    page->last_us = (int64_t)cursor_number(&in);
    page->ends_event = cursor_number(&in) != 0;
    page->first.rest = in;
    return cursor_has_more(&in) ? ACCRETE_OK
                                : error_set(error, ACCRETE_CORRUPT, "a stored change cannot be read");
}

enum accrete_status pages_read(struct disk *disk, uint64_t number, struct buffer *blob,
                               struct page_of_changes *page, struct accrete_error *error)
{
    uint64_t found = number;
    TRY(disk_get_blob(disk, SHELF_CHANGES, &found, blob, error));
    if (found != number || blob->length == 0)
        return error_set(error, ACCRETE_CORRUPT, "some of its changes are missing");
    return page_parse(buffer_text(blob), page, error);
}

enum accrete_status pages_find(struct disk *disk, const struct ledger *ledger, uint64_t seq,
                               struct buffer *blob, uint64_t *number, struct accrete_error *error)
{
    uint64_t low = ledger->pages_dropped + 1;
    uint64_t high = seq > ledger->dropped ? ledger->pages : low;
    /* The latest changes are the ones most asked for, so the first probe is near the end. */
    for (uint64_t middle = high - 1; low < high; middle = low + (high - low) / 2) {
        struct page_of_changes page;
        TRY(pages_read(disk, middle, blob, &page, error));
        if (page.last_seq > seq)
            high = middle;
        else
            low = middle + 1;
    }
    *number = low;
    return ACCRETE_OK;
}

enum accrete_status pages_each_change(struct disk *disk, const struct ledger *ledger, uint64_t seq,
                                      uint64_t last_seq, struct buffer *blob, accrete_change_visitor *visit,
                                      void *context, struct accrete_error *error)
{
    uint64_t number = 0;
    if (seq < last_seq) TRY(pages_find(disk, ledger, seq, blob, &number, error));
    while (seq < last_seq) {
        struct page_of_changes page;
        TRY(pages_read(disk, number++, blob, &page, error));
        TRY(page_visit(&page, &seq, last_seq, visit, context, error));
    }
    return ACCRETE_OK;
}

enum accrete_status pages_trim(struct disk *disk, struct ledger *ledger, uint64_t last_seq, uint64_t bytes,
                               uint64_t bytes_max, struct buffer *blob, struct accrete_error *error)
{
    const uint64_t before = ledger->history_bytes;
    struct page_of_changes page = {.ends_event = true};
    while (ledger->dropped < last_seq && (!page.ends_event || (ledger->history_bytes > bytes_max &&
                                                               before - ledger->history_bytes <= bytes))) {
        TRY(pages_read(disk, ++ledger->pages_dropped, blob, &page, error));
        ledger->dropped = page.last_seq;
        ledger->dropped_us = (uint64_t)page.last_us;
        ledger->history_bytes -= blob->length;
    }
    return disk_delete(disk, SHELF_CHANGES, (struct key){0, 0}, (struct key){ledger->pages_dropped + 1, 0},
                       error);
}

enum accrete_status page_visit(const struct page_of_changes *page, uint64_t *seq, uint64_t last_seq,
                               accrete_change_visitor *visit, void *context, struct accrete_error *error)
{
    const uint64_t after = *seq;
    struct change_room room;
    for (struct change_place place = page->first; *seq < last_seq && cursor_has_more(&place.rest);) {
        TRY(change_log_next(&place, &room, error));
        if (room.change.seq <= after) continue;
        if (room.change.seq != *seq + 1) break;
        ++*seq;
        TRY(visit(context, &room.change, error));
    }
    if (*seq > after && (*seq == last_seq || *seq == page->last_seq)) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "change %" PRIu64 " is missing", *seq + 1);
}
