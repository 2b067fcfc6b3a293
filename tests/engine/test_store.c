/* What a store gives back, and what it refuses. */
#include "harness/rig.h"

#include <fcntl.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NODES = 60, MARKED_NODE = 987654, PATH_BYTES = 4096 };

static struct rig *stored_rig(int nodes)
{
    struct plan plan = plan_for(nodes);
    plan.stored = plan.no_model = true;
    return rig_create(plan);
}

static void churn(struct rig *rig, uint64_t seed, size_t commits)
{
    enum { COMMIT_SIZE = 50 };
    const struct recipe recipe = {.shape = SHAPE_GROUPS, .nodes = NODES, .length = commits * COMMIT_SIZE};
    const struct stream stream = stream_make(recipe, &seed);
    for (size_t i = 0; i < commits; i++) rig_run(rig, stream.steps + i * COMMIT_SIZE, COMMIT_SIZE);
    free(stream.steps);
}

static void write_with(struct rig *rig, struct accrete_text position, const char *rejects)
{
    assert_ok(accrete_take(rig->engine, rig->commit, &rig->error), &rig->error);
    assert_ok(accrete_store_write(rig->store, rig->commit, position, text_of(rejects), &rig->error),
              &rig->error);
}

static enum accrete_status list_rejects(void *context, uint64_t commit, struct accrete_text rejects,
                                        struct accrete_error *error)
{
    (void)error;
    struct name name;
    const struct accrete_text number = node_name((int)commit, &name);
    buffer_append(context, number.bytes, number.length);
    buffer_append(context, rejects.bytes, rejects.length);
    return ACCRETE_OK;
}

static void assert_rejects(struct rig *rig, uint64_t after_commit, const char *expected)
{
    struct buffer list = {0};
    assert_ok(accrete_store_each_rejects(rig->store, after_commit, list_rejects, &list, &rig->error),
              &rig->error);
    buffer_append(&list, "", 1);
    assert_string_equal(list.bytes, expected);
    buffer_free(&list);
}

static void the_position_and_unreleased_rejects_come_back(void **state)
{
    (void)state;
    char bytes[10000];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (char)(i % 127);
    const struct accrete_text position = {bytes, sizeof bytes};
    struct rig *rig = stored_rig(NODES);
    assert_int_equal(accrete_store_state(rig->store).commit, 0);
    write_with(rig, text_of("early"), "a");
    write_with(rig, text_of("early"), "");
    write_with(rig, text_of("early"), "b");
    write_with(rig, position, "c");
    rig_reopen(rig);
    assert_int_equal(accrete_store_state(rig->store).commit, 4);
    assert_rejects(rig, 0, "1a3b4c");
    assert_rejects(rig, 3, "4c");

    accrete_store_release(rig->store, 2);
    write_with(rig, position, "");
    rig_reopen(rig);
    assert_int_equal(accrete_store_state(rig->store).released, 2);
    assert_rejects(rig, 0, "3b4c");
    rig_fold(rig);
    rig_reopen(rig);
    assert_rejects(rig, 0, "");
    assert_true(text_equal(accrete_store_state(rig->store).position, position));
    rig_destroy(rig);
}

static enum accrete_status expect_next_seq(void *context, const struct accrete_change *change,
                                           struct accrete_error *error)
{
    uint64_t *seq = context;
    REQUIRE(change->seq == ++*seq, "the stored changes have a gap");
    return ACCRETE_OK;
}

static void assert_changes_after(struct rig *rig, uint64_t after_seq, uint64_t first_after)
{
    uint64_t seq = first_after;
    assert_ok(accrete_store_each_change(rig->store, after_seq, expect_next_seq, &seq, &rig->error),
              &rig->error);
    assert_int_equal(seq, rig->subscriber->seq);
}

static void changes_can_be_read_from_any_seq(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(NODES);
    churn(rig, 1, 5);
    assert_int_equal(accrete_store_state(rig->store).seq, rig->subscriber->seq);
    for (uint64_t seq = 0; seq <= rig->subscriber->seq; seq++) assert_changes_after(rig, seq, seq);
    rig_destroy(rig);
}

