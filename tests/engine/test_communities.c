/* How communities and their ids behave on graphs where the right answer is plain. */
#include "harness/rig.h"

#include <stdlib.h>

static void assert_together(const struct rig *rig, int first, int count)
{
    assert_int_not_equal(rig_community(rig, first), 0);
    for (int i = 1; i < count; i++)
        assert_int_equal(rig_community(rig, first + i), rig_community(rig, first));
}

static void feed_ring_of_cliques(struct rig *rig, int count, int size)
{
    for (int i = 0; i < count; i++) rig_feed_clique(rig, i * size, size);
    for (int i = 0; i < count; i++) rig_feed(rig, add_edge(i * size, (i + 1) % count * size + 1));
}

static void attaching_a_node_publishes_one_move(void **state)
{
    (void)state;
    struct rig *rig = rig_create(plan_for(61));
    feed_ring_of_cliques(rig, 3, 20);
    rig_settle(rig);
    const uint64_t seq = rig->subscriber->seq, moves = rig->subscriber->type_counts[ACCRETE_MOVED];

    rig_step(rig, add_edge(60, 25));
    assert_int_equal(rig->subscriber->seq, seq + 1);
    assert_int_equal(rig->subscriber->type_counts[ACCRETE_MOVED], moves + 1);
    assert_int_equal(rig_community(rig, 60), rig_community(rig, 25));
    for (int node = 0; node < 60; node++)
        assert_true(rig->subscriber->members[node].moved_in < rig->subscriber->event);
    rig_destroy(rig);
}

static void editing_two_groups_leaves_the_others_silent(void **state)
{
    (void)state;
    enum { GROUPS = 100, SIZE = 12 };
    struct plan plan = plan_for(GROUPS * SIZE);
    plan.no_model = true;
    struct rig *rig = rig_create(plan);
    feed_ring_of_cliques(rig, GROUPS, SIZE);
    rig_settle(rig);
    assert_int_equal(rig_stats(rig).communities, GROUPS);
    for (int group = 0; group < GROUPS; group++) assert_together(rig, group * SIZE, SIZE);
    const uint64_t settled = rig_stats(rig).events;

    /* Three nodes of the first group defect to the second. */
    for (int node = 2; node < 5; node++) {
        for (int i = 0; i < SIZE; i++) {
            rig_feed(rig, add_edge(node, SIZE + i));
            rig_feed(rig, remove_edge(node, i));
        }
    }
    rig_settle(rig);
    for (int node = 2; node < 5; node++) assert_int_equal(rig_community(rig, node), rig_community(rig, SIZE));
    for (int node = 2 * SIZE; node < GROUPS * SIZE; node++) {
        assert_true(rig->subscriber->members[node].moved_in <= settled);
        assert_true(rig->subscriber->lives[rig_community(rig, node)].mentioned_in <= settled);
    }
    rig_destroy(rig);
}

static void an_id_outlives_all_its_first_members(void **state)
{
    (void)state;
    enum { SIZE = 20 };
    struct rig *rig = rig_create(plan_for(3 * SIZE));
    rig_feed_clique(rig, 0, SIZE);
    rig_feed_clique(rig, 2 * SIZE, SIZE);
    rig_settle(rig);
    const uint64_t id = rig_community(rig, 0);

    for (int old = 0; old < SIZE; old++) {
        rig_step(rig, remove_node(old));
        for (int member = old + 1; member < old + SIZE; member++) rig_step(rig, add_edge(old + SIZE, member));
    }
    assert_together(rig, SIZE, SIZE);
    assert_int_equal(rig_community(rig, SIZE), id);
    rig_destroy(rig);
}

static void a_dead_id_is_never_issued_again(void **state)
{
    (void)state;
    struct plan plan = plan_for(2);
    plan.stored = true;
    struct rig *rig = rig_create(plan);
    uint64_t dead = 0;
    for (int round = 0; round < 6; round++) {
        rig_step(rig, add_edge(0, 1));
        assert_true(rig_community(rig, 0) > dead);
        dead = rig_community(rig, 0);
        rig_step(rig, remove_edge(0, 1));
        assert_int_equal(rig->subscriber->lives[dead].ended_in, rig_stats(rig).events);
        if (round % 3 == 2) rig_fold(rig);
        if (round % 3 != 0) rig_reopen(rig);
    }
    rig_destroy(rig);
}

