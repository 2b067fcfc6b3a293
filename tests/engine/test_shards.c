/* What shards and followers do in the cases that random streams do not single out, and what they refuse. */
#include "harness/site.h"
#include "harness/store_insides.h"

#include <stdio.h>
#include <stdlib.h>

enum { NODES = 2000 };

/* One named graph in a site of its own. */
struct lodger {
    struct site *site;
    struct rig *rig;
    struct accrete_text name;
};

static void reload(struct lodger *lodger)
{
    accrete_destroy(lodger->rig->engine);
    lodger->rig->engine = site_load(lodger->site, lodger->name, &lodger->rig->plan.settings);
}

static struct lodger lodge(bool is_shard)
{
    struct plan plan = plan_for(NODES);
    plan.no_model = true;
    struct lodger lodger = {site_create(is_shard, UINT64_MAX), rig_create(plan), text_of("a graph")};
    reload(&lodger);
    return lodger;
}

static void evict(struct lodger *lodger)
{
    rig_destroy(lodger->rig);
    site_destroy(lodger->site);
}

static void write_taken(struct lodger *lodger, bool dropped)
{
    struct rig *rig = lodger->rig;
    assert_ok(rig_take(rig), &rig->error);
    site_write(lodger->site, &rig->plan.settings, &(struct graph_commit){lodger->name, rig->commit, dropped},
               1, text_of("a position"));
}

static void commit_clique(struct lodger *lodger, int first, int size)
{
    site_release(lodger->site);
    rig_feed_clique(lodger->rig, first, size);
    write_taken(lodger, false);
}

static void commit_drop(struct lodger *lodger)
{
    site_release(lodger->site);
    assert_ok(graph_drop(lodger->rig->engine, &lodger->rig->error), &lodger->rig->error);
    write_taken(lodger, true);
}

static struct accrete_view_state state_of(struct lodger *lodger)
{
    struct accrete_view *view = site_view(lodger->site, lodger->name);
    assert_non_null(view);
    const struct accrete_view_state state = accrete_view_state(view);
    accrete_view_close(view);
    return state;
}

static void a_dropped_graph_goes_on_with_a_new_clock(void **state)
{
    (void)state;
    struct lodger lodger = lodge(true);
    struct rig *rig = lodger.rig;
    /* A star has more members than one change can name. */
    for (int leaf = 1; leaf < NODES - 1; leaf++) rig_feed(rig, at(500 * SECOND, add_edge(0, leaf)));
    rig_feed(rig, add_node(NODES - 1));
    write_taken(&lodger, false);
    const struct accrete_stats before = rig_stats(rig);
    const uint64_t last_id = rig->subscriber->greatest_id;
    commit_drop(&lodger);
    assert_int_equal(rig->subscriber->communities, 0);
    assert_int_equal(rig->subscriber->event, before.events + 1);
    assert_null(site_view(lodger.site, lodger.name));

    reload(&lodger);
    assert_false(rig_has_node(rig, NODES - 1));
    rig_feed(rig, at(7 * SECOND, add_edge(1, 2)));
    commit_clique(&lodger, 0, 0);
    assert_int_equal(rig_community(rig, 1), last_id + 1);
    const struct accrete_view_state after = state_of(&lodger);
    assert_int_equal(after.stats.events, before.events + 2);
    assert_int_equal(after.stats.nodes, 2);
    assert_true(after.first_us == 7 * SECOND && after.stats.clock_us == 7 * SECOND);
    evict(&lodger);
}

static void a_released_drop_frees_the_graph(void **state)
{
    (void)state;
    enum { LEFT_MAX = 1000 };
    struct lodger lodger = lodge(true);
    struct site *follower = site_create(true, UINT64_MAX);
    struct buffer entries = {0};
    commit_clique(&lodger, 0, 100);
    site_give_entry(lodger.site, &entries);
    commit_drop(&lodger);
    site_give_entry(lodger.site, &entries);
    assert_true(store_count_bytes(lodger.site->store) > (size_t)20 * LEFT_MAX);
    site_ok(follower, replica_apply(follower->store, buffer_text(&entries), &follower->error));
    assert_true(store_count_bytes(follower->store) < LEFT_MAX);

    buffer_clear(&entries);
    site_give_snapshot(lodger.site, UINT64_MAX, &entries);
    assert_true(entries.length < LEFT_MAX);
    site_fold(lodger.site);
    assert_true(store_count_bytes(lodger.site->store) < LEFT_MAX);
    buffer_free(&entries);
    site_destroy(follower);
    evict(&lodger);
}

