/* The handler behind the stop flag. */
#include "stop.h"

#include "pipeline/clock.h"

#include <signal.h>

/* Supervisors such as timeout(1) signal both a process and its group, which is one request and not two. */
enum { SAME_REQUEST_US = 500 * 1000 };

static atomic_bool stop_requested;
static _Atomic int64_t first_request_us;

static void request_stop(int number)
{
    const int64_t now_us = monotonic_us();
    int64_t first_us = 0;
    if (atomic_compare_exchange_strong(&first_request_us, &first_us, now_us)) {
        atomic_store(&stop_requested, true);
    } else if (now_us - first_us > SAME_REQUEST_US) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
}

const atomic_bool *stop_on_signals(void)
{
    const struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);
    return &stop_requested;
}
