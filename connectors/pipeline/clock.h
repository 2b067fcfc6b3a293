/* The steady clock behind every wait and rate. Results never depend on it. */
#ifndef ACCRETE_PIPELINE_CLOCK_H
#define ACCRETE_PIPELINE_CLOCK_H

#include "accrete.h"

#include <time.h>

static inline int64_t clock_us(clockid_t clock)
{
    struct timespec now;
    (void)clock_gettime(clock, &now);
    return now.tv_sec * ACCRETE_MILLION + now.tv_nsec / 1000;
}

static inline int64_t monotonic_us(void)
{
    return clock_us(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of_us(int64_t time_us)
{
    return (struct timespec){time_us / ACCRETE_MILLION, time_us % ACCRETE_MILLION * 1000};
}

#endif
