/* Items are packed one after another, and only small keys that point at them are sorted. */
#include "trace/sorter.h"

#include <stdlib.h>

enum { RANK_FAULT = 0, RANK_BEFORE_ANY_TIME = 1 };
enum { DIGIT_BITS = 10, DIGIT_VALUES = 1 << DIGIT_BITS, PREFETCHED_ITEMS = 16, USUAL_ITEM_BYTES = 32 };

struct key {
    uint64_t rank;
    size_t offset; /* Into the items. */
};

void sorter_free(struct sorter *sorter)
{
    buffer_free(&sorter->keys);
    buffer_free(&sorter->items);
    by_graph_free(&sorter->last_ranks);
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
        const struct accrete_text graph = entry->item.graph;
        uint64_t *last_rank = graph.length > 0 ? by_graph_find(&sorter->last_ranks, graph, sizeof *last_rank)
                                               : &sorter->last_rank;
        if (last_rank == NULL) return false;
        if (event->time_us != ACCRETE_NO_TIME)
            *last_rank = (uint64_t)(event->time_us + ACCRETE_TIME_LIMIT_US);
        key.rank = RANK_BEFORE_ANY_TIME + *last_rank;
        buffer_put_number(items, event->op);
        buffer_put_text(items, event->src);
        buffer_put_text(items, event->dst);
        buffer_put_number(items, (uint64_t)event->time_us);
        buffer_put_number(items, (uint64_t)event->weight);
        if (graph.length > 0) buffer_put_text(items, graph);
    }
    buffer_append(&sorter->keys, &key, sizeof key);
    sorter->count++;
    return !items->failed && !sorter->keys.failed;
}

/* One stable pass of a radix sort, on the digit of `rank - least` at `shift`. */
static void sort_by_digit(const struct key *from, struct key *to, size_t count, uint64_t least,
                          unsigned shift)
{
    size_t starts[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++) starts[((from[i].rank - least) >> shift) % DIGIT_VALUES]++;
    for (size_t digit = 0, start = 0; digit < DIGIT_VALUES; digit++) {
        const size_t length = starts[digit];
        starts[digit] = start;
        start += length;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[((from[i].rank - least) >> shift) % DIGIT_VALUES]++] = from[i];
}

bool sorter_sort(struct sorter *sorter)
{
    const struct key *keys = (const struct key *)sorter->keys.bytes;
    uint64_t least = UINT64_MAX, most = 0, differing_bits = 0;
    bool in_order = true;
    for (size_t i = 0; i < sorter->count; i++) {
        const uint64_t rank = keys[i].rank;
        in_order = in_order && rank >= most;
        least = rank < least ? rank : least;
        most = rank > most ? rank : most;
        differing_bits |= rank ^ keys[0].rank;
    }
    if (in_order) return true;

    struct buffer spare = {
        .bytes = malloc(sorter->keys.length), .length = sorter->keys.length, .capacity = sorter->keys.length};
    if (spare.bytes == NULL) return false;
    for (unsigned shift = (unsigned)__builtin_ctzll(differing_bits);
         shift < 64 && (most - least) >> shift != 0; shift += DIGIT_BITS) {
        const struct buffer from = sorter->keys;
        sort_by_digit((const struct key *)from.bytes, (struct key *)spare.bytes, sorter->count, least, shift);
        sorter->keys = spare;
        spare = from;
    }
    buffer_free(&spare);
    return true;
}

void sorter_next(struct sorter *sorter, struct trace_entry *entry)
{
    entry->step = sorter->yielded < sorter->count ? TRACE_ITEM : TRACE_END;
    if (entry->step == TRACE_END) return;
    const struct key *keys = (const struct key *)sorter->keys.bytes;
    if (sorter->yielded + PREFETCHED_ITEMS < sorter->count) {
        const char *item = sorter->items.bytes + keys[sorter->yielded + PREFETCHED_ITEMS].offset;
        __builtin_prefetch(item);
        __builtin_prefetch(item + USUAL_ITEM_BYTES);
    }
    const struct key key = keys[sorter->yielded++];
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
    if (by_graph_count(&sorter->last_ranks) > 0) entry->item.graph = cursor_text(&cursor);
}