/* The path 0 to 7 is one community, for beside the clique modularity cannot resolve its halves. */
static void check_cut(struct step cut, int keeper, int leaver)
{
    struct rig *rig = rig_create(plan_for(40));
    rig_feed_clique(rig, 10, 30);
    for (int node = 0; node < 7; node++) rig_feed(rig, add_edge(node, node + 1));
    rig_settle(rig);
    assert_together(rig, 0, 8);
    const uint64_t id = rig_community(rig, 0);

    rig_step(rig, cut);
    const struct life *part = &rig->subscriber->lives[rig_community(rig, leaver)];
    assert_int_equal(rig_community(rig, keeper), id);
    assert_int_equal(part->parent, id);
    assert_int_equal(part->began_in, rig_stats(rig).events);
    rig_destroy(rig);
}

static void cutting_the_only_link_splits_at_once(void **state)
{
    (void)state;
    check_cut(remove_edge(2, 3), 7, 0);
    check_cut(remove_edge(4, 5), 0, 7);
    check_cut(remove_edge(3, 4), 0, 7); /* Equal halves: the oldest node decides. */
    check_cut(remove_edge(4, 3), 0, 7);
    check_cut(remove_node(3), 7, 0);
    check_cut(remove_node(4), 0, 7);
}

static void a_hub_does_not_swallow_its_cliques(void **state)
{
    (void)state;
    enum { CLIQUES = 50, SIZE = 5, HUB = CLIQUES * SIZE };
    for (int links_last = 0; links_last < 2; links_last++) {
        struct rig *rig = rig_create(plan_for(HUB + 1));
        for (int i = 0; i < CLIQUES; i++) {
            if (!links_last) rig_feed(rig, add_edge(HUB, i * SIZE));
            rig_feed_clique(rig, i * SIZE, SIZE);
        }
        for (int i = 0; links_last && i < CLIQUES; i++) rig_feed(rig, add_edge(HUB, i * SIZE));
        rig_run(rig, NULL, 0);
        assert_in_range(rig_stats(rig).communities, CLIQUES - 1, CLIQUES + 1);
        rig_destroy(rig);
    }
}

/* Each step checks that no community is empty. */
static void graphs_without_triangles_get_communities(void **state)
{
    (void)state;
    enum { NODES = 63, LEFT = 20 };
    struct rig *tree = rig_create(plan_for(NODES)), *bipartite = rig_create(plan_for(NODES));
    for (int node = 1; node < NODES; node++) rig_step(tree, add_edge(node, (node - 1) / 2));
    for (int right = LEFT; right < NODES; right++) {
        for (int i = 0; i < 3; i++) rig_step(bipartite, add_edge((right + i * i) % LEFT, right));
    }
    for (int node = 0; node < NODES; node++) {
        assert_int_not_equal(rig_community(tree, node), 0);
        assert_int_not_equal(rig_community(bipartite, node), 0);
    }
    assert_true(rig_stats(tree).communities > 1 && rig_stats(bipartite).communities > 1);
    rig_destroy(tree);
    rig_destroy(bipartite);
}

/* The 4-cycle and K3,3 are among them. Saying each edge again makes the engine look at it again. */
static void every_graph_of_up_to_six_nodes_settles(void **state)
{
    (void)state;
    enum { NODES = 6, PAIRS = NODES * (NODES - 1) / 2 };
    for (unsigned graph = 1; graph < 1U << PAIRS; graph++) {
        struct step steps[PAIRS];
        size_t count = 0;
        unsigned bit = 1;
        for (int a = 1; a < NODES; a++) {
            for (int b = 0; b < a; b++, bit <<= 1) {
                if (graph & bit) steps[count++] = add_edge(b, a);
            }
        }
        struct plan plan = plan_for(NODES);
        plan.no_model = true;
        struct rig *rig = rig_create(plan);
        for (int pass = 0; pass < 2; pass++) assert_ok(rig_apply(rig, steps, count), &rig->error);
        const uint64_t seq = rig_stats(rig).changes;
        rig_run(rig, steps, count);
        if (rig_stats(rig).changes != seq) fail_msg("graph %#x has not settled", graph);
        rig_destroy(rig);
    }
}

