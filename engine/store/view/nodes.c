/* A node and the pull of its neighbours. What is read depends only on the graph, never on how its runs lie,
 * so a sample is the same from any store of the same events. */
#include "store/view/view.h"

#include <math.h>
#include <stdlib.h>

enum {
    LISTED_MAX = 1 << 14, /* Of one node's links, to draw a sample from. */
    EXAMINED_MAX = 256,   /* Neighbours. */
    PROBES_MAX = 512,     /* For one count of shared neighbours. */
    /* Counting is paid for in links passed over. */
    COUNTING_BUDGET = 1 << 19,
    SEEK_COST = 3000,
    PROBE_COST = 24,
};

static enum accrete_status find_node(struct accrete_view *view, struct accrete_text id,
                                     struct accrete_view_node *node, bool *found, struct accrete_error *error)
{
    struct stored_node stored;
    TRY(view_find_node(view, id, &stored, error));
    if (stored.slot == 0) return ACCRETE_OK;
    node->growth = stored.growth;
    TRY(view_describe(view, &stored, &node->node, error));
    TRY(view_keep(view, &node->node.id, error));
    *found = true;
    return ACCRETE_OK;
}

enum accrete_status accrete_view_node(struct accrete_view *view, struct accrete_text id,
                                      struct accrete_view_node *node, bool *found,
                                      struct accrete_error *error)
{
    *found = false;
    return view_explain(view, find_node(view, id, node, found, error), error);
}

struct candidate {
    struct stored_node node;
    uint64_t weight, shared;
    double pull; /* Until `shared` is counted, the most that it could be. */
    bool estimated;
};

static double structure_of(const struct accrete_view *view, const struct stored_node *own,
                           const struct candidate *other)
{
    return attraction_structure(&view->field, (double)other->node.row.degree, (double)own->row.degree,
                                (double)other->shared);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->pull != b->pull) return a->pull > b->pull ? -1 : 1;
    return (a->node.slot > b->node.slot) - (a->node.slot < b->node.slot);
}

static enum accrete_status wrong_degree(struct accrete_error *error)
{
    return error_set(error, ACCRETE_CORRUPT, "the degree of a node differs from a recount");
}

static enum accrete_status sample_links(struct accrete_view *view, const struct stored_node *node,
                                        struct buffer *list, struct accrete_error *error)
{
    TRY(view_list(view, (struct listing){.index = INDEX_LINKS, .owner = node->slot, .limit = LISTED_MAX},
                  list, error));
    if (entry_count(list) != (node->row.degree < LISTED_MAX ? node->row.degree : LISTED_MAX))
        return wrong_degree(error);
    entries_thin(list, PROBES_MAX);
    return ACCRETE_OK;
}

/* Look for the neighbours of one among those of the other. The node's own are at hand, so they serve unless
 * they are a sample and the other has fewer. */
static enum accrete_status count_shared(struct accrete_view *view, const struct stored_node *own,
                                        const struct buffer *own_links, struct candidate *other,
                                        uint64_t *spent, struct accrete_error *error)
{
    const uint64_t most = other->shared;
    if (most == 0) return ACCRETE_OK;
    const bool swapped = own->row.degree > PROBES_MAX && other->node.row.degree < own->row.degree;
    const uint64_t degree = swapped ? other->node.row.degree : own->row.degree;
    const struct stored_node *probed = swapped ? own : &other->node;
    const struct buffer *probes = swapped ? &view->lists[2] : own_links;
    if (swapped) TRY(sample_links(view, &other->node, &view->lists[2], error));
    const uint64_t count = entry_count(probes);
    uint64_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        struct accrete_text link;
        TRY(view_find(view, INDEX_LINKS, index_pair(probed->slot, (uint32_t)entries_of(probes)[i].key), &link,
                      error));
        hits += link.bytes != NULL;
    }
    other->estimated = count < degree;
    if (other->estimated) hits = (uint64_t)round((double)hits * (double)degree / (double)count);
    other->shared = hits < most ? hits : most;
    other->pull = structure_of(view, own, other) + other->node.growth;
    *spent += SEEK_COST + count * PROBE_COST +
              (probed->row.degree < count * SEEK_COST ? probed->row.degree : count * SEEK_COST);
    return ACCRETE_OK;
}

