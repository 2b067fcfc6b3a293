/* A value for each graph that has been met, found by the graph's name. */
#ifndef ACCRETE_CODEC_BY_GRAPH_H
#define ACCRETE_CODEC_BY_GRAPH_H

#include "graph/names.h"

/* Zeroed, it is empty. It must not move once it has been used. Graphs are numbered from 0, as they are met.
 */
struct by_graph {
    struct memory memory;
    struct names names;
    byte_list values;
};

/* Leaves it empty. */
void by_graph_free(struct by_graph *map);

/* The value for a valid name, zeroed if it is new, and valid until the next call. `size` is always the same.
 * NULL if memory is short, and then no more may be sought. */
void *by_graph_find(struct by_graph *map, struct accrete_text name, size_t size);

static inline size_t by_graph_count(const struct by_graph *map)
{
    return map->names.count;
}

static inline struct accrete_text by_graph_name(const struct by_graph *map, size_t number)
{
    return names_text(&map->names, (uint32_t)number + 1);
}

static inline void *by_graph_at(const struct by_graph *map, size_t number, size_t size)
{
    return map->values.items + number * size;
}

#endif
