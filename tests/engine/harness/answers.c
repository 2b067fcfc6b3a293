/* A view's answers about the present. */
#include "answers.h"

#include <math.h>
#include <stdlib.h>

struct pair {
    int ends[2];
    int64_t weight;
};

struct pairs {
    const struct rig *rig;
    struct buffer list;
};

/* The two directions of a pair come one after the other. */
static bool add_pair(void *context, const struct accrete_edge *edge)
{
    struct pairs *pairs = context;
    const int limit = pairs->rig->plan.nodes;
    const struct pair pair = {{node_number(edge->src, limit), node_number(edge->dst, limit)}, edge->weight};
    struct pair *last =
        pairs->list.length > 0 ? (struct pair *)(void *)(pairs->list.bytes + pairs->list.length) - 1 : NULL;
    if (last == NULL || last->ends[0] != pair.ends[1] || last->ends[1] != pair.ends[0])
        buffer_append(&pairs->list, &pair, sizeof pair);
    else if (!pairs->rig->plan.settings.unweighted)
        last->weight += pair.weight;
    return true;
}

static struct pair *list_pairs(const struct rig *rig, size_t *count)
{
    struct pairs pairs = {.rig = rig};
    accrete_each_edge(rig->engine, add_pair, &pairs);
    *count = pairs.list.length / sizeof(struct pair);
    return (struct pair *)(void *)pairs.list.bytes;
}

static int assert_node(const struct rig *rig, const struct accrete_node *node)
{
    const int number = node_number(node->id, rig->plan.nodes);
    assert_int_not_equal(number, NOBODY);
    const struct accrete_node own = rig_node(rig, number);
    assert_int_equal(node->community, rig_community(rig, number));
    assert_int_equal(node->degree, own.degree);
    assert_int_equal(node->gained, own.gained);
    assert_int_equal(node->joined_us, own.joined_us);
    return number;
}

static double pull_of(struct accrete_attraction attraction)
{
    return attraction.structure + attraction.growth;
}

static void assert_attractors(const struct rig *rig, int node, const struct accrete_surroundings *around)
{
    for (size_t i = 0; i < around->attractor_count; i++) {
        const struct accrete_attractor *other = &around->attractors[i];
        const struct accrete_attraction own = rig_attraction(rig, assert_node(rig, &other->node), node);
        assert_true(other->attraction.growth == own.growth);
        assert_true(i == 0 || pull_of(other[-1].attraction) >= pull_of(other->attraction));
        if (other->estimated) continue;
        assert_int_equal(other->attraction.shared, own.shared);
        assert_true(other->attraction.structure == own.structure);
    }
}

void assert_view_of_node(struct accrete_view *view, const struct rig *rig, int node)
{
    enum { LIMIT = 3 };
    struct accrete_error error;
    struct name name;
    struct accrete_view_node seen;
    struct accrete_surroundings around;
    bool found = false;
    assert_ok(accrete_view_node(view, node_name(node, &name), &seen, &found, &error), &error);
    assert_ok(accrete_view_surroundings(view, node_name(node, &name), LIMIT, &around, &error), &error);
    assert_int_equal(found, rig_has_node(rig, node));
    if (!found) {
        assert_int_equal(around.examined + around.attractor_count, 0);
        return;
    }
    assert_int_equal(assert_node(rig, &seen.node), node);
    assert_int_equal(around.attractor_count, seen.node.degree < LIMIT ? seen.node.degree : LIMIT);
    assert_attractors(rig, node, &around);
    assert_true(!around.sampled || seen.node.degree > 100);
    if (around.sampled) return;

    size_t count = 0, outside = 0, stronger = 0;
    struct pair *pairs = list_pairs(rig, &count);
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].ends[0] != node && pairs[i].ends[1] != node) continue;
        const int other = pairs[i].ends[pairs[i].ends[0] == node];
        outside += rig_community(rig, other) != seen.node.community;
        stronger += pull_of(rig_attraction(rig, other, node)) >
                    pull_of(around.attractors[around.attractor_count - 1].attraction);
        assert_true(seen.growth == rig_attraction(rig, node, other).growth);
        if (node_number(around.attractors[0].node.id, rig->plan.nodes) == other)
            assert_int_equal(around.attractors[0].weight, pairs[i].weight);
    }
    free(pairs);
    assert_int_equal(around.examined, seen.node.degree);
    assert_int_equal(around.outside, outside);
    assert_true(stronger < LIMIT);
}

struct census {
    struct accrete_view *view;
    const struct rig *rig;
    struct pair *pairs;
    size_t pair_count;
    uint64_t communities, id, members, greatest_degree;
    uint64_t *counted_in; /* By node. */
};

static void assert_close(double actual, double expected)
{
    assert_true(fabs(actual - expected) <= 1e-9 * expected);
}

