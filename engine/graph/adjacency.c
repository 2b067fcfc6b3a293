#include "graph/adjacency.h"

enum { CAPACITY_MIN = 2 };

static size_t block_bytes(const struct adjacency *list)
{
    return (size_t)list->capacity * (adjacency_is_indexed(list) ? 4 : 2) * sizeof(uint32_t);
}

static void index_position(struct adjacency *list, uint32_t position)
{
    const uint32_t neighbour = list->neighbours[position];
    *adjacency_probe(list, neighbour) =
        (adjacency_hash(neighbour) & ~(2 * list->capacity - 1)) | (position + 1);
}

static void unindex(struct adjacency *list, uint32_t neighbour)
{
    uint32_t *index = adjacency_index(list);
    const uint32_t mask = 2 * list->capacity - 1;
    uint32_t hole = (uint32_t)(adjacency_probe(list, neighbour) - index);
    for (uint32_t at = (hole + 1) & mask; index[at] != 0; at = (at + 1) & mask) {
        const uint32_t home = adjacency_hash(list->neighbours[(index[at] & mask) - 1]);
        if (((at - home) & mask) < ((at - hole) & mask)) continue;
        index[hole] = index[at];
        hole = at;
    }
    index[hole] = 0;
}

static void set_capacity(struct pool *pool, struct adjacency *list, uint32_t capacity)
{
    struct adjacency fresh = {.degree = list->degree, .capacity = capacity};
    fresh.neighbours = pool_take(pool, block_bytes(&fresh));
    if (list->degree > 0) {
        memcpy(fresh.neighbours, list->neighbours, list->degree * sizeof(uint32_t));
        memcpy(adjacency_edges(&fresh), adjacency_edges(list), list->degree * sizeof(uint32_t));
    }
    if (adjacency_is_indexed(&fresh)) {
        memset(adjacency_index(&fresh), 0, 2 * (size_t)capacity * sizeof(uint32_t));
        for (uint32_t position = 0; position < fresh.degree; position++) index_position(&fresh, position);
    }
    adjacency_free(pool, list);
    *list = fresh;
}

void adjacency_add(struct pool *pool, struct adjacency *list, uint32_t neighbour, uint32_t edge)
{
    if (list->degree == list->capacity)
        set_capacity(pool, list, list->capacity > 0 ? 2 * list->capacity : CAPACITY_MIN);
    const uint32_t position = list->degree++;
    list->neighbours[position] = neighbour;
    adjacency_edges(list)[position] = edge;
    if (adjacency_is_indexed(list)) index_position(list, position);
}

void adjacency_remove(struct pool *pool, struct adjacency *list, uint32_t neighbour)
{
    const uint32_t position = adjacency_place(list, neighbour) - 1;
    const uint32_t last = list->degree - 1;
    if (adjacency_is_indexed(list)) unindex(list, neighbour);
    list->neighbours[position] = list->neighbours[last];
    adjacency_edges(list)[position] = adjacency_edges(list)[last];
    if (adjacency_is_indexed(list) && position != last) index_position(list, position);
    list->degree = last;
    if (list->degree < list->capacity / 4 && list->capacity > 4 * CAPACITY_MIN)
        set_capacity(pool, list, list->capacity / 2);
}

void adjacency_free(struct pool *pool, struct adjacency *list)
{
    pool_give_back(pool, list->neighbours, block_bytes(list));
    *list = (struct adjacency){0};
}
