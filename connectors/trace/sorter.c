/* Items are packed one after another, and only small keys that point at them are sorted. */
#include "trace/sorter.h"

#include <stdlib.h>

enum { RANK_FAULT = 0, RANK_BEFORE_ANY_TIME = 1 };

struct key {
    uint64_t rank;
    size_t offset; /* Into the items. It grows with the line, and so breaks ties. */
};

void sorter_free(struct sorter *sorter)
{
    buffer_free(&sorter->keys);
    buffer_free(&sorter->items);
}

bool sorter_add(struct sorter *sorter, const struct trace_entry *entry)
{
    const struct accrete_event *event = &entry->item.event;
    struct buffer *items = &sorter->items;
    struct key key = {RANK_FAULT, items->length};
    buffer_put_number(items, entry->line);
    if (entry->item.fault != NULL) {
        buffer_append(items, entry->item.fault, strlen(entry->item.fault) + 1);
    } else {
        if (event->time_us != ACCRETE_NO_TIME)
            sorter->last_rank = (uint64_t)(event->time_us + ACCRETE_TIME_LIMIT_US);
        key.rank = RANK_BEFORE_ANY_TIME + sorter->last_rank;
        buffer_put_number(items, event->op);
        buffer_put_text(items, event->src);
        buffer_put_text(items, event->dst);
        buffer_put_number(items, (uint64_t)event->time_us);
        buffer_put_number(items, (uint64_t)event->weight);
    }
    buffer_append(&sorter->keys, &key, sizeof key);
    sorter->count++;
    return !items->failed && !sorter->keys.failed;
}

static int compare_keys(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void sorter_sort(struct sorter *sorter)
{
    if (sorter->count > 0) qsort(sorter->keys.bytes, sorter->count, sizeof(struct key), compare_keys);
}

void sorter_next(struct sorter *sorter, struct trace_entry *entry)
{
    entry->step = sorter->yielded < sorter->count ? TRACE_ITEM : TRACE_END;
    if (entry->step == TRACE_END) return;
    const struct key key = ((const struct key *)sorter->keys.bytes)[sorter->yielded++];
    struct cursor cursor = cursor_over(buffer_text(&sorter->items));
    cursor.next += key.offset;
    entry->line = cursor_number(&cursor);
    entry->item = (struct input_item){.event.time_us = ACCRETE_NO_TIME};
    if (key.rank == RANK_FAULT) {
        entry->item.fault = cursor.next;
        return;
    }
    struct accrete_event *event = &entry->item.event;
    event->op = (enum accrete_op)cursor_number(&cursor);
    event->src = cursor_text(&cursor);
    event->dst = cursor_text(&cursor);
    event->time_us = (int64_t)cursor_number(&cursor);
    event->weight = (int64_t)cursor_number(&cursor);
}