static void only_released_history_is_dropped(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(NODES);
    accrete_store_keep_history(rig->store, 1);
    churn(rig, 1, 20);
    assert_changes_after(rig, 0, 0);
    const uint64_t published = rig->subscriber->seq;

    accrete_store_release(rig->store, accrete_store_state(rig->store).commit);
    churn(rig, 2, 20);
    rig_reopen(rig);
    const uint64_t dropped = accrete_store_state(rig->store).dropped;
    assert_in_range(dropped, 1, published);
    assert_changes_after(rig, 0, dropped);
    assert_ok(accrete_store_verify(rig->store, rig->engine, &rig->error), &rig->error);
    churn(rig, 3, 2);
    rig_destroy(rig);
}

static void a_backup_goes_on_as_the_original_does(void **state)
{
    (void)state;
    struct rig *original = stored_rig(NODES), *copy = stored_rig(NODES);
    churn(original, 1, 6);
    churn(copy, 1, 6); /* Brings its subscriber to the same place. */
    rig_fold(original);
    rig_close_store(original);
    rig_close_store(copy);
    assert_int_not_equal(accrete_store_backup(original->directory, copy->directory, &copy->error),
                         ACCRETE_OK);

    char *own = copy->directory, path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/backup", own);
    assert_ok(accrete_store_backup(original->directory, path, &copy->error), &copy->error);
    copy->directory = path;
    rig_reopen(copy);
    copy->directory = own;
    rig_reopen(original);
    churn(original, 2, 6);
    churn(copy, 2, 6);
    assert_same_output(copy->subscriber, original->subscriber);
    assert_ok(accrete_store_verify(copy->store, copy->engine, &copy->error), &copy->error);
    rig_destroy(original);
    rig_destroy(copy);
}

static void other_settings_are_refused_by_name(void **state)
{
    (void)state;
    static const char *const names[] = {"method", "alpha",   "scale",    "resolution",
                                        "window", "repeats", "directed", "unweighted"};
    struct rig *rig = stored_rig(NODES);
    churn(rig, 1, 1);
    struct accrete_settings other[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(other); i++) other[i] = rig->plan.settings;
    other[0].method = ACCRETE_PAPER;
    other[1].alpha /= 2;
    other[2].time_scale_us++;
    other[3].resolution = 2;
    other[4].window_us = SECOND;
    other[5].repeats = ACCRETE_SUM;
    other[6].directed = true;
    other[7].unweighted = true;
    rig_reopen(rig);
    for (size_t i = 0; i < COUNT_OF(other); i++) {
        struct accrete *engine = NULL;
        assert_int_equal(accrete_store_load(rig->store, &other[i], &engine, &rig->error),
                         ACCRETE_BAD_SETTING);
        assert_mentions(&rig->error, names[i]);
    }
    rig_destroy(rig);
}

/* Open, load and verify, as a user who checks a store would. */
static enum accrete_status inspect(const char *directory, enum accrete_access access,
                                   struct accrete_error *error)
{
    struct accrete_store *store = NULL;
    struct accrete *engine = NULL;
    enum accrete_status status = accrete_store_open(directory, access, &store, error);
    if (status == ACCRETE_OK) status = accrete_store_load(store, NULL, &engine, error);
    if (status == ACCRETE_OK) status = accrete_store_verify(store, engine, error);
    accrete_destroy(engine);
    accrete_store_close(store);
    return status;
}

static void a_second_writer_is_refused_but_a_reader_is_not(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(NODES);
    churn(rig, 1, 3);
    rig_close_store(rig); /* LMDB must not be open across a fork. */
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        char byte = 0;
        close(ready[1]);
        if (read(ready[0], &byte, 1) != 1) _exit(1);
        if (inspect(rig->directory, ACCRETE_WRITE, &rig->error) != ACCRETE_FAILED) _exit(2);
        _exit(inspect(rig->directory, ACCRETE_READ, &rig->error) == ACCRETE_OK ? 0 : 3);
    }
    rig_reopen(rig);
    int outcome = -1;
    assert_int_equal(write(ready[1], "", 1), 1);
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
    close(ready[0]);
    close(ready[1]);
    churn(rig, 2, 1);
    rig_destroy(rig);
}

