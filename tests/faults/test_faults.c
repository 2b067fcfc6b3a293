/* Fails each allocation and each write of a workload in turn. Every time, the library must say why, free
 * what it holds, leave a sound store and go on from there as if nothing had happened.
 *
 * Usage: test_faults [guarded|paper] [once|lasting] [replicated]
 */
#include "fault.h"
#include "workload.h"

#include "store/store.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#define ALLOCATIONS "malloc,calloc,realloc,posix_memalign,strdup,mmap,mremap"
#define WRITES "write,pwrite,writev"
#define FILE_CALLS WRITES ",fdatasync,fsync,ftruncate,fallocate,renameat,mkdir"

/* Long ids let a few events fill the runs, the history and the map. */
static const struct workload_shape SMALL = {.events = 240, .commits = 6, .nodes = 24, .id_bytes = 4000};
/* Enough nodes for the engine's arrays to be mapped, and then to grow. */
static const struct workload_shape LARGE = {.events = 16000, .commits = 2, .nodes = 20000, .id_bytes = 8};

static const struct workload_shape REPLICATED = {
    .events = 48, .commits = 4, .nodes = 8, .id_bytes = 600, .replicated = true};

static enum accrete_method method = ACCRETE_GUARDED;
static bool lasting;

static int open_files(void)
{
    int count = 0;
    for (int file = 0; file < 64; file++) count += fcntl(file, F_GETFD) >= 0;
    return count;
}

struct score {
    long calls, failures;
};

/* Returns false if the workload ends before the fault. */
static bool suffer(struct workload *workload, struct fault_plan plan, const char *cause, struct score *score)
{
    const long mapped = fault_mapped_bytes();
    const int files = open_files();
    struct accrete_error error = {""};
    workload_reset(workload);
    fault_arm(plan);
    const enum accrete_status status = workload_run(workload, &error);
    const bool reached = fault_disarm() >= plan.at;

    const char *problem = NULL;
    if (status != ACCRETE_OK && (!reached || status == ACCRETE_CORRUPT || !strstr(error.message, cause)))
        problem = "the wrong cause is given";
    else if (fault_mapped_bytes() != mapped || open_files() != files)
        problem = "a mapping or a file is left open";
    else if (workload_check(workload, &error) != ACCRETE_OK)
        problem = "the store is not sound";
    else if (workload_run(workload, &error) != ACCRETE_OK)
        problem = "the next run fails";
    if (problem != NULL)
        fail_msg("%s at call %ld%s: %s: %s", plan.action, plan.at, plan.lasting ? " and after" : "", problem,
                 error.message);
    score->calls += reached;
    score->failures += status != ACCRETE_OK;
    return reached;
}

static struct score sweep(struct workload_shape shape, struct fault_plan plan, const char *cause)
{
    struct workload workload;
    struct score score = {0};
    shape.method = method;
    workload_create(&workload, shape);
    plan.lasting = lasting;
    for (plan.at = 1; suffer(&workload, plan, cause, &score);) plan.at++;
    workload_destroy(&workload);
    print_message("%ld faults, of which %ld stopped the run\n", score.calls, score.failures);
    assert_true(score.failures > 0);
    return score;
}

static void the_workload_merges_trims_and_grows_the_map(void **state)
{
    (void)state;
    struct workload workload;
    struct workload_shape shape = SMALL;
    struct accrete_error error;
    struct accrete_store *store = NULL;
    shape.method = method;
    workload_create(&workload, shape);
    workload_reset(&workload);
    fault_arm((struct fault_plan){.calls = "ftruncate", .action = "EIO", .at = 1000});
    assert_int_equal(workload_run(&workload, &error), ACCRETE_OK);
    assert_true(fault_disarm() > 2);
    assert_int_equal(accrete_store_open(workload.store, ACCRETE_READ, &store, &error), ACCRETE_OK);
    assert_true(store->ledger.merged > 0);
    assert_true(store->ledger.dropped > 0);
    assert_true(store->last.head.totals[TOTAL_EXPIRED] > 0);
    accrete_store_close(store);
    workload_destroy(&workload);
}

static void each_allocation_fails(void **state)
{
    (void)state;
    sweep(SMALL, (struct fault_plan){.calls = ALLOCATIONS, .action = "ENOMEM", .one_thread = true},
          "out of memory");
}

static void each_large_mapping_fails(void **state)
{
    (void)state;
    sweep(LARGE, (struct fault_plan){.calls = "mremap", .action = "ENOMEM"}, "out of memory");
    sweep(LARGE, (struct fault_plan){.calls = "mmap", .action = "ENOMEM"}, "out of memory");
}

static void each_write_finds_the_disk_full(void **state)
{
    (void)state;
    const struct score score =
        sweep(SMALL, (struct fault_plan){.calls = FILE_CALLS, .action = "ENOSPC"}, "No space left");
    assert_int_equal(score.failures, score.calls);
}

static void each_write_meets_a_broken_disk(void **state)
{
    (void)state;
    const struct score score =
        sweep(SMALL, (struct fault_plan){.calls = FILE_CALLS, .action = "EIO"}, "Input/output error");
    assert_int_equal(score.failures, score.calls);
}

static void each_write_is_cut_short(void **state)
{
    (void)state;
    sweep(SMALL, (struct fault_plan){.calls = WRITES, .action = "short"}, "if the disk is full");
}

static void a_shard_and_its_follower_meet_each_fault(void **state)
{
    (void)state;
    sweep(REPLICATED, (struct fault_plan){.calls = ALLOCATIONS, .action = "ENOMEM", .one_thread = true},
          "out of memory");
    const struct score score =
        sweep(REPLICATED, (struct fault_plan){.calls = FILE_CALLS, .action = "ENOSPC"}, "No space left");
    assert_int_equal(score.failures, score.calls);
}

int main(int count, char **arguments)
{
    bool replicated = false;
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "replicated") == 0) replicated = true;
        if (strcmp(arguments[i], "paper") == 0) method = ACCRETE_PAPER;
        if (strcmp(arguments[i], "lasting") == 0) lasting = true;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_workload_merges_trims_and_grows_the_map),
        cmocka_unit_test(each_allocation_fails),
        cmocka_unit_test(each_large_mapping_fails),
        cmocka_unit_test(each_write_finds_the_disk_full),
        cmocka_unit_test(each_write_meets_a_broken_disk),
        cmocka_unit_test(each_write_is_cut_short),
    };
    const struct CMUnitTest replicas[] = {cmocka_unit_test(a_shard_and_its_follower_meet_each_fault)};
    return replicated ? cmocka_run_group_tests(replicas, NULL, NULL)
                      : cmocka_run_group_tests(tests, NULL, NULL);
}
