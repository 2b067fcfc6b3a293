#include "graph/shared.h"

enum { FILTER_BYTES = 1024, BATCH = 128 };

/* The search for common neighbours runs in passes over a batch, each a loop of independent reads with no
 * branch on their outcome, so that their cache misses overlap. */
struct batch {
    uint32_t count;
    uint32_t near[BATCH]; /* Positions in the shorter list. */
    uint32_t far[BATCH];  /* Positions in the longer list, + 1. */
};

/* Keep the positions from `first` to `end` whose node passes a filter of the longer list. */
static void sift_by_filter(struct sides sides, uint32_t first, uint32_t end, struct batch *batch)
{
    uint8_t filter[FILTER_BYTES] = {0};
    for (uint32_t i = 0; i < sides.longer->degree; i++)
        filter[sides.longer->neighbours[i] % FILTER_BYTES] = 1;
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        batch->near[count] = i;
        count += filter[sides.shorter->neighbours[i] % FILTER_BYTES] != 0;
    }
    batch->count = count;
}

/* Keep those whose first entry in the longer list's index is not empty. */
static void sift_by_index(struct sides sides, uint32_t first, uint32_t end, struct batch *batch)
{
    const uint32_t *index = adjacency_index(sides.longer);
    const uint32_t mask = 2 * sides.longer->capacity - 1;
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        const uint32_t entry = index[adjacency_hash(sides.shorter->neighbours[i]) & mask];
        const uint32_t position = ((entry & mask) - 1) & (mask / 2);
        prefetch(sides.longer->neighbours + position);
        batch->near[count] = i;
        count += entry != 0;
    }
    batch->count = count;
}

static void match(struct sides sides, struct batch *batch)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): set by sifting. */
        const uint32_t near = batch->near[i];
        const uint32_t far = adjacency_place(sides.longer, sides.shorter->neighbours[near]);
        batch->near[count] = near;
        batch->far[count] = far;
        count += far != 0;
    }
    batch->count = count;
}

/* The common neighbours among the next BATCH of the shorter list. */
static void find_common(struct sides sides, uint32_t first, struct batch *batch)
{
    const uint32_t end = sides.shorter->degree - first > BATCH ? first + BATCH : sides.shorter->degree;
    if (adjacency_is_indexed(sides.longer))
        sift_by_index(sides, first, end, batch);
    else
        sift_by_filter(sides, first, end, batch);
    match(sides, batch);
}

uint32_t shared_count(const struct graph *graph, uint32_t a, uint32_t b)
{
    const struct sides sides = graph_sides(graph, (struct edge){a, b});
    uint32_t count = 0;
    for (uint32_t first = 0; first < sides.shorter->degree; first += BATCH) {
        struct batch batch;
        find_common(sides, first, &batch);
        count += batch.count;
    }
    return count;
}

void shared_tally_edge(struct graph *graph, uint32_t edge, int change)
{
    list_extend(graph->memory, graph->triangles, (size_t)edge + 1);
    const struct sides sides = graph_sides(graph, graph->edges.items[edge]);
    uint32_t *triangles = graph->triangles.items;
    for (uint32_t first = 0; first < sides.shorter->degree; first += BATCH) {
        struct batch batch;
        find_common(sides, first, &batch);
        for (uint32_t i = 0; i < batch.count; i++) {
            triangles[adjacency_edges(sides.shorter)[batch.near[i]]] += (uint32_t)change;
            triangles[adjacency_edges(sides.longer)[batch.far[i] - 1]] += (uint32_t)change;
        }
        triangles[edge] += (uint32_t)change * batch.count;
    }
}
