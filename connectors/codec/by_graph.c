/* The engine's table of ids numbers the graphs, and the values lie in an array. */
#include "codec/by_graph.h"

void by_graph_free(struct by_graph *map)
{
    names_free(&map->names);
    list_free(map->values);
    *map = (struct by_graph){0};
}

static void *find_or_add(struct by_graph *map, struct accrete_text name, size_t size)
{
    if (map->names.memory == NULL) names_init(&map->names, &map->memory);
    const uint32_t hash = names_hash(&map->names, name);
    uint32_t slot = names_find(&map->names, name, hash);
    if (slot == 0) {
        slot = (uint32_t)map->names.count + 1;
        list_extend(&map->memory, map->values, slot * size);
        names_add(&map->names, slot, name, hash);
    }
    return by_graph_at(map, slot - 1, size);
}

void *by_graph_find(struct by_graph *map, struct accrete_text name, size_t size)
{
    if (setjmp(map->memory.escape) != 0) return NULL;
    return find_or_add(map, name, size);
}
