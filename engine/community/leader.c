/* The `paper` method's choice of a leader for each node, and the bands that limit who must choose again. */
#include "community/paper.h"

/* A band reaches this share to either side. */
static const double DEGREE_BAND = 1.0 / 16;
static const double GROWTH_BAND = 1.0 / 16;
static const double ROUNDING = 1e-12;

static struct standing standing_of(const struct paper *paper, uint32_t slot)
{
    const struct node *node = &paper->partition->graph->nodes.items[slot];
    return (struct standing){paper->pages.items[slot].growth, node->links.degree, node->arrival};
}

static struct band *band_of(const struct paper *paper, uint32_t node)
{
    const uint32_t band = paper->pages.items[node].band;
    return band != 0 ? &paper->bands.items[band] : NULL;
}

static bool wins_tie(struct standing a, struct standing b)
{
    return a.degree != b.degree ? a.degree > b.degree : a.arrival < b.arrival;
}

static bool outranks(struct standing a, struct standing b)
{
    return a.growth != b.growth ? a.growth > b.growth : wins_tie(a, b);
}

static double structure(const struct paper *paper, double degree_i, double degree_j, uint32_t edge)
{
    return attraction_structure(paper->field, degree_i, degree_j,
                                paper->partition->graph->triangles.items[edge]);
}

/* A bound on the pull from within a band: upper if `far` is its high side, lower if it is the low one. The
 * product of the degrees is taken at `far`, and the distance at `near`. */
static double pull_bound(const struct paper *paper, struct standing far, struct standing near, double degree,
                         uint32_t edge)
{
    const double bound = structure(paper, near.degree, degree, edge) * far.degree / near.degree + far.growth;
    return bound * (far.degree > near.degree ? 1 + ROUNDING : 1 - ROUNDING);
}

/* Whether `other`, anywhere in its band, could be the leader of a node that stands at `own`. */
static bool contends(const struct paper *paper, struct standing own, double floor, uint32_t other,
                     uint32_t edge)
{
    const struct band *band = band_of(paper, other);
    if (band != NULL)
        return outranks(band->high, own) &&
               pull_bound(paper, band->high, band->low, own.degree, edge) >= floor;
    const struct standing theirs = standing_of(paper, other);
    return outranks(theirs, own) &&
           structure(paper, theirs.degree, own.degree, edge) + theirs.growth >= floor;
}

struct candidate {
    uint32_t node, edge;
    double pull;
};

static struct candidate strongest(const struct paper *paper, uint32_t node, const struct adjacency *among)
{
    const struct standing own = standing_of(paper, node);
    struct candidate best = {0, 0, -1};
    for (uint32_t i = 0; i < among->degree; i++) {
        const struct standing theirs = standing_of(paper, among->neighbours[i]);
        if (!outranks(theirs, own)) continue;
        const uint32_t edge = adjacency_edges(among)[i];
        const double pull = structure(paper, theirs.degree, own.degree, edge) + theirs.growth;
        if (pull > best.pull || (pull == best.pull && wins_tie(theirs, standing_of(paper, best.node))))
            best = (struct candidate){among->neighbours[i], edge, pull};
    }
    return best;
}

uint32_t leader_from_scratch(const struct paper *paper, uint32_t node)
{
    return strongest(paper, node, graph_links(paper->partition->graph, node)).node;
}

static void add_once(struct paper *paper, struct adjacency *set, uint32_t node, uint32_t edge)
{
    if (adjacency_place(set, node) == 0) adjacency_add(&paper->partition->graph->pool, set, node, edge);
}

static void choose(struct paper *paper, uint32_t node)
{
    const struct band *own_band = band_of(paper, node);
    const struct adjacency *among =
        own_band != NULL ? &own_band->rivals : graph_links(paper->partition->graph, node);
    const struct standing own = standing_of(paper, node);
    const struct candidate best = strongest(paper, node, among);
    if (best.node != paper->forest.kin.items[node].leader || partition_group_of(paper->partition, node) == 0)
        forest_follow(&paper->forest, node, best.node);

    struct band *leader_band = band_of(paper, best.node);
    double floor = best.pull;
    if (leader_band != NULL)
        floor = outranks(leader_band->low, own)
                    ? pull_bound(paper, leader_band->low, leader_band->high, own.degree, best.edge)
                    : -1;
    paper->pages.items[node].floor = floor;
    bool contested = floor < 0;
    for (uint32_t i = 0; i < among->degree; i++) {
        const uint32_t other = among->neighbours[i];
        const uint32_t edge = adjacency_edges(among)[i];
        struct band *band = band_of(paper, other);
        if (other == best.node || (band == NULL && leader_band == NULL) ||
            !contends(paper, own, floor, other, edge))
            continue;
        contested = true;
        if (band != NULL) add_once(paper, &band->watchers, node, edge);
    }
    if (contested && leader_band != NULL) add_once(paper, &leader_band->watchers, node, best.edge);
}

