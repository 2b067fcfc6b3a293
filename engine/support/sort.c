#include "support/sort.h"

enum { INSERTION_MAX = 48, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void sort_by_insertion(uint32_t *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint32_t item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1] > item; at--) items[at] = items[at - 1];
        items[at] = item;
    }
}

void sort_indexes(struct memory *memory, uint32_t *items, size_t count, index_list *spare)
{
    if (count <= INSERTION_MAX) {
        sort_by_insertion(items, count);
        return;
    }
    list_reserve(memory, *spare, count);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= items[i];
    uint32_t *from = items;
    uint32_t *to = spare->items;
    for (unsigned shift = 0; bits >> shift != 0; shift += DIGIT_BITS) {
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++) starts[(from[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++) to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
        uint32_t *const sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
}
