#include "community/paper.h"

enum { BAND_DEGREE = 32 };

static void touch(struct paper *paper, uint32_t node)
{
    struct memory *memory = paper->partition->memory;
    list_extend(memory, paper->pages, paper->partition->seats.count);
    if (!paper->pages.items[node].touched) list_push(memory, paper->touched, node);
    paper->pages.items[node].touched = true;
}

void paper_sample(struct paper *paper, uint32_t node, int64_t time_us)
{
    struct graph *graph = paper->partition->graph;
    touch(paper, node);
    paper->pages.items[node].sampled_us = time_us;
    changed_add(graph->memory, &graph->node_slots.changed, node);
}

static void edge_repeated(void *state, struct edge ends)
{
    struct paper *paper = state;
    paper_sample(paper, ends.low, paper->field->clock_us);
    paper_sample(paper, ends.high, paper->field->clock_us);
}

static void edge_changed(void *state, struct edge ends, int64_t weight_change, int links)
{
    (void)weight_change;
    struct paper *paper = state;
    const struct graph *graph = paper->partition->graph;
    if (links == 0) return;
    edge_repeated(paper, ends);
    /* A node without a band has all its neighbours reconsider anyway. */
    if (paper->pages.items[ends.low].band == 0 && paper->pages.items[ends.high].band == 0) return;
    if (links < 0)
        leader_forget_edge(paper, ends);
    else
        list_push(graph->memory, paper->shaken, ends);
    const struct sides sides = graph_sides(graph, ends);
    for (uint32_t i = 0; i < sides.shorter->degree; i++) {
        const uint32_t third = sides.shorter->neighbours[i];
        if (adjacency_place(sides.longer, third) == 0) continue;
        list_push(graph->memory, paper->shaken, (struct edge){ends.low, third});
        list_push(graph->memory, paper->shaken, (struct edge){ends.high, third});
    }
}

/* When a node's age will be twice what it was at its sample. One from before any time is due at once. */
static int64_t doubling_time(const struct paper *paper, uint32_t node)
{
    const int64_t sampled_us = paper->pages.items[node].sampled_us;
    if (sampled_us == ACCRETE_NO_TIME) return ACCRETE_NO_TIME + 1;
    const int64_t joined_us = attraction_joined(paper->field, &paper->partition->graph->nodes.items[node]);
    const int64_t age_us = sampled_us - joined_us;
    return joined_us + 2 * (age_us > paper->field->time_scale_us ? age_us : paper->field->time_scale_us);
}

static void sample_the_aged(struct paper *paper)
{
    struct heap *heap = &paper->by_doubling;
    const int64_t clock_us = paper->field->clock_us;
    while (heap->entries.count > 0 && heap->entries.items[0].key <= clock_us) {
        const uint32_t node = heap_pop(heap);
        if (doubling_time(paper, node) <= clock_us) paper_sample(paper, node, clock_us);
        heap_push(paper->partition->memory, heap, doubling_time(paper, node), node);
    }
}

static void update_page(struct paper *paper, uint32_t slot)
{
    const struct node *node = &paper->partition->graph->nodes.items[slot];
    struct page *page = &paper->pages.items[slot];
    page->touched = false;
    page->growth = attraction_growth_at(paper->field, node, page->sampled_us);
    const bool ageing = node->links.degree > 0 && paper->field->alpha < 1;
    if (ageing && !page->ageing)
        heap_push(paper->partition->memory, &paper->by_doubling, doubling_time(paper, slot), slot);
    if (!ageing && page->ageing) heap_remove(&paper->by_doubling, slot);
    page->ageing = ageing;
    leader_review_band(paper, slot);
}

static void follow_the_rule(struct paper *paper)
{
    for (size_t i = 0; i < paper->touched.count; i++) update_page(paper, paper->touched.items[i]);
    leader_choose_all(paper);
    paper->touched.count = 0;
    forest_settle(&paper->forest);
}

static void settle(void *state)
{
    struct paper *paper = state;
    forest_begin(&paper->forest);
    sample_the_aged(paper);
    follow_the_rule(paper);
    for (size_t i = 0; i < paper->forest.changed.count; i++) {
        const uint32_t node = paper->forest.changed.items[i];
        if (paper->forest.kin.items[node].leader != 0) partition_mark_drawn(paper->partition, node);
    }
}

static double growth(const void *state, uint32_t node)
{
    const struct paper *paper = state;
    return paper->pages.items[node].growth;
}

static struct attractor explain(void *state, uint32_t node)
{
    const struct paper *paper = state;
    const struct graph *graph = paper->partition->graph;
    const uint32_t leader = paper->forest.kin.items[node].leader;
    const double structure = attraction_structure(
        paper->field, graph_links(graph, leader)->degree, graph_links(graph, node)->degree,
        graph->triangles.items[graph_find_edge(graph, node, leader)]);
    return (struct attractor){leader, structure + growth(paper, leader)};
}

/* Every node with an edge was touched when its sample was restored. If the rule then moves none, the
 * stored communities are its trees. */
static bool rebuild(void *state)
{
    struct paper *paper = state;
    forest_begin(&paper->forest);
    for (size_t i = 0; i < paper->touched.count; i++)
        forest_follow(&paper->forest, paper->touched.items[i], 0);
    follow_the_rule(paper);
    return paper->partition->log.count == 0;
}

static const char *check(void *state, uint32_t node)
{
    const struct paper *paper = state;
    const struct partition *partition = paper->partition;
    const uint32_t leader = leader_from_scratch(paper, node);
    const uint32_t group = partition_group_of(partition, node);
    if (leader != paper->forest.kin.items[node].leader) return "it does not follow its strongest attractor";
    const bool in_place = leader != 0 ? partition_group_of(partition, leader) == group
                                      : partition->groups.items[group].root == node;
    return in_place ? NULL : "its community is not the tree that it is in";
}

struct method paper_init(struct paper *paper, struct partition *partition, const struct field *field)
{
    static const struct method_calls calls = {edge_changed, edge_repeated, settle, explain,
                                              growth,       rebuild,       check};
    *paper = (struct paper){.partition = partition,
                            .field = field,
                            .band_degree = BAND_DEGREE,
                            .forest = {.partition = partition},
                            .by_doubling = {.indexed = true}};
    partition->graph->keeps_triangles = true;
    return (struct method){&calls, paper};
}

void paper_free(struct paper *paper)
{
    for (size_t band = 0; band < paper->bands.count; band++) {
        adjacency_free(&paper->partition->graph->pool, &paper->bands.items[band].watchers);
        adjacency_free(&paper->partition->graph->pool, &paper->bands.items[band].rivals);
    }
    forest_free(&paper->forest);
    list_free(paper->pages);
    slots_free(&paper->band_slots);
    list_free(paper->bands);
    heap_free(&paper->by_doubling);
    list_free(paper->touched);
    list_free(paper->undecided);
    list_free(paper->shaken);
}