static void a_drop_can_be_read_until_it_is_released(void **state)
{
    (void)state;
    struct lodger lodger = lodge(true);
    struct site *site = lodger.site;
    struct subscriber *reader = subscriber_create(NODES);
    struct accrete_view *view = NULL;
    bool dropped = true;
    site_ok(site, viewer_open_history(site->viewer, lodger.name, &view, &dropped, &site->error));
    assert_true(view == NULL && !dropped);
    commit_clique(&lodger, 0, 4);
    commit_drop(&lodger);
    site_ok(site, viewer_open_history(site->viewer, lodger.name, &view, &dropped, &site->error));
    assert_true(dropped);
    site_ok(site, accrete_view_each_change(view, 0, UINT64_MAX, subscriber_receive, reader, &site->error));
    assert_same_output(reader, lodger.rig->subscriber);
    accrete_view_close(view);
    site_fold(site);
    site_ok(site, viewer_open_history(site->viewer, lodger.name, &view, &dropped, &site->error));
    assert_true(dropped && accrete_view_state(view).store.dropped == reader->seq);
    accrete_view_close(view);
    subscriber_destroy(reader);
    evict(&lodger);
}

static void a_graph_is_released_with_its_shard(void **state)
{
    (void)state;
    struct lodger lodger = lodge(true);
    commit_clique(&lodger, 0, 4);
    const uint64_t seq = lodger.rig->subscriber->seq;
    assert_int_equal(state_of(&lodger).released_seq, 0);
    site_release(lodger.site);
    site_write(lodger.site, &lodger.rig->plan.settings, NULL, 0, text_of(""));
    assert_int_equal(state_of(&lodger).released_seq, seq);
    commit_clique(&lodger, 4, 4);
    assert_int_equal(state_of(&lodger).released_seq, seq);
    site_fold(lodger.site);
    assert_true(lodger.rig->subscriber->seq > seq);
    assert_int_equal(state_of(&lodger).released_seq, lodger.rig->subscriber->seq);
    evict(&lodger);
}

static void small_commits_are_merged_too(void **state)
{
    (void)state;
    struct lodger lodger = lodge(true);
    struct site *site = lodger.site;
    for (int node = 0; node < 600; node++) commit_clique(&lodger, node, 3);
    site_close(site);
    bool found = false;
    site_ok(site, accrete_store_open(site->directory, ACCRETE_READ, &site->store, &site->error));
    site_ok(site, store_choose_graph(site->store, lodger.name, &found, &site->error));
    assert_true(found);
    assert_in_range(store_insides(site->store).most_runs, 1, 24);
    evict(&lodger);
}

static void the_map_grows_in_mid_write(void **state)
{
    (void)state;
    enum { GRAPHS = 2000 };
    struct lodger lodger = lodge(true);
    struct site *follower = site_create(true, UINT64_MAX);
    struct graph_commit *graphs = allocate(GRAPHS, sizeof *graphs);
    char *names = allocate(GRAPHS, 8);
    rig_feed_clique(lodger.rig, 0, 3);
    assert_ok(rig_take(lodger.rig), &lodger.rig->error);
    for (size_t i = 0; i < GRAPHS; i++) {
        (void)snprintf(names + 8 * i, 8, "%zu", i);
        graphs[i] = (struct graph_commit){text_of(names + 8 * i), lodger.rig->commit, false};
    }
    struct buffer entry = {0};
    store_skimp_on_room(lodger.site->store);
    store_skimp_on_room(follower->store);
    site_write(lodger.site, &lodger.rig->plan.settings, graphs, GRAPHS, text_of(""));
    site_give_entry(lodger.site, &entry);
    site_ok(follower, replica_apply(follower->store, buffer_text(&entry), &follower->error));
    struct site *const sites[2] = {lodger.site, follower};
    for (size_t at = 0; at < 2; at++) {
        assert_true(store_insides(sites[at]->store).map_moves > 1);
        assert_int_equal(site_commit(sites[at]), 1);
        assert_int_equal(shard_events(sites[at]->store), 3 * GRAPHS);
        for (size_t i = 0; i < GRAPHS; i++) {
            struct accrete *engine = site_load(sites[at], graphs[i].name, &lodger.rig->plan.settings);
            site_ok(sites[at], check_folded_output(engine, lodger.rig->subscriber, &sites[at]->error));
            accrete_destroy(engine);
        }
    }
    buffer_free(&entry);
    free(names);
    free(graphs);
    site_destroy(follower);
    evict(&lodger);
}

static void assert_refused(struct site *site, enum accrete_status status, const char *words, uint64_t commit)
{
    assert_int_equal(status, ACCRETE_FAILED);
    assert_mentions(&site->error, words);
    assert_int_equal(site_commit(site), commit);
}

static void a_shard_refuses_misuse(void **state)
{
    (void)state;
    struct lodger lodger = lodge(true);
    struct site *site = lodger.site;
    const struct accrete_settings *settings = &lodger.rig->plan.settings;
    const struct accrete_text none = text_of("");
    const struct graph_commit twice[] = {{lodger.name, lodger.rig->commit, false},
                                         {lodger.name, lodger.rig->commit, false}};
    commit_clique(&lodger, 0, 3);
    assert_refused(site, shard_write(site->store, settings, twice, 1, none, none, &site->error), "released",
                   1);
    site_release(site);
    assert_refused(site, shard_write(site->store, settings, twice, 2, none, none, &site->error), "twice", 1);
    site_close(site);
    assert_int_equal(accrete_store_open(site->directory, ACCRETE_WRITE, &site->store, &site->error),
                     ACCRETE_FAILED);
    assert_mentions(&site->error, "it is a shard");
    evict(&lodger);
}

