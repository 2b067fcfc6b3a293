/* Where commits, merges and restarts fall changes no output. TEST_SEED and TEST_ROUNDS pick the streams. */
#include "harness/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum upkeep { UPKEEP_NONE, UPKEEP_FULL, UPKEEP_PARTIAL, UPKEEP_COUNT };

struct schedule {
    size_t longest_commit; /* In events. */
    uint64_t reopen_odds;  /* After one commit in so many. */
    enum upkeep upkeep;
};

static void keep_up(struct rig *rig, enum upkeep upkeep, uint64_t *random)
{
    if (upkeep == UPKEEP_FULL) rig_fold(rig);
    if (upkeep != UPKEEP_PARTIAL || random_below(random, 3) != 0) return;
    /* Leave some commits unreleased, and any merge half done. */
    const struct accrete_store_state state = accrete_store_state(rig->store);
    accrete_store_release(rig->store,
                          state.released + random_below(random, state.commit - state.released + 1));
    bool more = false;
    if (random_below(random, 2)) assert_ok(accrete_store_tidy(rig->store, &more, &rig->error), &rig->error);
}

static void assert_stored_changes(struct rig *rig)
{
    struct subscriber *reader = subscriber_create(rig->plan.nodes);
    assert_ok(accrete_store_each_change(rig->store, 0, subscriber_receive, reader, &rig->error), &rig->error);
    assert_same_output(reader, rig->subscriber);
    subscriber_destroy(reader);
}

static void check_schedule(struct plan plan, struct recipe recipe, struct schedule schedule, uint64_t *random)
{
    const struct stream stream = stream_make(recipe, random);
    struct rig *unbroken = rig_create(plan);
    rig_run(unbroken, stream.steps, stream.length);

    plan.stored = true;
    plan.hub_degree = 4;
    struct rig *rig = rig_create(plan);
    for (size_t done = 0; done < stream.length;) {
        size_t count = 1 + random_below(random, schedule.longest_commit);
        if (count > stream.length - done) count = stream.length - done;
        assert_ok(rig_apply(rig, stream.steps + done, count), &rig->error);
        assert_ok(rig_take(rig), &rig->error);
        done += count;
        keep_up(rig, schedule.upkeep, random);
        if (random_below(random, schedule.reopen_odds) == 0) rig_reopen(rig);
    }
    assert_same_output(rig->subscriber, unbroken->subscriber);
    rig_reopen(rig);
    assert_ok(rig_check(rig), &rig->error);
    assert_ok(accrete_store_verify(rig->store, rig->engine, &rig->error), &rig->error);
    assert_stored_changes(rig);
    rig_destroy(rig);
    rig_destroy(unbroken);
    free(stream.steps);
}

/* Each mix of settings once, with the shapes, weights and kinds of upkeep taking turns. */
static void check_mixes(int nodes, size_t length, struct schedule schedule)
{
    const uint64_t first = first_seed();
    for (uint64_t seed = first; seed < first + round_count(); seed++) {
        uint64_t random = seed;
        if (seed != first) printf("TEST_SEED=%" PRIu64 "\n", seed);
        for (unsigned mix = 0; mix < MIX_COUNT; mix++) {
            struct plan plan = {.settings = settings_make(mix, nodes, &random), .nodes = nodes};
            plan.region_ends = random_below(&random, 2) == 0 ? 0 : (uint32_t)nodes / 3;
            const struct recipe recipe = {
                .shape = (enum shape)((mix + mix / SHAPE_COUNT + seed) % SHAPE_COUNT),
                .weights = (enum weights)((mix + seed) % WEIGHTS_COUNT),
                .nodes = nodes,
                .length = length,
            };
            schedule.upkeep = (enum upkeep)((mix + seed) % UPKEEP_COUNT);
            check_schedule(plan, recipe, schedule, &random);
        }
    }
}

static void reopening_after_every_event_changes_no_output(void **state)
{
    (void)state;
    check_mixes(30, 400, (struct schedule){.longest_commit = 1, .reopen_odds = 1});
}

static void reopening_after_every_few_events_changes_no_output(void **state)
{
    (void)state;
    check_mixes(100, 1500, (struct schedule){.longest_commit = 12, .reopen_odds = 4});
}

static void commit_sizes_change_no_output(void **state)
{
    (void)state;
    check_mixes(60, 1000, (struct schedule){.longest_commit = 300, .reopen_odds = UINT64_MAX});
}

/* Long enough that a merge takes several steps, and that restarts fall inside surveys. */
static void restarts_in_a_long_stream_change_no_output(void **state)
{
    (void)state;
    enum { NODES = 12000 };
    const uint64_t first = first_seed();
    for (uint64_t seed = first; seed < first + round_count(); seed++) {
        uint64_t random = seed;
        for (enum shape shape = SHAPE_GROUPS; shape < SHAPE_COUNT; shape += 2) {
            const unsigned mix = shape == SHAPE_HUBS ? 0 : MIX_WINDOW | MIX_SUM | MIX_DIRECTED;
            const struct plan plan = {.settings = settings_make(mix, NODES, &random),
                                      .nodes = NODES,
                                      .region_ends = 5000,
                                      .no_model = true};
            const struct recipe recipe = {
                .shape = shape, .weights = WEIGHTS_WHOLE, .nodes = NODES, .length = 60000};
            check_schedule(plan, recipe, (struct schedule){2000, 6, UPKEEP_PARTIAL}, &random);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reopening_after_every_event_changes_no_output),
        cmocka_unit_test(reopening_after_every_few_events_changes_no_output),
        cmocka_unit_test(commit_sizes_change_no_output),
        cmocka_unit_test(restarts_in_a_long_stream_change_no_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
