/* A view answers as the engine and its changes would, wherever commits, merges and restarts fall. */
#include "harness/answers.h"
#include "harness/store_insides.h"

#include <pthread.h>
#include <stdlib.h>

static struct accrete_viewer *viewer_of(struct rig *rig)
{
    struct accrete_viewer *viewer = NULL;
    assert_ok(accrete_store_viewer(rig->store, &viewer, &rig->error), &rig->error);
    return viewer;
}

static struct accrete_view *view_of(struct accrete_viewer *viewer)
{
    struct accrete_error error;
    struct accrete_view *view = NULL;
    assert_ok(accrete_view_open(viewer, &view, &error), &error);
    return view;
}

static struct rig *stored_rig(struct plan plan)
{
    plan.stored = plan.no_model = true;
    return rig_create(plan);
}

static void commit(struct rig *rig, const struct step *steps, size_t count)
{
    assert_ok(rig_apply(rig, steps, count), &rig->error);
    assert_ok(rig_take(rig), &rig->error);
}

static void assert_answers(struct rig *rig, struct chronicle *chronicle, uint64_t *random)
{
    struct accrete_viewer *viewer = viewer_of(rig);
    struct accrete_view *view = view_of(viewer);
    assert_view_of_communities(view, rig);
    for (int i = 0; i < 4; i++) {
        assert_view_of_node(view, rig, (int)random_below(random, (uint64_t)rig->plan.nodes));
        assert_view_of_past(view, rig, chronicle, random);
    }
    accrete_view_close(view);
    accrete_viewer_close(viewer);
    assert_ok(accrete_store_verify(rig->store, rig->engine, &rig->error), &rig->error);
}

struct tally {
    uint64_t causes[ACCRETE_CAUSE_REGROUPED + 1], refusals;
    uint64_t checks_in_mid_merge, restarts_in_mid_merge;
};

struct schedule {
    size_t longest_commit;
    uint64_t check_odds, history_bytes;
};

static void check_stream(struct plan plan, struct recipe recipe, struct schedule schedule,
                         struct tally *tally, uint64_t *random)
{
    const struct stream stream = stream_make(recipe, random);
    struct rig *rig = stored_rig(plan);
    struct chronicle chronicle = {.node_limit = plan.nodes};
    assert_answers(rig, &chronicle, random);
    for (size_t done = 0, count = 0; done < stream.length; done += count) {
        count = 1 + random_below(random, random_below(random, 4) == 0 ? schedule.longest_commit : 20);
        if (count > stream.length - done) count = stream.length - done;
        accrete_store_keep_history(rig->store, schedule.history_bytes);
        store_split_after(rig->store, 30000);
        commit(rig, stream.steps + done, count);
        assert_ok(accrete_commit_each_change(rig->commit, chronicle_receive, &chronicle, &rig->error),
                  &rig->error);
        const uint64_t number = accrete_store_state(rig->store).commit;
        const bool merging = store_insides(rig->store).merging;
        if (random_below(random, merging ? 4 : 40) == 0) {
            rig_reopen(rig);
            tally->restarts_in_mid_merge += merging;
        }
        accrete_store_release(rig->store, number - random_below(random, number < 3 ? 1 : 3));
        if (random_below(random, merging ? 3 : schedule.check_odds) == 0) {
            assert_answers(rig, &chronicle, random);
            tally->checks_in_mid_merge += merging;
        }
    }
    rig_fold(rig);
    assert_answers(rig, &chronicle, random);
    for (size_t i = 0; i < COUNT_OF(tally->causes); i++) tally->causes[i] += chronicle.causes[i];
    tally->refusals += chronicle.refusals;
    chronicle_free(&chronicle);
    rig_destroy(rig);
    free(stream.steps);
}

static void small_graphs_under_every_mix(void **state)
{
    (void)state;
    enum { NODES = 40 };
    struct tally tally = {0};
    uint64_t random = first_seed();
    for (unsigned round = 0; round < MIX_COUNT * round_count(); round++) {
        const unsigned mix = round % MIX_COUNT;
        struct plan plan = {.settings = settings_make(mix, NODES, &random), .nodes = NODES};
        const struct recipe recipe = {.shape = (enum shape)random_below(&random, SHAPE_COUNT),
                                      .weights = (enum weights)random_below(&random, WEIGHTS_COUNT),
                                      .timing =
                                          (enum timing)random_below(&random, (mix & MIX_WINDOW) != 0 ? 2 : 3),
                                      .nodes = NODES,
                                      .length = 1500};
        check_stream(plan, recipe, (struct schedule){60, 15, round % 3 == 0 ? 2000 : UINT64_MAX}, &tally,
                     &random);
    }
    for (size_t i = 0; i < COUNT_OF(tally.causes); i++) assert_true(tally.causes[i] > 0);
    assert_true(tally.refusals > 0);
}

