/* Holding events back so that they flow at --speed times the pace of their own times. */
#ifndef ACCRETE_CLI_PACE_H
#define ACCRETE_CLI_PACE_H

#include "accrete.h"

/* Start with {.speed = options->speed}. A speed of 0 holds nothing back. */
struct pace {
    double speed;
    bool started;
    int64_t first_event_us, first_wall_us;
};

/* True if an event of this time is due. If it is not, first sleep for it, at most `patience_ms`. The first
 * event that has a time, and any that has none, is due at once. */
bool pace_is_due(struct pace *pace, int64_t time_us, int patience_ms);

#endif
