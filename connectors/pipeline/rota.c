#include "pipeline/rota.h"

#include "pipeline/clock.h"

#include <sched.h>

/* A shard can be stuck in its turn for as long as a broker is down, which need not concern the others. */
enum { TURN_US = 1000 * 1000, STUCK_US = 5 * TURN_US };

static struct rota of_process = {.turn_us = TURN_US,
                                 .stuck_us = STUCK_US,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .freed = PTHREAD_COND_INITIALIZER};

static void count_seats(void)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    of_process.seats = (size_t)count;
}

struct rota *rota_of_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, count_seats);
    return &of_process;
}

static struct rota_place **link_to(struct rota *rota, const struct rota_place *place)
{
    struct rota_place **link = &rota->line;
    while (*link != place) link = &(*link)->next;
    return link;
}

static bool has_seat(const struct rota *rota, const struct rota_place *place, int64_t now_us)
{
    size_t ahead = 0;
    for (const struct rota_place *other = rota->line; other != place; other = other->next)
        ahead += other->waits || now_us - other->since_us < rota->stuck_us;
    return ahead < rota->seats;
}

void rota_await(struct rota *rota, struct rota_place *place, int64_t deadline_us)
{
    const struct timespec deadline = timespec_of_us(deadline_us);
    (void)pthread_mutex_lock(&rota->lock);
    if (!place->waits) *link_to(rota, NULL) = place;
    place->waits = true;
    for (;;) {
        place->since_us = monotonic_us();
        place->has_turn = has_seat(rota, place, place->since_us);
        if (place->has_turn || place->since_us >= deadline_us) break;
        (void)pthread_cond_clockwait(&rota->freed, &rota->lock, CLOCK_MONOTONIC, &deadline);
    }
    place->waits = !place->has_turn;
    (void)pthread_mutex_unlock(&rota->lock);
}

static bool has_waiter(const struct rota *rota)
{
    const struct rota_place *place = rota->line;
    while (place != NULL && !place->waits) place = place->next;
    return place != NULL;
}

bool rota_is_over(struct rota *rota, struct rota_place *place)
{
    const int64_t now_us = monotonic_us();
    if (now_us - place->since_us < rota->turn_us) return false;
    (void)pthread_mutex_lock(&rota->lock);
    const bool over = has_waiter(rota);
    if (!over) place->since_us = now_us;
    (void)pthread_mutex_unlock(&rota->lock);
    return over;
}

bool rota_leave(struct rota *rota, struct rota_place *place)
{
    if (!place->waits && !place->has_turn) return false;
    (void)pthread_mutex_lock(&rota->lock);
    *link_to(rota, place) = place->next;
    *place = (struct rota_place){0};
    const bool awaited = has_waiter(rota);
    (void)pthread_mutex_unlock(&rota->lock);
    (void)pthread_cond_broadcast(&rota->freed);
    return awaited;
}