static void large_graphs_in_mid_merge(void **state)
{
    (void)state;
    enum { NODES = 6000 };
    struct tally tally = {0};
    uint64_t random = first_seed();
    for (unsigned round = 0; round < 2 * round_count(); round++) {
        const struct plan plan = {.settings = settings_make(round % 2 ? MIX_WINDOW : 0, NODES, &random),
                                  .nodes = NODES};
        const struct recipe recipe = {.shape = SHAPE_GROUPS,
                                      .weights = WEIGHTS_WHOLE,
                                      .timing = TIMING_ORDERED,
                                      .nodes = NODES,
                                      .length = 50000};
        check_stream(plan, recipe, (struct schedule){3000, 60, round % 2 ? 100000 : UINT64_MAX}, &tally,
                     &random);
    }
    assert_true(tally.checks_in_mid_merge > 0 && tally.restarts_in_mid_merge > 0);
}

static void a_hub_is_sampled_and_says_so(void **state)
{
    (void)state;
    enum { LEAVES = 3000 };
    struct rig *rig = stored_rig(plan_for(LEAVES + 2));
    /* Hub 1 shares a third of hub 0's leaves. */
    rig_feed(rig, add_edge(0, 1));
    for (int leaf = 2; leaf < LEAVES + 2; leaf++) rig_feed(rig, add_edge(0, leaf));
    for (int leaf = 2; leaf < LEAVES + 2; leaf += 3) rig_feed(rig, add_edge(1, leaf));
    commit(rig, NULL, 0);
    struct accrete_viewer *viewer = viewer_of(rig);
    struct accrete_view *view = view_of(viewer);
    for (int node = 0; node < 4; node++) assert_view_of_node(view, rig, node);
    assert_view_of_communities(view, rig);
    struct accrete_surroundings around;
    assert_ok(accrete_view_surroundings(view, text_of("0"), 1, &around, &rig->error), &rig->error);
    assert_true(around.sampled && around.examined < LEAVES && around.attractors[0].estimated);
    assert_true(text_equal(around.attractors[0].node.id, text_of("1")));
    assert_in_range(around.attractors[0].attraction.shared, LEAVES / 3 - 10, LEAVES / 3);
    accrete_view_close(view);
    accrete_viewer_close(viewer);
    rig_destroy(rig);
}

static void runs_stay_few_and_small_under_churn(void **state)
{
    (void)state;
    enum { NODES = 300, COMMITS = 1500, COMMIT_SIZE = 20 };
    uint64_t random = 1;
    struct rig *rig =
        stored_rig((struct plan){.settings = settings_make(MIX_WINDOW, NODES, &random), .nodes = NODES});
    const struct stream stream = stream_make(
        (struct recipe){.timing = TIMING_ORDERED, .nodes = NODES, .length = (size_t)COMMITS * COMMIT_SIZE},
        &random);
    accrete_store_keep_history(rig->store, 20000);
    for (size_t i = 0; i < COMMITS; i++) {
        commit(rig, stream.steps + i * COMMIT_SIZE, COMMIT_SIZE);
        const struct insides insides = store_insides(rig->store);
        assert_true(insides.merged <= accrete_store_state(rig->store).released);
        assert_in_range(insides.most_runs, 1, 24);
        assert_in_range(insides.most_bytes, 1, 128 << 10);
        accrete_store_release(rig->store, i);
    }
    free(stream.steps);
    rig_destroy(rig);
}

enum { PATH_NODES = 20000, PATH_COMMITS = 40 };

/* Each event lengthens a path, so the number of events says what the graph is. */
static void lengthen_path(struct rig *rig)
{
    const int first = (int)rig_stats(rig).events;
    store_split_after(rig->store, 5000);
    for (int node = first; node < first + PATH_NODES / PATH_COMMITS; node++)
        rig_feed(rig, add_edge(node, node + 1));
    commit(rig, NULL, 0);
    accrete_store_release(rig->store, accrete_store_state(rig->store).commit);
}