static enum accrete_status examine(struct accrete_view *view, const struct stored_node *own,
                                   const struct buffer *links, struct candidate *candidates,
                                   struct accrete_surroundings *out, struct accrete_error *error)
{
    out->examined = entry_count(links) < EXAMINED_MAX ? entry_count(links) : EXAMINED_MAX;
    out->sampled = out->examined < own->row.degree;
    for (size_t i = 0; i < out->examined; i++) {
        const struct entry link = entries_of(links)[i * entry_count(links) / out->examined];
        struct candidate *other = &candidates[i];
        *other = (struct candidate){.weight = link.value};
        TRY(view_node_at(view, link.key, &other->node, error));
        if (other->node.row.degree == 0) return wrong_degree(error);
        out->outside += other->node.row.group != own->row.group;
        other->shared =
            (other->node.row.degree < own->row.degree ? other->node.row.degree : own->row.degree) - 1;
        other->pull = structure_of(view, own, other) + other->node.growth;
    }
    qsort(candidates, out->examined, sizeof *candidates, compare_candidates);
    return ACCRETE_OK;
}

/* The pull rises with s, so counting can stop at the first neighbour that could not get among the strongest
 * even by sharing all it has. Those counted are kept in order at the front. */
static enum accrete_status rank(struct accrete_view *view, const struct stored_node *own,
                                const struct buffer *links, struct candidate *candidates,
                                struct accrete_surroundings *out, struct accrete_error *error)
{
    const size_t wanted = out->attractor_count;
    uint64_t spent = 0;
    for (size_t next = 0; next < out->examined && wanted > 0; next++) {
        struct candidate other = candidates[next];
        if (next >= wanted && other.pull < candidates[wanted - 1].pull) break;
        if (next >= wanted && spent > COUNTING_BUDGET) {
            out->sampled = true;
            break;
        }
        TRY(count_shared(view, own, links, &other, &spent, error));
        out->sampled |= other.estimated;
        size_t at = next;
        for (; at > 0 && compare_candidates(&other, &candidates[at - 1]) < 0; at--)
            candidates[at] = candidates[at - 1];
        candidates[at] = other;
    }
    return ACCRETE_OK;
}

static enum accrete_status survey(struct accrete_view *view, struct accrete_text id, size_t limit,
                                  struct accrete_surroundings *out, struct accrete_error *error)
{
    struct stored_node own;
    struct candidate candidates[EXAMINED_MAX];
    struct buffer *links = &view->lists[1];
    TRY(view_find_node(view, id, &own, error));
    if (own.row.degree == 0) return ACCRETE_OK;
    TRY(sample_links(view, &own, links, error));
    TRY(examine(view, &own, links, candidates, out, error));
    out->attractor_count = limit < out->examined ? limit : out->examined;
    TRY(rank(view, &own, links, candidates, out, error));
    struct accrete_attractor *attractors = view_allocate(view, out->attractor_count * sizeof *attractors);
    if (attractors == NULL) return error_no_memory(error);
    out->attractors = attractors;
    for (size_t i = 0; i < out->attractor_count; i++) {
        const struct candidate *other = &candidates[i];
        attractors[i] = (struct accrete_attractor){
            .attraction = {other->shared, structure_of(view, &own, other), other->node.growth},
            .weight = (int64_t)other->weight,
            .estimated = other->estimated};
        TRY(view_describe(view, &other->node, &attractors[i].node, error));
        TRY(view_keep(view, &attractors[i].node.id, error));
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_view_surroundings(struct accrete_view *view, struct accrete_text id, size_t limit,
                                              struct accrete_surroundings *surroundings,
                                              struct accrete_error *error)
{
    *surroundings = (struct accrete_surroundings){0};
    return view_explain(view, survey(view, id, limit, surroundings, error), error);
}
