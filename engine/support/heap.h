/* A priority queue of numbered items: lowest key first, and among equal keys the lowest item. */
#ifndef ACCRETE_SUPPORT_HEAP_H
#define ACCRETE_SUPPORT_HEAP_H

#include "support/memory.h"

#include <stdbool.h>

struct heap_entry {
    int64_t key;
    uint32_t item;
};

struct heap {
    LIST(struct heap_entry) entries; /* The first is the lowest. */
    bool indexed;                    /* Set before use to allow heap_remove. Each item then occurs once. */
    index_list places;               /* If indexed: where each item is in `entries`. */
};

void heap_push(struct memory *memory, struct heap *heap, int64_t key, uint32_t item);
uint32_t heap_pop(struct heap *heap);
void heap_remove(struct heap *heap, uint32_t item);
void heap_free(struct heap *heap);

#endif
