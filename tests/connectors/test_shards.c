/* What the readers of a folder see while its writer takes, restores and gives away shards. */
#include "shards/files.h"
#include "shards/source.h"
#include "store/replica.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { READERS = 3, ROUNDS = 50 };

struct bench {
    char directory[32];
    struct shard_folder *folder;
    struct accrete_store *stores[2]; /* Of shard 0, with the graph "north", and shard 1, with "south". */
    atomic_bool done;
    atomic_int faults;
};

static struct accrete_error error;

static void must(enum accrete_status status)
{
    if (status != ACCRETE_OK) fail_msg("%s", error.message);
}

static void write_graph(struct accrete_store *store, const char *name)
{
    const struct accrete_settings settings = accrete_default_settings();
    struct accrete *engine = NULL;
    struct accrete_commit *commit = accrete_commit_create();
    const struct accrete_event edge = {.op = ACCRETE_ADD_EDGE,
                                       .src = text_of("a"),
                                       .dst = text_of("b"),
                                       .weight = ACCRETE_MILLION,
                                       .time_us = ACCRETE_NO_TIME};
    size_t applied = 0;
    bool known = false;
    struct accrete_viewer *viewer = NULL;
    must(accrete_store_viewer(store, &viewer, &error));
    must(viewer_load_graph(viewer, text_of(name), &settings, &engine, &known, &error));
    accrete_viewer_close(viewer);
    must(accrete_apply(engine, &edge, 1, &applied, &error));
    must(accrete_take(engine, commit, &error));
    must(shard_write(store, &settings, &(struct graph_commit){.name = text_of(name), .commit = commit}, 1,
                     text_of("a position"), text_of(""), &error));
    accrete_store_release(store, 1);
    bool more = false;
    must(accrete_store_tidy(store, &more, &error));
    accrete_commit_destroy(commit);
    accrete_destroy(engine);
}

static int set_up(void **state)
{
    struct bench *bench = malloc(sizeof *bench);
    *bench = (struct bench){.directory = "/tmp/accrete-shards-XXXXXX"};
    *state = bench;
    assert_non_null(mkdtemp(bench->directory));
    must(shard_folder_open(bench->directory, ACCRETE_WRITE, &bench->folder, &error));
    for (int32_t shard = 0; shard < 2; shard++) {
        must(shard_folder_take(bench->folder, shard, &bench->stores[shard], &error));
        write_graph(bench->stores[shard], shard == 0 ? "north" : "south");
    }
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    for (int32_t shard = 0; shard < 2; shard++) shard_folder_put_back(bench->folder, shard);
    shard_folder_close(bench->folder);
    must(files_remove(bench->directory, &error));
    free(bench);
    return 0;
}

static enum graph_miss look_for(struct bench *bench, const char *name)
{
    struct graph_source source = {.folder = bench->folder, .name = name};
    struct accrete_view *view = NULL;
    struct accrete_error cause;
    const enum accrete_status status = source_open_view(&source, &view, &cause);
    if (status == ACCRETE_OK ? accrete_view_state(view).stats.edges != 1 : source.miss == GRAPH_FOUND)
        bench->faults++;
    source_close_view(&source, view);
    return source.miss;
}

static void a_shard_that_is_being_restored_hides_only_its_own_graphs(void **state)
{
    struct bench *bench = *state;
    struct replica_snapshot *snapshot = NULL;
    struct buffer slices = {0};
    must(replica_snapshot_open(bench->stores[0], 0, &snapshot, &error));
    bool last = false;
    must(replica_snapshot_next(snapshot, 1, &slices, &last, &error));
    const size_t first_bytes = slices.length;
    assert_false(last);
    while (!last) must(replica_snapshot_next(snapshot, 1, &slices, &last, &error));
    replica_snapshot_close(snapshot);

    must(replica_restore(bench->stores[0], (struct accrete_text){slices.bytes, first_bytes}, true, false,
                         &error));
    assert_int_equal(look_for(bench, "north"), GRAPH_UNAVAILABLE);
    assert_int_equal(look_for(bench, "west"), GRAPH_UNAVAILABLE);
    assert_int_equal(look_for(bench, "south"), GRAPH_FOUND);

    for (int32_t shard = 0; shard < 2; shard++) shard_folder_put_back(bench->folder, shard);
    const struct shard_path copy = files_path(bench->directory, "copy");
    assert_int_equal(shard_folder_backup(bench->directory, copy.text, &error), ACCRETE_FAILED);
    assert_non_null(strstr(error.message, "being restored"));
    assert_int_equal(rmdir(copy.text), 0); /* It is empty. */

    must(shard_folder_take(bench->folder, 0, &bench->stores[0], &error));
    must(replica_restore(bench->stores[0], buffer_text(&slices), true, true, &error));
    assert_int_equal(look_for(bench, "north"), GRAPH_FOUND);
    assert_int_equal(look_for(bench, "west"), GRAPH_ABSENT);
    assert_int_equal(bench->faults, 0);
    buffer_free(&slices);
}

static void *read_on(void *context)
{
    struct bench *bench = context;
    while (!bench->done)
        if (look_for(bench, "north") == GRAPH_UNAVAILABLE || look_for(bench, "south") != GRAPH_FOUND)
            bench->faults++;
    return NULL;
}

static void a_shard_leaves_and_comes_back_under_its_readers(void **state)
{
    struct bench *bench = *state;
    pthread_t readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        assert_int_equal(pthread_create(&readers[i], NULL, read_on, bench), 0);
    for (int round = 0; round < ROUNDS; round++) {
        shard_folder_put_back(bench->folder, 0);
        assert_int_equal(look_for(bench, "north"), GRAPH_FOUND);
        must(shard_folder_set_aside(bench->folder, 0, &error));
        assert_int_equal(look_for(bench, "north"), GRAPH_ABSENT);
        assert_true(shard_folder_aside_s(bench->folder, 0) >= 0);

        const bool removed = round % 5 == 0;
        if (removed) must(shard_folder_remove(bench->folder, 0, &error));
        must(shard_folder_take(bench->folder, 0, &bench->stores[0], &error));
        assert_true(shard_folder_aside_s(bench->folder, 0) == -1);
        assert_int_equal(look_for(bench, "north"), removed ? GRAPH_ABSENT : GRAPH_FOUND);
        if (removed) write_graph(bench->stores[0], "north");
    }
    bench->done = true;
    for (size_t i = 0; i < READERS; i++) (void)pthread_join(readers[i], NULL);
    assert_int_equal(bench->faults, 0);
}

static void a_folder_has_one_writer_and_a_shard_is_taken_once(void **state)
{
    struct bench *bench = *state;
    struct shard_folder *second = NULL;
    assert_int_equal(shard_folder_open(bench->directory, ACCRETE_WRITE, &second, &error), ACCRETE_FAILED);
    assert_non_null(strstr(error.message, "in use"));
    struct accrete_store *again = NULL;
    assert_int_equal(shard_folder_take(bench->folder, 1, &again, &error), ACCRETE_FAILED);
    assert_int_equal(shard_folder_set_aside(bench->folder, 1, &error), ACCRETE_FAILED);
    assert_int_equal(look_for(bench, "south"), GRAPH_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_shard_that_is_being_restored_hides_only_its_own_graphs, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_shard_leaves_and_comes_back_under_its_readers, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_folder_has_one_writer_and_a_shard_is_taken_once, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