static void a_node_pulled_equally_both_ways_does_not_flap(void **state)
{
    (void)state;
    enum { TORN = 12, ELSEWHERE = 13, NODES = 33 };
    struct rig *rig = rig_create(plan_for(NODES));
    rig_feed(rig, tick(0));
    rig_feed_clique(rig, 0, 6);
    rig_feed_clique(rig, 6, 6);
    rig_feed(rig, add_edge(TORN, 0));
    rig_feed(rig, add_edge(TORN, 6));
    rig_settle(rig);
    assert_int_not_equal(rig_community(rig, 0), rig_community(rig, 6));
    const uint64_t settled = rig_stats(rig).events;

    uint64_t random = 1;
    for (int i = 1; i <= 2000; i++) {
        const int a = ELSEWHERE + (int)random_below(&random, NODES - ELSEWHERE);
        const int b = ELSEWHERE + (int)random_below(&random, NODES - ELSEWHERE);
        rig_feed(rig, at(3600 * SECOND * i, random_below(&random, 4) ? remove_edge(a, b) : add_edge(a, b)));
    }
    rig_settle(rig);
    assert_true(rig->subscriber->event > settled);
    assert_true(rig->subscriber->members[TORN].moved_in <= settled);
    rig_destroy(rig);
}

static void check_invariance(int64_t shift_us, int64_t factor)
{
    enum { NODES = 80 };
    uint64_t random = first_seed();
    for (unsigned mix = 0; mix < MIX_UNWEIGHTED; mix++) {
        struct plan plan = {.settings = settings_make(mix, NODES, &random), .nodes = NODES, .no_model = true};
        if (factor != 1) plan.settings.objective = ACCRETE_MODULARITY; /* CPM does depend on the unit. */
        const struct recipe recipe = {
            .shape = (enum shape)(mix % SHAPE_COUNT),
            .weights = WEIGHTS_WHOLE,
            .timing = TIMING_ORDERED,
            .nodes = NODES,
            .length = 2000,
        };
        const struct stream stream = stream_make(recipe, &random);
        struct rig *plain = rig_create(plan), *changed = rig_create(plan);
        rig_run(plain, stream.steps, stream.length);
        for (size_t i = 0; i < stream.length; i++) {
            stream.steps[i].time_us += shift_us;
            stream.steps[i].weight *= factor;
        }
        changed->subscriber->time_origin_us = shift_us;
        rig_run(changed, stream.steps, stream.length);
        assert_same_output(changed->subscriber, plain->subscriber);
        rig_destroy(plain);
        rig_destroy(changed);
        free(stream.steps);
    }
}

static void shifting_times_or_scaling_weights_changes_nothing(void **state)
{
    (void)state;
    check_invariance(ACCRETE_TIME_LIMIT_US / 2 + 1, 1);
    check_invariance(-ACCRETE_TIME_LIMIT_US / 2 - 7, 1);
    check_invariance(0, 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attaching_a_node_publishes_one_move),
        cmocka_unit_test(editing_two_groups_leaves_the_others_silent),
        cmocka_unit_test(an_id_outlives_all_its_first_members),
        cmocka_unit_test(a_dead_id_is_never_issued_again),
        cmocka_unit_test(cutting_the_only_link_splits_at_once),
        cmocka_unit_test(a_hub_does_not_swallow_its_cliques),
        cmocka_unit_test(graphs_without_triangles_get_communities),
        cmocka_unit_test(every_graph_of_up_to_six_nodes_settles),
        cmocka_unit_test(a_node_pulled_equally_both_ways_does_not_flap),
        cmocka_unit_test(shifting_times_or_scaling_weights_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
