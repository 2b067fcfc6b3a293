/* Who gets a turn, and when one is over. A deadline of 0 asks without waiting. */
#include "pipeline/clock.h"
#include "pipeline/rota.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const int64_t NEVER_US = INT64_MAX / 2;

static struct rota rota_of(size_t seats, int64_t turn_us, int64_t stuck_us)
{
    return (struct rota){seats, turn_us, stuck_us, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL};
}

static bool gets_turn(struct rota *rota, struct rota_place *place)
{
    rota_await(rota, place, 0);
    assert_true(place->has_turn != place->waits);
    return place->has_turn;
}

static void turns_come_in_order_of_arrival(void **state)
{
    (void)state;
    struct rota rota = rota_of(2, NEVER_US, NEVER_US);
    struct rota_place places[5] = {0};
    for (size_t i = 0; i < 5; i++) assert_int_equal(gets_turn(&rota, &places[i]), i < 2);
    assert_true(rota_leave(&rota, &places[1]));
    assert_false(gets_turn(&rota, &places[1]));
    assert_false(gets_turn(&rota, &places[3]));
    assert_true(rota_leave(&rota, &places[2])); /* Before its turn. */
    assert_false(gets_turn(&rota, &places[4]));
    assert_true(gets_turn(&rota, &places[3]));
    assert_true(rota_leave(&rota, &places[4]));
    assert_false(rota_leave(&rota, &places[1]));
}

static void a_turn_is_over_only_once_it_is_up_and_another_waits(void **state)
{
    (void)state;
    struct rota rota = rota_of(1, 0, NEVER_US);
    struct rota_place first = {0};
    struct rota_place second = {0};
    assert_true(gets_turn(&rota, &first));
    assert_false(rota_is_over(&rota, &first));
    assert_false(gets_turn(&rota, &second));
    assert_true(rota_is_over(&rota, &first));
    rota.turn_us = NEVER_US;
    assert_false(rota_is_over(&rota, &first));
}

static void one_that_is_stuck_keeps_nobody_waiting(void **state)
{
    (void)state;
    struct rota rota = rota_of(1, NEVER_US, 1000 * ACCRETE_MILLION);
    struct rota_place places[3] = {0};
    for (size_t i = 0; i < 3; i++) assert_int_equal(gets_turn(&rota, &places[i]), i == 0);
    places[0].since_us -= rota.stuck_us;
    assert_false(gets_turn(&rota, &places[2]));
    assert_true(gets_turn(&rota, &places[1]));
    assert_false(gets_turn(&rota, &places[2]));
}

enum { THREADS = 4, ROUNDS = 200 };

struct crowd {
    struct rota rota;
    volatile int count; /* Only turns guard it. */
};

static void *count_by_turns(void *argument)
{
    struct crowd *crowd = argument;
    struct rota_place place = {0};
    for (int round = 0; round < ROUNDS; round++) {
        rota_await(&crowd->rota, &place, NEVER_US);
        const int before = crowd->count;
        (void)sched_yield();
        crowd->count = before + 1;
        (void)rota_leave(&crowd->rota, &place);
    }
    return NULL;
}

static void leaving_wakes_the_next(void **state)
{
    (void)state;
    struct crowd crowd = {.rota = rota_of(1, NEVER_US, NEVER_US)};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_by_turns, &crowd), 0);
    for (size_t i = 0; i < THREADS; i++) assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(crowd.count, THREADS * ROUNDS);
    assert_null(crowd.rota.line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_come_in_order_of_arrival),
        cmocka_unit_test(a_turn_is_over_only_once_it_is_up_and_another_waits),
        cmocka_unit_test(one_that_is_stuck_keeps_nobody_waiting),
        cmocka_unit_test(leaving_wakes_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