static enum accrete_status check_path(struct accrete_view *view, struct accrete_error *error)
{
    const int events = (int)accrete_view_state(view).stats.events;
    for (int node = events + 1; node > 0; node -= node >= events ? 1 : 97) {
        struct name name;
        struct accrete_surroundings around;
        TRY(accrete_view_surroundings(view, node_name(node, &name), 2, &around, error));
        REQUIRE(around.examined == (uint64_t)(node <= events) + (node < events),
                "node %d is from another time", node);
    }
    return ACCRETE_OK;
}

struct onlooker {
    pthread_t thread;
    struct accrete_viewer *viewer;
    enum accrete_status status;
    struct accrete_error error;
};

static void *look_on(void *context)
{
    struct onlooker *onlooker = context;
    for (uint64_t events = 0; events < PATH_NODES && onlooker->status == ACCRETE_OK;) {
        struct accrete_view *view = NULL;
        onlooker->status = accrete_view_open(onlooker->viewer, &view, &onlooker->error);
        if (onlooker->status != ACCRETE_OK) break;
        events = accrete_view_state(view).stats.events;
        onlooker->status = check_path(view, &onlooker->error);
        accrete_view_close(view);
    }
    return NULL;
}

static void open_views_neither_stop_the_writer_nor_see_it(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(plan_for(PATH_NODES + 1));
    struct accrete_viewer *viewer = viewer_of(rig);
    lengthen_path(rig);
    struct accrete_view *early = view_of(viewer);
    assert_ok(check_path(early, &rig->error), &rig->error);
    const uint64_t moves = store_insides(rig->store).map_moves;

    struct onlooker onlookers[2] = {{.viewer = viewer}, {.viewer = viewer}};
    for (size_t i = 0; i < COUNT_OF(onlookers); i++)
        assert_int_equal(pthread_create(&onlookers[i].thread, NULL, look_on, &onlookers[i]), 0);
    while (rig_stats(rig).events < PATH_NODES) lengthen_path(rig);
    for (size_t i = 0; i < COUNT_OF(onlookers); i++) {
        assert_int_equal(pthread_join(onlookers[i].thread, NULL), 0);
        assert_ok(onlookers[i].status, &onlookers[i].error);
    }
    assert_true(store_insides(rig->store).map_moves > moves + 2);
    assert_int_equal(accrete_view_state(early).stats.events, PATH_NODES / PATH_COMMITS);
    assert_ok(check_path(early, &rig->error), &rig->error);
    accrete_view_close(early);
    accrete_viewer_close(viewer);

    rig_close_store(rig);
    assert_ok(accrete_viewer_open(rig->directory, &viewer, &rig->error), &rig->error);
    struct accrete_view *late = view_of(viewer);
    assert_int_equal(accrete_view_state(late).stats.events, PATH_NODES);
    assert_ok(check_path(late, &rig->error), &rig->error);
    accrete_view_close(late);
    accrete_viewer_close(viewer);
    rig_destroy(rig);
}

static void verify_notices_a_lost_part_of_any_index(void **state)
{
    (void)state;
    for (size_t round = 0, indexes = 1; round < 2 * indexes; round++) {
        struct rig *rig = stored_rig(plan_for(PATH_NODES));
        lengthen_path(rig);
        lengthen_path(rig);
        indexes = store_insides(rig->store).indexes;
        assert_ok(store_damage_index(rig->store, round / 2, round % 2, &rig->error), &rig->error);
        rig_reopen(rig);
        assert_int_equal(accrete_store_verify(rig->store, rig->engine, &rig->error), ACCRETE_CORRUPT);
        assert_mentions(&rig->error, round % 2 ? "missing" : "index");
        rig_destroy(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_graphs_under_every_mix),
        cmocka_unit_test(large_graphs_in_mid_merge),
        cmocka_unit_test(a_hub_is_sampled_and_says_so),
        cmocka_unit_test(runs_stay_few_and_small_under_churn),
        cmocka_unit_test(open_views_neither_stop_the_writer_nor_see_it),
        cmocka_unit_test(verify_notices_a_lost_part_of_any_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
