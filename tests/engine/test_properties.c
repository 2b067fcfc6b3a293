/* Random streams, with the engine compared to the model and the subscriber after every event.
 * TEST_SEED picks other streams, and TEST_ROUNDS runs more of them. */
#include "harness/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns how many steps passed their checks. The caller destroys *rig. */
static size_t play(struct plan plan, struct stream stream, struct rig **rig)
{
    *rig = rig_create(plan);
    size_t passed = 0;
    while (passed < stream.length && rig_try(*rig, stream.steps[passed]) == ACCRETE_OK) passed++;
    return passed;
}

/* Cut ever shorter runs of steps out of a failing stream, for as long as it still fails. */
static void shrink(struct plan plan, struct stream *stream)
{
    struct stream rest = {.steps = allocate(stream->length, sizeof(struct step))};
    for (size_t cut = stream->length / 2; cut > 0; cut = cut * 2 / 3) {
        for (size_t start = 0; start + cut <= stream->length;) {
            rest.length = stream->length - cut;
            for (size_t i = 0; i < rest.length; i++) rest.steps[i] = stream->steps[i < start ? i : i + cut];
            struct rig *rig = NULL;
            const size_t passed = play(plan, rest, &rig);
            rig_destroy(rig);
            if (passed == rest.length) {
                start += cut;
            } else {
                stream->length = passed + 1;
                memcpy(stream->steps, rest.steps, stream->length * sizeof(struct step));
            }
        }
    }
    free(rest.steps);
}

static void report(uint64_t seed, struct plan plan, struct stream stream)
{
    const struct accrete_settings *settings = &plan.settings;
    shrink(plan, &stream);
    printf("TEST_SEED=%" PRIu64 " fails with alpha=%g time_scale_us=%" PRId64
           " resolution=%g window_us=%" PRId64 " cpm=%d max_degree=%" PRId64
           " paper=%d sum=%d directed=%d unweighted=%d hub_degree=%" PRIu32 " on:\n",
           seed, settings->alpha, settings->time_scale_us, settings->resolution, settings->window_us,
           settings->objective == ACCRETE_CPM, settings->max_degree, settings->method == ACCRETE_PAPER,
           settings->repeats == ACCRETE_SUM, settings->directed, settings->unweighted, plan.hub_degree);
    struct rig *rig = rig_create(plan);
    for (size_t i = 0; i < stream.length; i++) step_print(stream.steps[i]);
    for (size_t i = 0; i < stream.length; i++) rig_step(rig, stream.steps[i]);
    fail_msg("%s", "the failure did not come again, so the engine is not deterministic");
}

static void check_shape(enum shape shape)
{
    static const uint32_t hub_degrees[] = {0, 2, 4, 9};
    const uint64_t first = first_seed();
    uint64_t type_counts[ACCRETE_DIED + 1] = {0}, attracted_moves = 0, expired = 0, refused = 0;
    for (uint64_t seed = first; seed < first + round_count(); seed++) {
        uint64_t random = seed * SHAPE_COUNT + shape;
        for (unsigned run = 0; run < 2 * MIX_COUNT; run++) {
            const unsigned mix = run % MIX_COUNT;
            const bool crowded = run >= MIX_COUNT; /* Few nodes: many repeats and ties. */
            struct plan plan = {.nodes = (crowded ? 5 : 24) + (int)random_below(&random, crowded ? 10 : 32)};
            plan.settings = settings_make(mix, plan.nodes, &random);
            plan.hub_degree = hub_degrees[random_below(&random, COUNT_OF(hub_degrees))];
            plan.region_ends = 5 * plan.hub_degree;
            const struct recipe recipe = {
                .shape = shape,
                .weights = (enum weights)((run + shape + seed) % WEIGHTS_COUNT),
                .timing = !(mix & MIX_WINDOW) && random_below(&random, 4) == 0 ? TIMING_NONE : TIMING_MESSY,
                .nodes = plan.nodes,
                .length = 600,
            };
            const struct stream stream = stream_make(recipe, &random);
            struct rig *rig = NULL;
            const size_t passed = play(plan, stream, &rig);
            if (passed < stream.length) report(seed, plan, (struct stream){stream.steps, passed + 1});
            for (size_t i = 0; i < COUNT_OF(type_counts); i++)
                type_counts[i] += rig->subscriber->type_counts[i];
            attracted_moves += rig->subscriber->attracted_moves;
            expired += rig_stats(rig).expired;
            refused += stream.length - rig_stats(rig).events;
            rig_destroy(rig);
            free(stream.steps);
        }
    }
    /* Streams that never reached these would prove little. */
    for (size_t i = 0; i < COUNT_OF(type_counts); i++) assert_true(type_counts[i] > 0);
    assert_true(attracted_moves > 0 && expired > 0 && refused > 0);
}

