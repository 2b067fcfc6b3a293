/* Lets the shards of one process that are far behind catch up by turns, a few at a time.
 *
 * At work all at once on fewer cores, each would hold its graphs in memory, and write every one of them for
 * the sake of a few events. A turn decides only when work is done, never what comes of it.
 */
#ifndef ACCRETE_PIPELINE_ROTA_H
#define ACCRETE_PIPELINE_ROTA_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed at first. Only its own thread changes `waits` and `has_turn`, and so may read them. */
struct rota_place {
    struct rota_place *next;
    bool waits, has_turn;
    int64_t since_us;
};

struct rota {
    size_t seats;     /* How many have a turn at once. */
    int64_t turn_us;  /* After this long, a turn is over if another waits. */
    int64_t stuck_us; /* After this long, it no longer keeps another waiting. */

    pthread_mutex_t lock;
    pthread_cond_t freed;
    struct rota_place *line; /* In order of arrival, with or without a turn. */
};

/* With a seat for each core that the process may use. */
struct rota *rota_of_process(void);

/* Wait for a turn until a monotonic_us time. If none has come by then, the place stays in line. */
void rota_await(struct rota *rota, struct rota_place *place, int64_t deadline_us);

/* A turn that is up begins anew if nobody waits. */
bool rota_is_over(struct rota *rota, struct rota_place *place);

/* Give up the turn or the place in line, if any. True if another was waiting. */
bool rota_leave(struct rota *rota, struct rota_place *place);

#endif
