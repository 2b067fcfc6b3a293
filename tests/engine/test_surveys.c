/* Communities too large to regroup in one event still merge and split, by gains that no region can see. */
#include "harness/rig.h"

enum { BLOCKS = 12, SIZE = 600, REGION_ENDS = 1500, BRIDGES = 2 * SIZE };

/* Each block is a well-knit graph of degree 12, with no communities inside it. */
static struct rig *blocks(void)
{
    struct plan plan = plan_for(BLOCKS * SIZE);
    plan.region_ends = REGION_ENDS;
    plan.no_model = plan.stored = true;
    struct rig *rig = rig_create(plan);
    uint64_t random = 1;
    for (int round = 0; round < 6; round++)
        for (int node = 0; node < BLOCKS * SIZE; node++)
            rig_feed(rig, add_edge(node, node / SIZE * SIZE + (int)random_below(&random, SIZE)));
    return rig;
}

static struct step bridge(int number, bool add)
{
    const int left = number % SIZE;
    const int right = SIZE + (7 * number + number / SIZE) % SIZE;
    return add ? add_edge(left, right) : remove_edge(left, right);
}

/* Changes far from the first blocks, with restarts in between, until the sweep has been round. */
static void keep_busy(struct rig *rig)
{
    for (int i = 0; i < 20000; i++) {
        rig_feed(rig, add_edge(BLOCKS * SIZE - 1, BLOCKS * SIZE - 2 - i % 100));
        rig_feed(rig, remove_edge(BLOCKS * SIZE - 1, BLOCKS * SIZE - 2 - i % 100));
        if (i % 2500 != 0) continue;
        assert_ok(rig_take(rig), &rig->error);
        rig_reopen(rig);
    }
    rig_run(rig, NULL, 0);
}

static void assert_whole(const struct rig *rig, int block)
{
    for (int node = 1; node < SIZE; node++)
        assert_int_equal(rig_community(rig, block * SIZE + node), rig_community(rig, block * SIZE));
}

static void large_communities_merge_and_split_again(void **state)
{
    (void)state;
    struct rig *rig = blocks();
    keep_busy(rig);
    assert_int_equal(rig_stats(rig).communities, BLOCKS);

    for (int number = 0; number < BRIDGES; number++) rig_feed(rig, bridge(number, true));
    keep_busy(rig);
    assert_int_equal(rig_stats(rig).communities, BLOCKS - 1);
    assert_int_equal(rig_community(rig, 0), rig_community(rig, SIZE));

    /* Enough bridges stay to keep the two connected. */
    for (int number = 100; number < BRIDGES; number++) rig_feed(rig, bridge(number, false));
    keep_busy(rig);
    assert_int_equal(rig_stats(rig).communities, BLOCKS);
    assert_whole(rig, 0);
    assert_whole(rig, 1);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(large_communities_merge_and_split_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
