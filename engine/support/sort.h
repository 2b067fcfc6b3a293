/* Putting slot numbers in order, which is how results are kept independent of adjacency order. */
#ifndef ACCRETE_SUPPORT_SORT_H
#define ACCRETE_SUPPORT_SORT_H

#include "support/memory.h"

/* Linear time. `spare` is working space. */
void sort_indexes(struct memory *memory, uint32_t *items, size_t count, index_list *spare);

/* For comparison functions: −1, 0 or 1. */
static inline int sort_order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#endif