static void random_streams_match_the_model(void **state)
{
    (void)state;
    check_shape(SHAPE_RANDOM);
}

static void planted_groups_match_the_model(void **state)
{
    (void)state;
    check_shape(SHAPE_GROUPS);
}

static void tree_like_streams_match_the_model(void **state)
{
    (void)state;
    check_shape(SHAPE_TREE);
}

static void hub_heavy_streams_match_the_model(void **state)
{
    (void)state;
    check_shape(SHAPE_HUBS);
}

/* Large enough for real hubs and long regroups, and so too large to recount after every event. */
static void large_streams_match_the_model(void **state)
{
    (void)state;
    enum { NODES = 1500, LENGTH = 12000, BATCH = 3000 };
    const uint64_t first = first_seed();
    for (uint64_t seed = first; seed < first + round_count(); seed++) {
        uint64_t random = seed;
        for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
            const unsigned mix = shape == SHAPE_HUBS ? 0 : (unsigned)random_below(&random, MIX_COUNT);
            struct rig *rig =
                rig_create((struct plan){.settings = settings_make(mix, NODES, &random), .nodes = NODES});
            const struct recipe recipe = {
                .shape = shape, .weights = WEIGHTS_WHOLE, .nodes = NODES, .length = LENGTH};
            const struct stream stream = stream_make(recipe, &random);
            for (size_t i = 0; i < LENGTH; i += BATCH) rig_run(rig, stream.steps + i, BATCH);
            rig_destroy(rig);
            free(stream.steps);
        }
    }
}

static void the_hub_degree_changes_no_output(void **state)
{
    (void)state;
    enum { NODES = 120, LENGTH = 2000 };
    static const uint32_t hub_degrees[] = {2, 4, 16};
    const uint64_t first = first_seed();
    for (uint64_t seed = first; seed < first + round_count(); seed++) {
        uint64_t random = seed;
        for (unsigned mix = 0; mix < MIX_COUNT; mix++) {
            struct plan plan = {
                .settings = settings_make(mix | MIX_PAPER, NODES, &random), .nodes = NODES, .no_model = true};
            const struct recipe recipe = {
                .shape = (enum shape)((mix + mix / SHAPE_COUNT + seed) % SHAPE_COUNT),
                .weights = (enum weights)(mix % WEIGHTS_COUNT),
                .nodes = NODES,
                .length = LENGTH,
            };
            const struct stream stream = stream_make(recipe, &random);
            struct rig *usual = rig_create(plan);
            rig_run(usual, stream.steps, stream.length);
            for (size_t i = 0; i < COUNT_OF(hub_degrees); i++) {
                plan.hub_degree = hub_degrees[i];
                struct rig *rig = rig_create(plan);
                rig_run(rig, stream.steps, stream.length);
                assert_same_output(rig->subscriber, usual->subscriber);
                rig_destroy(rig);
            }
            rig_destroy(usual);
            free(stream.steps);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_match_the_model),
        cmocka_unit_test(planted_groups_match_the_model),
        cmocka_unit_test(tree_like_streams_match_the_model),
        cmocka_unit_test(hub_heavy_streams_match_the_model),
        cmocka_unit_test(large_streams_match_the_model),
        cmocka_unit_test(the_hub_degree_changes_no_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
