#include "graph/attraction.h"

#include "graph/shared.h"

static double pull_with(const struct field *field, const struct node *from, const struct node *to,
                        uint32_t shared)
{
    return attraction_structure(field, from->links.degree, to->links.degree, shared) +
           attraction_growth(field, from);
}

/* All the other neighbours of the smaller node might be shared. */
static uint32_t most_shared(const struct node *a, const struct node *b)
{
    return (a->links.degree < b->links.degree ? a->links.degree : b->links.degree) - 1;
}

static void try_attractor(const struct graph *graph, const struct field *field, uint32_t node, uint32_t other,
                          struct attractor *best)
{
    const struct node *from = &graph->nodes.items[other];
    const struct node *to = &graph->nodes.items[node];
    const uint32_t shared = most_shared(from, to) > 0 ? shared_count(graph, node, other) : 0;
    attractor_offer(best, other, pull_with(field, from, to, shared));
}

static double most_pull(const struct graph *graph, const struct field *field, uint32_t node, uint32_t other)
{
    const struct node *from = &graph->nodes.items[other];
    const struct node *to = &graph->nodes.items[node];
    return pull_with(field, from, to, most_shared(from, to));
}

/* The pull rises with s, so a neighbour that could not win even by sharing all it has needs no count. */
struct attractor attraction_strongest(const struct graph *graph, const struct field *field, uint32_t node,
                                      const index_list *among)
{
    struct attractor likeliest = {among->items[0], -1};
    for (size_t i = 0; i < among->count && among->count > 1; i++) {
        attractor_offer(&likeliest, among->items[i], most_pull(graph, field, node, among->items[i]));
        prefetch(graph_links(graph, among->items[i])->neighbours);
    }
    struct attractor best = attractor_none();
    try_attractor(graph, field, node, likeliest.node, &best);
    for (size_t i = 0; i < among->count; i++) {
        const uint32_t other = among->items[i];
        if (other != likeliest.node && most_pull(graph, field, node, other) >= best.pull)
            try_attractor(graph, field, node, other, &best);
    }
    return best;
}
