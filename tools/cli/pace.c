/* Pacing against the steady clock, measured from the first event so that delays do not add up. */
#include "pace.h"

#include "pipeline/clock.h"

#include <math.h>

bool pace_is_due(struct pace *pace, int64_t time_us, int patience_ms)
{
    if (pace->speed == 0 || time_us == ACCRETE_NO_TIME) return true;
    const int64_t now_us = monotonic_us();
    if (!pace->started) *pace = (struct pace){pace->speed, true, time_us, now_us};

    const double due_us = ((double)time_us - (double)pace->first_event_us) / pace->speed;
    const double wait_us = due_us - (double)(now_us - pace->first_wall_us);
    if (wait_us <= 0) return true;
    if (patience_ms == 0) return false;
    const double patience_us = 1000.0 * patience_ms;
    const struct timespec pause = timespec_of_us((int64_t)ceil(fmin(wait_us, patience_us)));
    return nanosleep(&pause, NULL) == 0 && wait_us <= patience_us;
}