/* Flip a bit in each copy of `marker` in turn, and count the flips that were reported. The others must lie
 * in pages that LMDB has freed, so they must leave the store as it was. */
static int count_reported_flips(struct rig *rig, const char *marker)
{
    char path[PATH_BYTES], bytes[1 << 16];
    snprintf(path, sizeof path, "%s/data.mdb", rig->directory);
    const int file = open(path, O_RDWR);
    assert_true(file >= 0);
    int reported = 0;
    for (off_t start = 0; (start = lseek(file, start, SEEK_DATA)) >= 0; start += (off_t)sizeof bytes) {
        const ssize_t length = pread(file, bytes, sizeof bytes, start);
        for (ssize_t i = 0; i + (ssize_t)strlen(marker) <= length; i++) {
            if (memcmp(bytes + i, marker, strlen(marker)) != 0) continue;
            assert_int_equal(pwrite(file, &(char){(char)(marker[0] ^ 1)}, 1, start + i), 1);
            const enum accrete_status status = inspect(rig->directory, ACCRETE_READ, &rig->error);
            if (status == ACCRETE_OK) {
                rig_reopen(rig);
                assert_ok(rig_check(rig), &rig->error);
                assert_true(text_equal(accrete_store_state(rig->store).position, text_of("bookmark")));
                rig_close_store(rig);
            } else {
                assert_int_equal(status, ACCRETE_CORRUPT);
                reported++;
            }
            assert_int_equal(pwrite(file, marker, 1, start + i), 1);
        }
    }
    close(file);
    return reported;
}

static void a_flipped_bit_is_reported(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(MARKED_NODE + 1);
    rig_step(rig, add_edge(0, MARKED_NODE));
    write_with(rig, text_of("bookmark"), "");
    for (int folded = 0; folded < 2; folded++) {
        rig_close_store(rig);
        assert_true(count_reported_flips(rig, "987654") >= 2); /* In its row, and in the history. */
        assert_true(count_reported_flips(rig, "bookmark") >= 1);
        rig_reopen(rig);
        rig_fold(rig);
    }
    rig_destroy(rig);
}

static void a_newer_format_is_refused(void **state)
{
    (void)state;
    struct rig *rig = stored_rig(NODES);
    churn(rig, 1, 1);
    rig_close_store(rig);
    MDB_env *env = NULL;
    MDB_txn *txn = NULL;
    MDB_dbi top = 0;
    assert_int_equal(mdb_env_create(&env), 0);
    assert_int_equal(mdb_env_open(env, rig->directory, 0, 0600), 0);
    assert_int_equal(mdb_txn_begin(env, NULL, 0, &txn), 0);
    assert_int_equal(mdb_dbi_open(txn, NULL, 0, &top), 0);
    assert_int_equal(mdb_put(txn, top, &(MDB_val){6, "format"}, &(MDB_val){3, "999"}, 0), 0);
    assert_int_equal(mdb_txn_commit(txn), 0);
    mdb_env_close(env);
    for (enum accrete_access access = ACCRETE_READ; access <= ACCRETE_WRITE; access++) {
        assert_int_equal(inspect(rig->directory, access, &rig->error), ACCRETE_FAILED);
        assert_mentions(&rig->error, "999");
    }
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_position_and_unreleased_rejects_come_back),
        cmocka_unit_test(changes_can_be_read_from_any_seq),
        cmocka_unit_test(only_released_history_is_dropped),
        cmocka_unit_test(a_backup_goes_on_as_the_original_does),
        cmocka_unit_test(other_settings_are_refused_by_name),
        cmocka_unit_test(a_second_writer_is_refused_but_a_reader_is_not),
        cmocka_unit_test(a_flipped_bit_is_reported),
        cmocka_unit_test(a_newer_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
