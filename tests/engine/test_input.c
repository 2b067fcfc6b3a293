/* Which ids, weights, times and settings the engine accepts, and what it says of the rest. */
#include "harness/rig.h"

#include <math.h>

static struct accrete_event edge_between(struct accrete_text src, struct accrete_text dst)
{
    return (struct accrete_event){ACCRETE_ADD_EDGE, src, dst, ACCRETE_NO_TIME, UNIT};
}

static struct accrete_event edge_at(int64_t time_us, int64_t weight)
{
    return (struct accrete_event){ACCRETE_ADD_EDGE, text_of("0"), text_of("1"), time_us, weight};
}

static void assert_refused(struct rig *rig, struct accrete_event event, enum accrete_status status,
                           const char *words)
{
    const struct accrete_stats before = rig_stats(rig);
    size_t applied = 1;
    assert_int_equal(accrete_apply(rig->engine, &event, 1, &applied, &rig->error), status);
    assert_int_equal(applied, 0);
    assert_mentions(&rig->error, words);
    const struct accrete_stats after = rig_stats(rig);
    assert_memory_equal(&after, &before, sizeof before);
}

static void assert_malformed(struct accrete_event event, const char *words)
{
    struct rig *rig = rig_create(plan_for(2));
    assert_int_equal(accrete_event_check(&event, &rig->error), ACCRETE_BAD_INPUT);
    assert_mentions(&rig->error, words);
    assert_refused(rig, event, ACCRETE_BAD_INPUT, words);
    rig_destroy(rig);
}

struct roster {
    const struct accrete_text *ids;
    size_t count;
    unsigned arrived; /* A bit for each id. */
};

static enum accrete_status note_arrivals(void *context, const struct accrete_change *change,
                                         struct accrete_error *error)
{
    struct roster *roster = context;
    for (size_t i = 0; i < change->node_count; i++) {
        size_t known = 0;
        while (known < roster->count && !text_equal(roster->ids[known], change->nodes[i])) known++;
        REQUIRE(known < roster->count, "%s was never sent", quote(change->nodes[i]).text);
        roster->arrived |= 1U << known;
    }
    return ACCRETE_OK;
}

static void ids_come_back_intact(void **state)
{
    (void)state;
    char url[ACCRETE_ID_MAX] = "https://example.org/";
    memset(url + strlen(url), 'a', sizeof url - strlen(url));
    const struct accrete_text ids[] = {
        text_of("7"),
        text_of("007"),
        text_of("9007199254740992"),
        text_of("9007199254740993"),
        text_of("18446744073709551615"),
        text_of("Ελένη"),
        text_of("東京🙂"),
        text_of(" a,\"b\"\n"),
        {url, 600},
        {url, 601},
        {url, ACCRETE_ID_MAX},
    };
    struct plan plan = plan_for(0);
    plan.stored = true;
    struct rig *rig = rig_create(plan);
    struct accrete_error *error = &rig->error;
    for (size_t i = 1; i < COUNT_OF(ids); i++) {
        const struct accrete_event event = edge_between(ids[i - 1], ids[i]);
        size_t applied = 0;
        assert_ok(accrete_apply(rig->engine, &event, 1, &applied, error), error);
    }
    assert_ok(accrete_take(rig->engine, rig->commit, error), error);
    assert_ok(accrete_store_write(rig->store, rig->commit, text_of(""), text_of(""), error), error);
    for (int folded = 0; folded < 2; folded++) {
        rig_reopen(rig);
        struct roster roster = {.ids = ids, .count = COUNT_OF(ids)};
        assert_ok(accrete_store_each_change(rig->store, 0, note_arrivals, &roster, error), error);
        assert_int_equal(roster.arrived, (1U << COUNT_OF(ids)) - 1);
        assert_int_equal(rig_stats(rig).nodes, COUNT_OF(ids));
        for (size_t i = 0; i < COUNT_OF(ids); i++) {
            struct accrete_node node;
            assert_true(accrete_find_node(rig->engine, ids[i], &node) && text_equal(node.id, ids[i]));
        }
        rig_fold(rig);
    }
    rig_destroy(rig);
}

