/* Both terms of G matter: alpha, gamma and the time scale change who attracts whom, and the communities. */
#include "harness/rig.h"

#include <math.h>
#include <stdlib.h>

enum { VETERAN = 0, TORN = 8, RISER = 9, SMALL_NODES = 14, STREAM_NODES = 200, STREAM_COUNT = 4 };
#define DAY (86400 * SECOND)

static struct plan plan_with(int nodes, double alpha, int64_t time_scale_us)
{
    struct plan plan = plan_for(nodes);
    plan.settings.alpha = alpha;
    plan.settings.time_scale_us = time_scale_us;
    return plan;
}

/* TORN has two neighbours: a veteran of 100 days in a clique of 8, and a riser that has just gained 5 links.
 * Sharing a neighbour with TORN gives the veteran the greater structural pull. */
static struct rig *veteran_and_riser(double alpha, int64_t time_scale_us)
{
    struct rig *rig = rig_create(plan_with(SMALL_NODES, alpha, time_scale_us));
    rig_feed(rig, tick(0));
    rig_feed_clique(rig, VETERAN, 8);
    rig_feed(rig, tick(100 * DAY));
    for (int fan = RISER + 1; fan < SMALL_NODES; fan++) rig_feed(rig, add_edge(RISER, fan));
    rig_feed(rig, add_edge(TORN, RISER));
    rig_feed(rig, add_edge(TORN, VETERAN));
    rig_feed(rig, add_edge(TORN, VETERAN + 1));
    rig_settle(rig);
    return rig;
}

static int stronger_attractor(double alpha, int64_t time_scale_us)
{
    struct rig *rig = veteran_and_riser(alpha, time_scale_us);
    const struct accrete_attraction veteran = rig_attraction(rig, VETERAN, TORN);
    const struct accrete_attraction riser = rig_attraction(rig, RISER, TORN);
    rig_destroy(rig);
    return veteran.structure + veteran.growth > riser.structure + riser.growth ? VETERAN : RISER;
}

static void g_equals_a_worked_example(void **state)
{
    (void)state;
    struct rig *rig = veteran_and_riser(0.25, DAY);
    /* k = 8 and 3 with one shared neighbour, so r = 10 / 3. The veteran gained 8 links in 100 days. */
    const struct accrete_attraction pull = rig_attraction(rig, VETERAN, TORN);
    assert_int_equal(pull.shared, 1);
    assert_true(fabs(pull.structure - 0.54) < 1e-12);
    assert_true(fabs(pull.growth - 0.06) < 1e-12);
    /* TORN is new, so its age counts as 1. */
    assert_true(fabs(rig_attraction(rig, TORN, VETERAN).growth - 2.25) < 1e-12);
    rig_destroy(rig);
}

static void alpha_gamma_and_the_time_scale_change_who_attracts_whom(void **state)
{
    (void)state;
    assert_int_equal(stronger_attractor(1, DAY), VETERAN);
    assert_int_equal(stronger_attractor(0.9, DAY), VETERAN);
    assert_int_equal(stronger_attractor(0.5, DAY), RISER);
    assert_int_equal(stronger_attractor(0, DAY), RISER);
    assert_int_equal(stronger_attractor(0.5, 1000 * DAY), VETERAN);
}

struct differences {
    int pairs;      /* That are together in one run and apart in the other. */
    int attractors; /* Nodes that one event moved in both runs, drawn by different neighbours. */
};

static int count_other_attractors(const struct rig *a, const struct rig *b)
{
    int count = 0;
    for (int node = 0; node < STREAM_NODES; node++) {
        const struct member *x = &a->subscriber->members[node], *y = &b->subscriber->members[node];
        count += x->moved_in == y->moved_in && x->by != NOBODY && y->by != NOBODY && x->by != y->by;
    }
    return count;
}

static int count_other_pairs(const struct rig *a, const struct rig *b)
{
    int count = 0;
    for (int x = 1; x < STREAM_NODES; x++) {
        for (int y = 0; y < x; y++)
            count +=
                (rig_community(a, x) == rig_community(a, y)) != (rig_community(b, x) == rig_community(b, y));
    }
    return count;
}

/* Run the same streams, each about 30 days long, under two plans. */
static struct differences compare(struct plan first, struct plan second)
{
    struct differences differences = {0};
    first.no_model = second.no_model = true;
    for (uint64_t seed = 1; seed <= STREAM_COUNT; seed++) {
        uint64_t random = seed;
        const struct recipe recipe = {SHAPE_RANDOM, WEIGHTS_ONE, TIMING_NONE,
                                      STREAM_NODES, 700,         .only_adds = true};
        const struct stream stream = stream_make(recipe, &random);
        for (size_t i = 0; i < stream.length; i++) stream.steps[i].time_us = (int64_t)i * 3600 * SECOND;
        struct rig *a = rig_create(first), *b = rig_create(second);
        for (size_t done = 0; done < stream.length; done += 50) {
            rig_run(a, stream.steps + done, 50);
            rig_run(b, stream.steps + done, 50);
            differences.attractors += count_other_attractors(a, b);
        }
        differences.pairs += count_other_pairs(a, b);
        rig_destroy(a);
        rig_destroy(b);
        free(stream.steps);
    }
    return differences;
}

static void assert_outcomes_differ(struct plan first, struct plan second)
{
    const struct differences differences = compare(first, second);
    assert_true(differences.pairs > 0);
    assert_true(differences.attractors > 0);
}

static void structure_changes_the_communities(void **state)
{
    (void)state;
    assert_outcomes_differ(plan_with(STREAM_NODES, 0.5, DAY), plan_with(STREAM_NODES, 0, DAY));
}

static void growth_changes_the_communities(void **state)
{
    (void)state;
    assert_outcomes_differ(plan_with(STREAM_NODES, 0.5, DAY), plan_with(STREAM_NODES, 1, DAY));
}

static void the_time_scale_changes_the_communities_through_growth_alone(void **state)
{
    (void)state;
    assert_outcomes_differ(plan_with(STREAM_NODES, 0.5, SECOND), plan_with(STREAM_NODES, 0.5, 100 * DAY));
    const struct differences none =
        compare(plan_with(STREAM_NODES, 1, SECOND), plan_with(STREAM_NODES, 1, 100 * DAY));
    assert_int_equal(none.pairs + none.attractors, 0);
}

static void both_terms_count_by_default(void **state)
{
    (void)state;
    const struct plan usual = plan_for(STREAM_NODES);
    assert_true(compare(usual, plan_with(STREAM_NODES, 0, usual.settings.time_scale_us)).pairs > 0);
    assert_true(compare(usual, plan_with(STREAM_NODES, 1, usual.settings.time_scale_us)).pairs > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(g_equals_a_worked_example),
        cmocka_unit_test(alpha_gamma_and_the_time_scale_change_who_attracts_whom),
        cmocka_unit_test(structure_changes_the_communities),
        cmocka_unit_test(growth_changes_the_communities),
        cmocka_unit_test(the_time_scale_changes_the_communities_through_growth_alone),
        cmocka_unit_test(both_terms_count_by_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
