/* One node's neighbours, in no particular order, with O(1) search, insertion and removal.
 *
 *     block:  neighbours[capacity]  edges[capacity]  index[2 × capacity], for long lists only
 *
 * A short list is searched by scanning. A long one has a hash index, whose entries hold a position + 1 in
 * their low bits and more bits of the hash above, so that a miss seldom reads the list.
 */
#ifndef ACCRETE_GRAPH_ADJACENCY_H
#define ACCRETE_GRAPH_ADJACENCY_H

#include "support/pool.h"

#include <stdbool.h>
#include <wchar.h>

enum { ADJACENCY_SCANNED_MAX = 256 };

struct adjacency {
    uint32_t *neighbours;
    uint32_t degree, capacity;
};

static inline uint32_t *adjacency_edges(const struct adjacency *list)
{
    return list->neighbours != NULL ? list->neighbours + list->capacity : NULL;
}

static inline bool adjacency_is_indexed(const struct adjacency *list)
{
    return list->capacity > ADJACENCY_SCANNED_MAX;
}

static inline uint32_t *adjacency_index(const struct adjacency *list)
{
    return list->neighbours + 2 * (size_t)list->capacity;
}

static inline uint32_t adjacency_hash(uint32_t neighbour)
{
    const uint64_t mixed = neighbour * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(mixed >> 32) ^ (uint32_t)(mixed >> 49);
}

/* The index entry for `neighbour`, or the empty one where it would go. */
static inline uint32_t *adjacency_probe(const struct adjacency *list, uint32_t neighbour)
{
    uint32_t *index = adjacency_index(list);
    const uint32_t mask = 2 * list->capacity - 1;
    const uint32_t hash = adjacency_hash(neighbour);
    for (uint32_t at = hash;; at++) {
        const uint32_t entry = index[at & mask];
        if (entry == 0 || ((entry ^ hash) <= mask && list->neighbours[(entry & mask) - 1] == neighbour))
            return &index[at & mask];
    }
}

/* Start reading what a search for `neighbour` reads first. */
static inline void adjacency_prefetch_entry(const struct adjacency *list, uint32_t neighbour)
{
    prefetch(adjacency_index(list) + (adjacency_hash(neighbour) & (2 * list->capacity - 1)));
}

/* Start reading the neighbours of a list that has no index, and perhaps its edges. */
static inline void adjacency_prefetch(const struct adjacency *list, bool with_edges)
{
    for (uint32_t i = 0; i < list->degree; i += 16) {
        prefetch(list->neighbours + i);
        if (with_edges) prefetch(adjacency_edges(list) + i);
    }
}

/* The position of `neighbour` + 1, or 0. */
static inline uint32_t adjacency_place(const struct adjacency *list, uint32_t neighbour)
{
    if (adjacency_is_indexed(list)) return *adjacency_probe(list, neighbour) & (2 * list->capacity - 1);
    if (list->degree == 0) return 0;
    /* libc's search of 32-bit values uses the widest vectors that this CPU has. */
    _Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "wmemchr must compare slots");
    const wchar_t *first = (const wchar_t *)list->neighbours;
    const wchar_t *found = wmemchr(first, (wchar_t)neighbour, list->degree);
    return found != NULL ? (uint32_t)(found - first) + 1 : 0;
}

/* The edge to `neighbour`, or 0. */
static inline uint32_t adjacency_find(const struct adjacency *list, uint32_t neighbour)
{
    const uint32_t place = adjacency_place(list, neighbour);
    return place != 0 ? adjacency_edges(list)[place - 1] : 0;
}

void adjacency_add(struct pool *pool, struct adjacency *list, uint32_t neighbour, uint32_t edge);
void adjacency_remove(struct pool *pool, struct adjacency *list, uint32_t neighbour);
void adjacency_free(struct pool *pool, struct adjacency *list);

#endif
