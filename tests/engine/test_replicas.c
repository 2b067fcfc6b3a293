/* A follower equals its leader, and can take its place, wherever entries, snapshots, rewinds, drops and
 * restarts fall. TEST_SEED and TEST_ROUNDS pick the streams. */
#include "harness/store_insides.h"
#include "harness/tenants.h"

#include <inttypes.h>
#include <stdio.h>

/* What the runs have met, so that a test can see that they were not idle. */
struct tally {
    uint64_t rewinds, takeovers, drops, abandoned, restored, overtaken, snapshots_in_mid_merge;
};

struct pair {
    struct tenants tenants;
    struct site *leader, *follower;
    struct buffer backlog; /* The entries that the follower lacks. */
    struct replica_snapshot *snapshot;
    size_t slices, slice_bytes; /* Restored so far, and the most in one. */
    char position[32];
    struct tally *tally;
};

static bool chance(const struct pair *pair, uint64_t odds)
{
    return random_below(pair->tenants.random, odds) == 0;
}

static void assert_position(const struct pair *pair, const struct site *site)
{
    assert_true(text_equal(accrete_store_state(site->store).position, text_of(pair->position)));
}

static void stray_and_rewind(struct pair *pair)
{
    struct site *leader = pair->leader;
    const uint64_t commit = site_commit(leader);
    tenants_stray(&pair->tenants, leader);
    if (pair->snapshot == NULL && chance(pair, 2)) site_reopen(leader);
    bool more = false;
    if (chance(pair, 2)) site_ok(leader, accrete_store_tidy(leader->store, &more, &leader->error));
    for (int twice = 0; twice < 2; twice++) site_ok(leader, replica_rewind(leader->store, &leader->error));
    assert_int_equal(site_commit(leader), commit);
    assert_position(pair, leader);
    tenants_reload(&pair->tenants, leader, 1);
    pair->tally->rewinds++;
}

static void lead(struct pair *pair)
{
    struct site *leader = pair->leader;
    site_release(leader);
    if (chance(pair, 5)) site_fold(leader);
    if (chance(pair, site_commit(leader) == 0 ? 2 : 12)) stray_and_rewind(pair);

    char position[sizeof pair->position];
    (void)snprintf(position, sizeof position, "G\1\1%" PRIu64,
                   site_commit(leader)); /* Like a dropped graph's. */
    tenants_commit(&pair->tenants, leader, text_of(position));
    if (pair->snapshot == NULL && chance(pair, 15)) site_reopen(leader);
    struct buffer before = {0};
    site_ok(leader, replica_entry(leader->store, &pair->backlog, &before, &leader->error));
    assert_true(text_equal(buffer_text(&before), text_of(pair->position)));
    buffer_free(&before);
    memcpy(pair->position, position, sizeof position);
    tenants_reload(&pair->tenants, leader, 20);
}

static void begin_snapshot(struct pair *pair)
{
    struct site *leader = pair->leader;
    replica_snapshot_close(pair->snapshot);
    if (chance(pair, 2)) site_release(leader);
    site_ok(leader, replica_snapshot_open(leader->store, chance(pair, 2) ? 0 : UINT64_MAX, &pair->snapshot,
                                          &leader->error));
    pair->tally->snapshots_in_mid_merge += store_insides(leader->store).merging;
    pair->slices = 0;
    buffer_clear(&pair->backlog);
}

static void interrupt_restore(struct pair *pair)
{
    struct site *follower = pair->follower;
    struct accrete_view *view = NULL;
    site_reopen(follower);
    assert_int_equal(site_commit(follower), 0);
    assert_int_equal(accrete_view_open(follower->viewer, &view, &follower->error), ACCRETE_FAILED);
    assert_mentions(&follower->error, "being restored");
    if (chance(pair, 2)) return;
    if (chance(pair, 2)) site_ok(follower, replica_abandon(follower->store, &follower->error));
    pair->tally->abandoned++;
    begin_snapshot(pair);
}

static void restore_some(struct pair *pair)
{
    struct site *follower = pair->follower;
    struct buffer slices = {0};
    bool last = false;
    do {
        const size_t bytes = random_below(pair->tenants.random, pair->slice_bytes);
        site_ok(follower, replica_snapshot_next(pair->snapshot, bytes, &slices, &last, &follower->error));
    } while (!last && !chance(pair, 3));
    site_ok(follower, replica_restore(follower->store, buffer_text(&slices), pair->slices++ == 0, last,
                                      &follower->error));
    buffer_free(&slices);
    if (!last) return;
    replica_snapshot_close(pair->snapshot);
    pair->snapshot = NULL;
    pair->tally->restored++;
    pair->tally->overtaken += pair->backlog.length > 0;
}

static void catch_up(struct pair *pair)
{
    struct site *follower = pair->follower;
    site_ok(follower, replica_abandon(follower->store, &follower->error));
    site_ok(follower, replica_apply(follower->store, buffer_text(&pair->backlog), &follower->error));
    buffer_clear(&pair->backlog);
    assert_int_equal(site_commit(follower), site_commit(pair->leader));
    assert_int_equal(accrete_store_state(follower->store).released, site_commit(follower));
    assert_position(pair, follower);
}