static void make_undecided(struct paper *paper, uint32_t node)
{
    struct page *page = &paper->pages.items[node];
    if (!page->undecided) list_push(paper->partition->memory, paper->undecided, node);
    page->undecided = true;
}

/* What `other` offers to `chooser` has changed. */
static void reconsider(struct paper *paper, uint32_t chooser, uint32_t other, uint32_t edge)
{
    struct band *band = band_of(paper, chooser);
    if (band != NULL) {
        if (contends(paper, band->low, -1, other, edge))
            add_once(paper, &band->rivals, other, edge);
        else if (adjacency_place(&band->rivals, other) != 0)
            adjacency_remove(&paper->partition->graph->pool, &band->rivals, other);
    }
    const struct page *page = &paper->pages.items[chooser];
    if (!page->undecided && (paper->forest.kin.items[chooser].leader == other ||
                             contends(paper, standing_of(paper, chooser), page->floor, other, edge)))
        make_undecided(paper, chooser);
}

void leader_review_band(struct paper *paper, uint32_t node)
{
    struct memory *memory = paper->partition->memory;
    struct page *page = &paper->pages.items[node];
    const struct standing now = standing_of(paper, node);
    struct band *band = band_of(paper, node);
    page->rebanded = band == NULL || now.degree < band->low.degree || now.degree > band->high.degree ||
                     now.growth < band->low.growth || now.growth > band->high.growth;
    if (!page->rebanded) return;
    if (band != NULL) {
        adjacency_free(&paper->partition->graph->pool, &band->watchers);
        adjacency_free(&paper->partition->graph->pool, &band->rivals);
        slots_give_back(memory, &paper->band_slots, page->band);
        page->band = 0;
    }
    if (now.degree <= paper->band_degree) return;
    page->band = slots_take(memory, &paper->band_slots);
    list_extend(memory, paper->bands, (size_t)page->band + 1);
    band = band_of(paper, node);
    band->low =
        (struct standing){now.growth * (1 - GROWTH_BAND), now.degree * (1 - DEGREE_BAND), now.arrival};
    band->high =
        (struct standing){now.growth * (1 + GROWTH_BAND), now.degree * (1 + DEGREE_BAND), now.arrival};
}

static void forget(struct paper *paper, uint32_t node, uint32_t other)
{
    struct pool *pool = &paper->partition->graph->pool;
    struct band *band = band_of(paper, node);
    if (band == NULL) return;
    if (adjacency_place(&band->watchers, other) != 0) adjacency_remove(pool, &band->watchers, other);
    if (adjacency_place(&band->rivals, other) != 0) adjacency_remove(pool, &band->rivals, other);
}

void leader_forget_edge(struct paper *paper, struct edge ends)
{
    forget(paper, ends.low, ends.high);
    forget(paper, ends.high, ends.low);
}

static void tell_neighbours(struct paper *paper, uint32_t node)
{
    const struct graph *graph = paper->partition->graph;
    struct band *band = band_of(paper, node);
    if (!paper->pages.items[node].rebanded) {
        for (uint32_t i = 0; i < band->watchers.degree; i++)
            make_undecided(paper, band->watchers.neighbours[i]);
        adjacency_free(&paper->partition->graph->pool, &band->watchers);
        return;
    }
    const struct adjacency *links = graph_links(graph, node);
    for (uint32_t i = 0; i < links->degree && i < ADJACENCY_SCANNED_MAX; i++) {
        prefetch(&paper->pages.items[links->neighbours[i]]);
        prefetch(&paper->forest.kin.items[links->neighbours[i]]);
        prefetch(&graph->nodes.items[links->neighbours[i]]);
        prefetch(&graph->triangles.items[adjacency_edges(links)[i]]);
    }
    for (uint32_t i = 0; i < links->degree; i++) {
        const uint32_t neighbour = links->neighbours[i];
        reconsider(paper, neighbour, node, adjacency_edges(links)[i]);
        if (band != NULL) reconsider(paper, node, neighbour, adjacency_edges(links)[i]);
    }
}

void leader_choose_all(struct paper *paper)
{
    const struct graph *graph = paper->partition->graph;
    for (size_t i = 0; i < paper->touched.count; i++) make_undecided(paper, paper->touched.items[i]);
    for (size_t i = 0; i < paper->touched.count; i++) tell_neighbours(paper, paper->touched.items[i]);
    for (size_t i = 0; i < paper->shaken.count; i++) {
        const struct edge ends = paper->shaken.items[i];
        const uint32_t edge = graph_find_edge(graph, ends.low, ends.high);
        if (edge == 0) continue;
        reconsider(paper, ends.low, ends.high, edge);
        reconsider(paper, ends.high, ends.low, edge);
    }
    for (size_t i = 0; i < paper->undecided.count; i++) {
        paper->pages.items[paper->undecided.items[i]].undecided = false;
        choose(paper, paper->undecided.items[i]);
    }
    paper->shaken.count = 0;
    paper->undecided.count = 0;
}