static void ids_that_are_not_text_are_refused(void **state)
{
    (void)state;
    char long_id[ACCRETE_ID_MAX + 1];
    memset(long_id, 'a', sizeof long_id);
    const struct {
        struct accrete_text id;
        const char *words;
    } cases[] = {
        {{"a\0b", 3}, "NUL"},
        {text_of("caf\xe9"), "UTF-8"},
        {text_of("\xc0\xaf"), "UTF-8"},         /* Overlong. */
        {text_of("\xed\xa0\x80"), "UTF-8"},     /* A surrogate. */
        {text_of("\xf4\x90\x80\x80"), "UTF-8"}, /* Past the last code point. */
        {text_of("a long start \xe6\x9d"), "UTF-8"},
        {{NULL, 0}, "empty"},
        {{long_id, sizeof long_id}, "bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct accrete_event event = edge_between(text_of("good"), cases[i].id);
        assert_malformed(event, cases[i].words);
        event = edge_between(cases[i].id, text_of("good"));
        for (event.op = ACCRETE_ADD_EDGE; event.op < ACCRETE_TICK; event.op++)
            assert_malformed(event, cases[i].words);
    }
}

/* A weight is an integer here. NaN, infinity and 1e308 are text, which the decoders refuse. */
static void weights_out_of_range_are_refused_with_the_reason(void **state)
{
    (void)state;
    static const int64_t weights[] = {0, -UNIT, ACCRETE_WEIGHT_MAX + 1, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(weights); i++) assert_malformed(edge_at(SECOND, weights[i]), "weight");
}

static void a_sum_past_the_limit_is_refused_until_some_of_it_expires(void **state)
{
    (void)state;
    struct plan plan = plan_for(2);
    plan.settings.repeats = ACCRETE_SUM;
    plan.settings.window_us = 10 * SECOND;
    struct rig *rig = rig_create(plan);
    for (int i = 0; i < 4; i++) rig_step(rig, at(i * SECOND, weighing(ACCRETE_WEIGHT_MAX, add_edge(0, 1))));
    assert_refused(rig, edge_at(9 * SECOND, 1), ACCRETE_BAD_INPUT, "weight");
    rig_step(rig, at(10 * SECOND, weighing(ACCRETE_WEIGHT_MAX, add_edge(0, 1))));
    assert_int_equal(rig_stats(rig).events, 5);
    rig_destroy(rig);
}

static void bad_times_are_refused_and_leave_the_clock_alone(void **state)
{
    (void)state;
    assert_malformed(edge_at(ACCRETE_TIME_LIMIT_US, UNIT), "time");
    assert_malformed(edge_at(-ACCRETE_TIME_LIMIT_US, UNIT), "time");
    assert_malformed((struct accrete_event){.op = ACCRETE_TICK, .time_us = ACCRETE_NO_TIME}, "time");

    struct plan plan = plan_for(2);
    plan.settings.window_us = 10 * SECOND;
    struct rig *rig = rig_create(plan);
    assert_refused(rig, edge_at(ACCRETE_NO_TIME, UNIT), ACCRETE_NO_CLOCK, "window");
    rig_step(rig, tick(20 * SECOND));
    assert_refused(rig, edge_at(10 * SECOND, UNIT), ACCRETE_TOO_LATE, "window");
    rig_step(rig, at(10 * SECOND + 1, add_edge(0, 1)));
    assert_int_equal(rig_stats(rig).edges, 1);
    rig_step(rig, tick(ACCRETE_TIME_LIMIT_US - 1));
    assert_int_equal(rig_stats(rig).expired, 1);
    rig_destroy(rig);
}

static void settings_out_of_range_are_refused(void **state)
{
    (void)state;
    struct accrete_settings bad[8];
    for (size_t i = 0; i < COUNT_OF(bad); i++) bad[i] = accrete_default_settings();
    bad[0].alpha = -0.1;
    bad[1].alpha = 1.1;
    bad[2].alpha = NAN;
    bad[3].time_scale_us = 0;
    bad[4].resolution = -1;
    bad[5].resolution = NAN;
    bad[6].resolution = INFINITY;
    bad[7].window_us = -1;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct accrete *engine = NULL;
        struct accrete_error error;
        assert_int_equal(accrete_create(&bad[i], &engine, &error), ACCRETE_BAD_SETTING);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_come_back_intact),
        cmocka_unit_test(ids_that_are_not_text_are_refused),
        cmocka_unit_test(weights_out_of_range_are_refused_with_the_reason),
        cmocka_unit_test(a_sum_past_the_limit_is_refused_until_some_of_it_expires),
        cmocka_unit_test(bad_times_are_refused_and_leave_the_clock_alone),
        cmocka_unit_test(settings_out_of_range_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