static void check_both(struct pair *pair)
{
    tenants_assert_views(&pair->tenants, pair->leader);
    tenants_assert_views(&pair->tenants, pair->follower);
    tenants_assert_sound(&pair->tenants, pair->leader);
    tenants_assert_sound(&pair->tenants, pair->follower);
}

static void take_over(struct pair *pair)
{
    struct site *follower = pair->follower;
    pair->follower = pair->leader;
    pair->leader = follower;
    tenants_reload(&pair->tenants, follower, 1);
    pair->tally->takeovers++;
}

static void follow(struct pair *pair)
{
    if (pair->snapshot == NULL && chance(pair, store_insides(pair->leader->store).merging ? 3 : 25))
        begin_snapshot(pair);
    if (pair->snapshot != NULL) restore_some(pair);
    if (pair->snapshot != NULL && chance(pair, 8)) interrupt_restore(pair);
    if (pair->snapshot != NULL || chance(pair, 2)) return;
    catch_up(pair);
    if (chance(pair, 15)) check_both(pair);
    if (chance(pair, 10)) site_fold(pair->follower);
    if (chance(pair, 10)) take_over(pair);
}

struct trial {
    size_t graphs; /* 0 for the store of a single one. */
    unsigned mixes, mix_step;
    int nodes;
    size_t length, longest_commit, slice_bytes;
};

static void run_pair(struct trial trial, unsigned mix, struct tally *tally, uint64_t *random)
{
    const uint64_t histories[] = {UINT64_MAX, 50 * (uint64_t)trial.nodes};
    struct pair pair = {.tenants = {.settings = settings_make(mix, trial.nodes, random),
                                    .count = trial.graphs > 0 ? trial.graphs : 1,
                                    .longest_commit = trial.longest_commit,
                                    .drop_odds = 25,
                                    .random = random},
                        .slice_bytes = trial.slice_bytes,
                        .tally = tally};
    pair.leader = site_create(trial.graphs > 0, histories[random_below(random, 2)]);
    pair.follower = site_create(trial.graphs > 0, histories[random_below(random, 2)]);
    struct recipe recipe = {.nodes = trial.nodes, .length = trial.length};
    recipe.shape = (enum shape)random_below(random, trial.nodes > 1000 ? SHAPE_TREE : SHAPE_COUNT);
    recipe.weights = (enum weights)random_below(random, WEIGHTS_COUNT);
    recipe.timing = (enum timing)random_below(random, (mix & MIX_WINDOW) != 0 ? 2 : 3);
    tenants_begin(&pair.tenants, recipe, pair.leader);
    while (!tenants_are_done(&pair.tenants)) {
        lead(&pair);
        follow(&pair);
    }
    while (pair.snapshot != NULL) restore_some(&pair);
    catch_up(&pair);
    check_both(&pair);
    tally->drops += pair.tenants.drops;
    tenants_end(&pair.tenants);
    site_destroy(pair.leader);
    site_destroy(pair.follower);
    buffer_free(&pair.backlog);
}

static struct tally run_trial(struct trial trial)
{
    struct tally tally = {0};
    const uint64_t first = first_seed();
    for (uint64_t seed = first; seed < first + round_count(); seed++) {
        uint64_t random = seed;
        if (seed != first) printf("TEST_SEED=%" PRIu64 "\n", seed);
        for (unsigned i = 0; i < trial.mixes; i++)
            run_pair(trial, i * trial.mix_step % MIX_COUNT, &tally, &random);
    }
    assert_true(tally.rewinds > 0 && tally.restored > 0 && tally.overtaken > 0);
    return tally;
}

static void small_single_graphs_under_every_mix(void **state)
{
    (void)state;
    const struct tally tally = run_trial((struct trial){0, MIX_COUNT, 1, 40, 1200, 60, 2000});
    assert_true(tally.takeovers > 0 && tally.abandoned > 0);
}

static void shards_of_small_graphs(void **state)
{
    (void)state;
    const struct tally tally = run_trial((struct trial){9, 12, 7, 30, 500, 40, 12000});
    assert_true(tally.takeovers > 0 && tally.abandoned > 0 && tally.drops > 0);
}

static void a_large_graph_in_mid_merge(void **state)
{
    (void)state;
    const struct tally tally = run_trial((struct trial){0, 2, MIX_WINDOW, 5000, 40000, 2500, 200000});
    assert_true(tally.snapshots_in_mid_merge > 0);
}

static void a_shard_of_large_graphs(void **state)
{
    (void)state;
    run_trial((struct trial){2, 1, 1, 5000, 25000, 2500, 100000});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_single_graphs_under_every_mix),
        cmocka_unit_test(shards_of_small_graphs),
        cmocka_unit_test(a_large_graph_in_mid_merge),
        cmocka_unit_test(a_shard_of_large_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
