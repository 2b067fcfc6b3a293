#include "support/heap.h"

enum { CHILDREN = 4 }; /* One cache line of entries. */

static bool is_before(struct heap_entry a, struct heap_entry b)
{
    return a.key < b.key || (a.key == b.key && a.item < b.item);
}

static void put(struct heap *heap, size_t place, struct heap_entry entry)
{
    heap->entries.items[place] = entry;
    if (heap->indexed) heap->places.items[entry.item] = (uint32_t)place;
}

/* Fill the hole at `place` with `entry`, moving the hole up or down as far as the order needs. */
static void fill(struct heap *heap, size_t place, struct heap_entry entry)
{
    const struct heap_entry *entries = heap->entries.items;
    const size_t count = heap->entries.count;
    while (place > 0 && is_before(entry, entries[(place - 1) / CHILDREN])) {
        put(heap, place, entries[(place - 1) / CHILDREN]);
        place = (place - 1) / CHILDREN;
    }
    for (size_t first = place * CHILDREN + 1; first < count; first = place * CHILDREN + 1) {
        size_t lowest = first;
        for (size_t child = first + 1; child < first + CHILDREN && child < count; child++)
            if (is_before(entries[child], entries[lowest])) lowest = child;
        if (!is_before(entries[lowest], entry)) break;
        put(heap, place, entries[lowest]);
        place = lowest;
    }
    put(heap, place, entry);
}

static void remove_at(struct heap *heap, size_t place)
{
    const size_t last = --heap->entries.count;
    if (place < last) fill(heap, place, heap->entries.items[last]);
}

void heap_push(struct memory *memory, struct heap *heap, int64_t key, uint32_t item)
{
    if (heap->indexed) list_extend(memory, heap->places, (size_t)item + 1);
    list_reserve(memory, heap->entries, heap->entries.count + 1);
    fill(heap, heap->entries.count++, (struct heap_entry){key, item});
}

uint32_t heap_pop(struct heap *heap)
{
    const uint32_t item = heap->entries.items[0].item;
    remove_at(heap, 0);
    return item;
}

void heap_remove(struct heap *heap, uint32_t item)
{
    remove_at(heap, heap->places.items[item]);
}

void heap_free(struct heap *heap)
{
    list_free(heap->entries);
    list_free(heap->places);
}