static void a_rewind_leaves_earlier_commits_unreleased(void **state)
{
    (void)state;
    struct lodger lodger = lodge(false);
    struct site *site = lodger.site;
    for (int i = 0; i < 3; i++) {
        rig_feed_clique(lodger.rig, 4 * i, 4);
        write_taken(&lodger, false);
    }
    for (uint64_t commit = 3; commit-- > 0;) {
        site_ok(site, replica_rewind(site->store, &site->error));
        reload(&lodger);
        site_ok(site, accrete_store_verify(site->store, lodger.rig->engine, &site->error));
        assert_int_equal(accrete_store_state(site->store).released, 0);
        assert_int_equal(rig_stats(lodger.rig).nodes, 4 * commit);
    }
    evict(&lodger);
}

static void a_snapshot_is_measured_and_can_leave_the_history_out(void **state)
{
    (void)state;
    struct lodger lodger = lodge(false);
    struct site *site = lodger.site;
    for (int round = 0; round < 300; round++) {
        for (int node = 0; node < 6; node++) rig_feed(lodger.rig, remove_node(node));
        commit_clique(&lodger, 0, 6);
    }
    const uint64_t limits[] = {0, UINT64_MAX};
    size_t lengths[COUNT_OF(limits)];
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct buffer slices = {0};
        uint64_t bytes = 0;
        site_give_snapshot(site, limits[i], &slices);
        site_ok(site, replica_measure(site->store, limits[i], &bytes, &site->error));
        assert_in_range(bytes, slices.length / 2, slices.length * 2);
        lengths[i] = slices.length;
        buffer_free(&slices);
    }
    assert_true(5 * lengths[0] < lengths[1]);
    evict(&lodger);
}

static enum accrete_status take(struct site *site, struct accrete_text text, bool is_snapshot)
{
    return is_snapshot ? replica_restore(site->store, text, true, true, &site->error)
                       : replica_apply(site->store, text, &site->error);
}

static void check_refusals(bool is_shard, bool is_snapshot)
{
    struct lodger lodger = lodge(is_shard);
    struct site *follower = site_create(is_shard, UINT64_MAX);
    struct site *stranger = site_create(!is_shard, UINT64_MAX);
    struct buffer first = {0}, second = {0};
    commit_clique(&lodger, 0, 3);
    site_give_entry(lodger.site, &first);
    commit_clique(&lodger, 3, 3);
    if (is_snapshot)
        site_give_snapshot(lodger.site, 0, &second);
    else
        site_give_entry(lodger.site, &second);
    const struct accrete_text whole = buffer_text(&second);
    assert_refused(stranger, take(stranger, is_snapshot ? whole : buffer_text(&first), is_snapshot),
                   "does not fit", 0);
    /* Each needs something before it. */
    assert_refused(follower,
                   is_snapshot ? replica_restore(follower->store, whole, false, true, &follower->error)
                               : take(follower, whole, false),
                   "does not fit", 0);
    site_ok(follower, take(follower, buffer_text(&first), false));
    assert_refused(follower, take(follower, buffer_text(&first), false), "does not fit", 1);

    for (size_t at = 0; at < second.length; at++) {
        const char byte = second.bytes[at];
        second.bytes[at] = (char)(byte ^ 1 << at % 8);
        assert_refused(follower, take(follower, whole, is_snapshot), "damaged record", 1);
        second.bytes[at] = byte;
        if (at == 0) continue;
        assert_int_not_equal(take(follower, (struct accrete_text){whole.bytes, at}, is_snapshot), ACCRETE_OK);
    }
    site_ok(follower, take(follower, whole, is_snapshot));
    assert_int_equal(site_commit(follower), 2);
    buffer_free(&first);
    buffer_free(&second);
    site_destroy(follower);
    site_destroy(stranger);
    evict(&lodger);
}

static void damaged_and_misplaced_records_change_nothing(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits < 4; bits++) check_refusals(bits & 1, bits & 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_graph_goes_on_with_a_new_clock),
        cmocka_unit_test(a_released_drop_frees_the_graph),
        cmocka_unit_test(a_drop_can_be_read_until_it_is_released),
        cmocka_unit_test(a_graph_is_released_with_its_shard),
        cmocka_unit_test(small_commits_are_merged_too),
        cmocka_unit_test(the_map_grows_in_mid_write),
        cmocka_unit_test(a_shard_refuses_misuse),
        cmocka_unit_test(a_rewind_leaves_earlier_commits_unreleased),
        cmocka_unit_test(a_snapshot_is_measured_and_can_leave_the_history_out),
        cmocka_unit_test(damaged_and_misplaced_records_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
