/* A shard's pipeline in a rota of one seat, which the test competes for. */
#include "pipeline/clock.h"
#include "pipeline/pipeline.h"
#include "shards/files.h"
#include "store/graphs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { BACKLOG = 12 * BATCH_ITEMS, PATIENCE_MS = 120 * 1000 };

static const int64_t NEVER_US = INT64_MAX / 2;

struct shard {
    char directory[32];
    struct rota rota;
    struct rota_place rival;
    struct pipeline pipeline;
    pthread_t thread;
    enum accrete_status status;
    struct accrete_error error;
    atomic_bool stop;

    /* The input is a path for each graph. */
    unsigned graphs;
    atomic_uint written;
    unsigned uncommitted; /* Records behind those, which count as unread but never come. */
    unsigned read;
    atomic_uint empty_fills, consumed, published;
};

#define AWAIT(condition)                                                                                     \
    for (int waited_ms = 0; !(condition); waited_ms++) {                                                     \
        if (waited_ms == PATIENCE_MS) fail_msg(#condition);                                                  \
        (void)usleep(1000);                                                                                  \
    }

static bool add_edge(struct batch *batch, unsigned graph, unsigned node)
{
    char name[16];
    char src[16];
    char dst[16];
    (void)snprintf(name, sizeof name, "%u", graph);
    (void)snprintf(src, sizeof src, "%u", node);
    (void)snprintf(dst, sizeof dst, "%u", node + 1);
    const struct input_item item = {.event = {.op = ACCRETE_ADD_EDGE,
                                              .src = text_of(src),
                                              .dst = text_of(dst),
                                              .time_us = ACCRETE_NO_TIME,
                                              .weight = ACCRETE_MILLION}};
    return batch_add(batch, &item, (struct batch_origin){0}, text_of("")) &&
           batch_name_graph(batch, text_of(name));
}

static enum accrete_status fill(void *context, struct batch *batch, bool *finished,
                                struct accrete_error *error)
{
    (void)error;
    struct shard *shard = context;
    const unsigned written = shard->written;
    for (; shard->read < written && !batch_is_full(batch); shard->read++)
        if (!add_edge(batch, shard->read % shard->graphs, shard->read / shard->graphs)) return ACCRETE_FAILED;
    batch->unread = written - shard->read + shard->uncommitted;
    *finished = false;
    if (batch->count > 0) return ACCRETE_OK;
    shard->empty_fills++;
    (void)usleep(1000);
    return ACCRETE_OK;
}

static void consumed(void *context, const struct batch *batch, size_t first, size_t end)
{
    (void)batch;
    ((struct shard *)context)->consumed += (unsigned)(end - first);
}

static void position(void *context, struct buffer *position)
{
    (void)context;
    buffer_append(position, "here", 4);
}

static uint64_t rejected(const void *context)
{
    (void)context;
    return 0;
}

static enum accrete_status publish(void *context, const struct pipeline_output *output,
                                   struct accrete_error *error)
{
    (void)output, (void)error;
    struct shard *shard = context;
    shard->published = (unsigned)shard_events(shard->pipeline.store);
    return ACCRETE_OK;
}

static enum accrete_status claim(void *context, struct graph_claim *claims, size_t count,
                                 struct accrete_error *error)
{
    (void)context, (void)error;
    for (size_t i = 0; i < count; i++) claims[i].home = 0;
    return ACCRETE_OK;
}

static int set_up(void **state)
{
    struct shard *shard = malloc(sizeof *shard);
    *shard =
        (struct shard){.directory = "/tmp/accrete-turns-XXXXXX",
                       .rota = {1, 0, NEVER_US, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL},
                       .pipeline = {.rota = &shard->rota,
                                    .source = {shard, fill, NULL, consumed, position, rejected},
                                    .sink = {.context = shard, .publish = publish},
                                    .commit_interval_ms = 10,
                                    .stop = &shard->stop},
                       .graphs = 1};
    *state = shard;
    assert_non_null(mkdtemp(shard->directory));
    assert_int_equal(shard_open(shard->directory, &shard->pipeline.store, &shard->error), ACCRETE_OK);
    const struct graphs_setup setup = {shard->pipeline.store, accrete_default_settings(), 0, claim, NULL};
    assert_int_equal(graphs_create(&setup, &shard->pipeline.graphs, &shard->error), ACCRETE_OK);
    rota_await(&shard->rota, &shard->rival, 0);
    return 0;
}

static int tear_down(void **state)
{
    struct shard *shard = *state;
    graphs_destroy(shard->pipeline.graphs);
    accrete_store_close(shard->pipeline.store);
    assert_int_equal(files_remove(shard->directory, &shard->error), ACCRETE_OK);
    free(shard);
    return 0;
}

static void *run(void *context)
{
    struct shard *shard = context;
    shard->status = pipeline_run(&shard->pipeline, &shard->error);
    return NULL;
}

static void start(struct shard *shard, unsigned written)
{
    shard->written = written;
    assert_int_equal(pthread_create(&shard->thread, NULL, run, shard), 0);
}

static void stop(struct shard *shard)
{
    shard->stop = true;
    assert_int_equal(pthread_join(shard->thread, NULL), 0);
    if (shard->status != ACCRETE_OK) fail_msg("%s", shard->error.message);
}

static bool waits_behind_rival(struct shard *shard)
{
    (void)pthread_mutex_lock(&shard->rota.lock);
    const bool waits = shard->rival.next != NULL;
    (void)pthread_mutex_unlock(&shard->rota.lock);
    return waits;
}

/* The rival goes to the back in one step, so that the shard never finds the line empty. As a turn has no
 * length here, it is then one batch. */
static void grant_turn(struct shard *shard)
{
    AWAIT(waits_behind_rival(shard));
    (void)pthread_mutex_lock(&shard->rota.lock);
    shard->rota.line = shard->rival.next;
    shard->rota.line->next = &shard->rival;
    shard->rival = (struct rota_place){.waits = true};
    (void)pthread_mutex_unlock(&shard->rota.lock);
    (void)pthread_cond_broadcast(&shard->rota.freed);
    rota_await(&shard->rota, &shard->rival, monotonic_us() + INT64_C(1000) * PATIENCE_MS);
    assert_true(shard->rival.has_turn);
}

static void a_backlog_is_applied_in_turns_and_published_within_them(void **state)
{
    struct shard *shard = *state;
    start(shard, BACKLOG);
    for (unsigned turns = 1; turns <= 3; turns++) {
        grant_turn(shard);
        assert_int_equal(shard->published, turns * BATCH_ITEMS);
    }
    (void)rota_leave(&shard->rota, &shard->rival);
    AWAIT(shard->published == BACKLOG);
    stop(shard);
    assert_null(shard->rota.line);
}

static void a_stop_applies_nothing_that_waits_for_a_turn(void **state)
{
    struct shard *shard = *state;
    start(shard, BACKLOG);
    AWAIT(waits_behind_rival(shard));
    stop(shard);
    assert_int_equal(shard->consumed, 0);
    assert_false(waits_behind_rival(shard));
}

static void records_that_cannot_be_read_yet_are_no_backlog(void **state)
{
    struct shard *shard = *state;
    shard->uncommitted = BACKLOG;
    start(shard, 1);
    AWAIT(shard->published == 1);
    stop(shard);
}

static void a_burst_after_keeping_up_needs_no_turn(void **state)
{
    struct shard *shard = *state;
    shard->rota.turn_us = NEVER_US;
    start(shard, 0);
    AWAIT(shard->empty_fills > 0);
    shard->written = BACKLOG;
    AWAIT(shard->published == BACKLOG);
    stop(shard);
}

static void a_burst_that_outlasts_a_turn_needs_one(void **state)
{
    struct shard *shard = *state;
    start(shard, 0);
    AWAIT(shard->empty_fills > 0);
    shard->written = BACKLOG;
    AWAIT(waits_behind_rival(shard));
    stop(shard);
}

static uint64_t edges_loaded_after(struct shard *shard, unsigned turns)
{
    start(shard, BACKLOG);
    for (unsigned turn = 0; turn < turns; turn++) grant_turn(shard);
    stop(shard);
    return graphs_stats(shard->pipeline.graphs).edges;
}

static void small_graphs_are_unloaded_after_a_turn(void **state)
{
    struct shard *shard = *state;
    shard->graphs = BATCH_ITEMS / 8;
    assert_int_equal(edges_loaded_after(shard, 5), 0);
}

static void a_graph_stays_loaded_if_its_turn_was_too_short_to_pay_for_loading_it(void **state)
{
    assert_int_equal(edges_loaded_after(*state, 5), 5 * BATCH_ITEMS);
}

static void a_large_graph_is_unloaded_if_its_turn_paid_for_it(void **state)
{
    assert_int_equal(edges_loaded_after(*state, 4), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_backlog_is_applied_in_turns_and_published_within_them),
        TEST(a_stop_applies_nothing_that_waits_for_a_turn),
        TEST(records_that_cannot_be_read_yet_are_no_backlog),
        TEST(a_burst_after_keeping_up_needs_no_turn),
        TEST(a_burst_that_outlasts_a_turn_needs_one),
        TEST(small_graphs_are_unloaded_after_a_turn),
        TEST(a_graph_stays_loaded_if_its_turn_was_too_short_to_pay_for_loading_it),
        TEST(a_large_graph_is_unloaded_if_its_turn_paid_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