static enum accrete_status count_member(void *context, const struct accrete_node *node,
                                        struct accrete_error *error)
{
    struct census *census = context;
    const int number = assert_node(census->rig, node);
    REQUIRE(node->community == census->id && census->counted_in[number] == 0, "a stranger or a repeat");
    census->counted_in[number] = census->id;
    census->members++;
    if (node->degree > census->greatest_degree) census->greatest_degree = node->degree;
    return ACCRETE_OK;
}

/* The edges from one community to another, or to all if that is 0. Those within it count from both ends. */
static struct accrete_link recount_link(const struct census *census, uint64_t from, uint64_t to)
{
    struct accrete_link link = {0};
    for (size_t i = 0; i < 2 * census->pair_count; i++) {
        const struct pair *pair = &census->pairs[i / 2];
        if (rig_community(census->rig, pair->ends[i % 2]) != from) continue;
        if (to != 0 && rig_community(census->rig, pair->ends[1 - i % 2]) != to) continue;
        link.edges++;
        link.weight += (double)pair->weight;
    }
    return link;
}

static void assert_sums(const struct census *census, const struct accrete_community *community)
{
    struct accrete_error error;
    const struct accrete_link all = recount_link(census, community->id, 0);
    const struct accrete_link inside = recount_link(census, community->id, community->id);
    assert_int_equal(community->edge_ends, all.edges);
    assert_int_equal(2 * community->inside_edges, inside.edges);
    assert_close(community->volume, all.weight);
    assert_close(2 * community->inside_weight, inside.weight);
    assert_close(community->density * (double)(community->size * (community->size - 1)),
                 (double)inside.edges);

    struct accrete_outline outline;
    assert_ok(accrete_view_outline(census->view, community->id, UINT64_MAX, &outline, &error), &error);
    assert_false(outline.sampled);
    assert_node(census->rig, &outline.centre);
    assert_int_equal(outline.centre.community, community->id);
    assert_int_equal(outline.centre.degree, census->greatest_degree);
    uint64_t leaving = 0;
    for (size_t i = 0; i < outline.link_count; i++) {
        leaving += outline.links[i].edges;
        assert_true(i == 0 || outline.links[i - 1].weight >= outline.links[i].weight);
        if (i >= 3) continue;
        const struct accrete_link link = recount_link(census, community->id, outline.links[i].community);
        assert_int_equal(outline.links[i].edges, link.edges);
        assert_close(outline.links[i].weight, link.weight);
    }
    assert_int_equal(leaving, all.edges - inside.edges);

    assert_ok(accrete_view_outline(census->view, community->id, all.edges - 1, &outline, &error), &error);
    assert_true(outline.sampled || all.edges == 1);
    assert_int_equal(outline.centre.community, community->id);
    assert_ok(accrete_view_centre(census->view, community->id, community->size, &outline, &error), &error);
    assert_true(!outline.sampled && outline.link_count == 0 &&
                outline.centre.degree == census->greatest_degree);
}

static enum accrete_status check_community(void *context, const struct accrete_community *community,
                                           struct accrete_error *error)
{
    enum { RECOUNTED_MAX = 12 };
    struct census *census = context;
    const struct life *life = &census->rig->subscriber->lives[community->id];
    assert_int_equal(life->ended_in, 0);
    assert_int_equal(community->size, life->size);
    assert_int_equal(community->born_event, life->began_in);
    assert_int_equal(community->parent, life->parent);

    struct accrete_community again;
    bool found = false;
    TRY(accrete_view_community(census->view, community->id, &again, &found, error));
    assert_true(found && again.id == community->id && again.size == community->size);
    census->id = community->id;
    census->members = census->greatest_degree = 0;
    const uint64_t page = 1 + community->size * 3 / 4;
    TRY(accrete_view_each_member(census->view, community->id, 0, page, count_member, census, error));
    assert_int_equal(census->members, page);
    TRY(accrete_view_each_member(census->view, community->id, page, UINT64_MAX, count_member, census, error));
    assert_int_equal(census->members, community->size);
    if (census->communities++ < RECOUNTED_MAX) assert_sums(census, community);
    return ACCRETE_OK;
}

void assert_view_of_communities(struct accrete_view *view, const struct rig *rig)
{
    struct accrete_error error;
    const struct accrete_view_state state = accrete_view_state(view);
    const struct accrete_stats stats = rig_stats(rig);
    assert_memory_equal(&state.stats, &stats, sizeof stats);
    assert_true(state.modularity == accrete_modularity(rig->engine));

    struct census census = {
        .view = view, .rig = rig, .counted_in = allocate((size_t)rig->plan.nodes, sizeof(uint64_t))};
    census.pairs = list_pairs(rig, &census.pair_count);
    assert_ok(accrete_view_each_community(view, check_community, &census, &error), &error);
    assert_int_equal(census.communities, stats.communities);
    free(census.pairs);
    free(census.counted_in);
}
