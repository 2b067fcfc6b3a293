/* Removal, expiry and events that share a time. */
#include "harness/rig.h"

#include <math.h>
#include <stdlib.h>

static struct rig *stored_rig(int nodes)
{
    struct plan plan = plan_for(nodes);
    plan.stored = true;
    return rig_create(plan);
}

static void assert_empty(struct rig *rig)
{
    const struct accrete_stats stats = rig_stats(rig);
    assert_int_equal(stats.nodes + stats.edges + stats.communities, 0);
    for (int node = 0; node < rig->plan.nodes; node++) assert_int_equal(rig_community(rig, node), 0);
    assert_ok(accrete_store_verify(rig->store, rig->engine, &rig->error), &rig->error);
}

/* Each step compares G and modularity with numbers, which a NaN would not equal. */
static void a_trace_and_its_inverse_leave_nothing(void **state)
{
    (void)state;
    enum { NODES = 40 };
    uint64_t random = first_seed();
    const struct recipe recipe = {SHAPE_GROUPS, WEIGHTS_ANY, TIMING_ORDERED, NODES, 200, .only_adds = true};
    const struct stream stream = stream_make(recipe, &random);
    struct rig *rig = stored_rig(NODES);
    for (size_t i = 0; i < stream.length; i++) rig_step(rig, stream.steps[i]);
    assert_true(rig_stats(rig).communities > 1);
    rig_fold(rig);
    for (size_t i = stream.length; i-- > 0;)
        rig_step(rig, remove_edge(stream.steps[i].src, stream.steps[i].dst));
    rig_reopen(rig);
    assert_empty(rig);
    rig_fold(rig);
    rig_reopen(rig);
    assert_empty(rig);
    rig_destroy(rig);
    free(stream.steps);
}

static void a_removed_node_comes_back_new_after_a_restart(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(5);
    rig_feed(rig, tick(SECOND));
    rig_feed_clique(rig, 0, 5);
    rig_settle(rig);
    rig_fold(rig);
    rig_step(rig, remove_node(0));
    rig_reopen(rig);
    assert_false(rig_has_node(rig, 0));

    rig_step(rig, at(500 * SECOND, add_edge(0, 1)));
    rig_reopen(rig);
    assert_int_equal(rig_node(rig, 0).degree, 1);
    assert_int_equal(rig_node(rig, 0).gained, 1);
    assert_int_equal(rig_node(rig, 0).joined_us, 500 * SECOND);
    assert_int_equal(rig_stats(rig).edges, 7);
    rig_destroy(rig);
}

/* Half the leaves are linked in pairs, so the removal both strands nodes and splits off many parts.
 * The subscriber refuses any list that is longer than ACCRETE_LIST_MAX. */
static void removing_a_huge_hub_keeps_totals_right_and_records_small(void **state)
{
    (void)state;
    enum { LEAVES = 100000, PAIRS = LEAVES / 4, HUB = LEAVES };
    struct plan plan = plan_for(LEAVES + 1);
    plan.no_model = plan.stored = true;
    struct rig *rig = rig_create(plan);
    for (int leaf = 0; leaf < LEAVES; leaf++) rig_feed(rig, add_edge(HUB, leaf));
    for (int pair = 0; pair < PAIRS; pair++) rig_feed(rig, add_edge(2 * pair, 2 * pair + 1));
    rig_run(rig, NULL, 0);
    assert_int_equal(rig_node(rig, HUB).degree, LEAVES);

    rig_step(rig, remove_node(HUB));
    rig_reopen(rig);
    assert_ok(rig_check(rig), &rig->error);
    assert_int_equal(rig_stats(rig).nodes, 2 * PAIRS);
    assert_int_equal(rig_stats(rig).edges, PAIRS);
    assert_int_equal(rig_stats(rig).communities, PAIRS);
    assert_true(fabs(accrete_modularity(rig->engine) - (1 - 1.0 / PAIRS)) < 1e-9);
    for (int leaf = 0; leaf < 2 * PAIRS; leaf++) {
        assert_int_equal(rig_node(rig, leaf).degree, 1);
        assert_int_equal(rig_attraction(rig, leaf, leaf ^ 1).shared, 0);
    }
    rig_destroy(rig);
}

/* At so low a resolution all stays one community until the hub goes. */
static void a_long_list_of_parts_is_cut_into_several_splits(void **state)
{
    (void)state;
    enum { ARMS = 2 * ACCRETE_LIST_MAX + 10, HUB = 2 * ARMS };
    struct plan plan = plan_for(HUB + 1);
    plan.no_model = true;
    plan.settings.resolution = 0.01;
    struct rig *rig = rig_create(plan);
    for (int arm = 0; arm < ARMS; arm++) {
        rig_feed(rig, add_edge(HUB, 2 * arm));
        rig_feed(rig, add_edge(2 * arm, 2 * arm + 1));
    }
    rig_settle(rig);
    assert_int_equal(rig_stats(rig).communities, 1);
    const uint64_t id = rig_community(rig, HUB), splits = rig->subscriber->type_counts[ACCRETE_SPLIT];

    rig_step(rig, remove_node(HUB));
    assert_int_equal(rig_stats(rig).communities, ARMS);
    assert_int_equal(rig->subscriber->type_counts[ACCRETE_SPLIT], splits + 3);
    assert_int_equal(rig_community(rig, 0), id);
    rig_destroy(rig);
}

static void unrelated_events_expire_a_triangle(void **state)
{
    (void)state;
    struct plan plan = plan_for(5);
    plan.settings.window_us = 10 * SECOND;
    struct rig *rig = rig_create(plan);
    rig_feed(rig, tick(0));
    rig_feed_clique(rig, 0, 3);
    rig_settle(rig);
    const uint64_t id = rig_community(rig, 0);

    rig_step(rig, at(10 * SECOND - 1, add_edge(3, 4)));
    assert_int_equal(rig->subscriber->lives[id].size, 3);
    rig_step(rig, at(10 * SECOND, add_edge(3, 4)));
    assert_int_equal(rig->subscriber->lives[id].ended_in, rig_stats(rig).events);
    assert_int_equal(rig->subscriber->type_counts[ACCRETE_DIED], 1);
    assert_int_equal(rig_stats(rig).expired, 3);
    assert_int_equal(rig_stats(rig).nodes, 2);
    rig_destroy(rig);
}

static void add_remove_and_add_at_one_time_leaves_the_edge(void **state)
{
    (void)state;
    struct rig *rig = rig_create(plan_for(2));
    rig_step(rig, at(SECOND, add_edge(0, 1)));
    rig_step(rig, at(SECOND, remove_edge(0, 1)));
    rig_step(rig, at(SECOND, add_edge(0, 1)));
    const struct accrete_attraction pull = rig_attraction(rig, 0, 1);
    assert_int_equal(rig_stats(rig).edges, 1);
    assert_true(isfinite(pull.structure + pull.growth) && pull.growth > 0);
    rig_destroy(rig);
}

static void the_last_toggle_wins_at_any_commit_size(void **state)
{
    (void)state;
    enum { EDGES = 11, LENGTH = 100 * EDGES };
    static const size_t commit_sizes[] = {1, 2, 7, EDGES, 22, 100, LENGTH};
    struct step steps[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        const int edge = i % EDGES; /* The odd ones end with an add. */
        steps[i] = (i / EDGES + edge) % 2 == 0 ? add_edge(edge, edge + 1) : remove_edge(edge, edge + 1);
    }
    struct rig *whole = rig_create(plan_for(EDGES + 1));
    rig_run(whole, steps, LENGTH);
    for (size_t i = 0; i < COUNT_OF(commit_sizes); i++) {
        struct rig *rig = stored_rig(EDGES + 1);
        for (size_t done = 0; done < LENGTH; done += commit_sizes[i]) {
            rig_run(rig, steps + done, LENGTH - done < commit_sizes[i] ? LENGTH - done : commit_sizes[i]);
            if (done % 3 == 0) rig_fold(rig);
        }
        rig_reopen(rig);
        assert_ok(rig_check(rig), &rig->error);
        assert_int_equal(rig_stats(rig).edges, EDGES / 2);
        for (int edge = 1; edge < EDGES; edge += 2)
            assert_true(rig_attraction(rig, edge, edge + 1).structure > 0);
        assert_same_output(rig->subscriber, whole->subscriber);
        rig_destroy(rig);
    }
    rig_destroy(whole);
}

static void removing_what_is_absent_is_only_counted(void **state)
{
    (void)state;
    struct rig *rig = rig_create(plan_for(6));
    rig_step(rig, remove_edge(3, 4));
    rig_step(rig, remove_node(5));
    assert_int_equal(rig_stats(rig).nodes + rig_stats(rig).changes, 0);
    rig_feed_clique(rig, 0, 3);
    rig_feed(rig, remove_edge(0, 1));
    rig_settle(rig);
    rig_step(rig, remove_edge(0, 1));
    rig_step(rig, remove_edge(0, 5));
    assert_int_equal(rig_stats(rig).absent_removals, 4);
    assert_int_equal(rig_stats(rig).nodes, 3);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_and_its_inverse_leave_nothing),
        cmocka_unit_test(a_removed_node_comes_back_new_after_a_restart),
        cmocka_unit_test(removing_a_huge_hub_keeps_totals_right_and_records_small),
        cmocka_unit_test(a_long_list_of_parts_is_cut_into_several_splits),
        cmocka_unit_test(unrelated_events_expire_a_triangle),
        cmocka_unit_test(add_remove_and_add_at_one_time_leaves_the_edge),
        cmocka_unit_test(the_last_toggle_wins_at_any_commit_size),
        cmocka_unit_test(removing_what_is_absent_is_only_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
