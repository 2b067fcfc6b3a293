/* Joins the Kafka jobs to stderr and to signals. */
#include "kafka_setup.h"

#include "progress.h"
#include "stop.h"
#include "support/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Less than the 10 s after which Docker kills. */
enum { STOP_GRACE_S = 8, CHECK_INTERVAL_US = 250 * 1000 };

static struct {
    const atomic_bool *stop;
    const char *consequence;
} deadline;

/* Several of librdkafka's calls wait for a silent broker whatever timeout they are given, so only another
 * thread can bound a stop. Ending abruptly is as safe as any crash. */
static void *enforce_deadline(void *unused)
{
    (void)unused;
    while (!atomic_load(deadline.stop)) usleep(CHECK_INTERVAL_US);
    for (unsigned left_s = STOP_GRACE_S; left_s > 0;) left_s = sleep(left_s);
    note("gave up on a clean stop after %d s; %s", STOP_GRACE_S, deadline.consequence);
    _exit(EXIT_FAILURE);
}

static void log_line(const char *line)
{
    note("%s", line);
}

enum accrete_status kafka_setup(const struct options *options, const char *consequence,
                                struct kafka_context *context, struct accrete_error *error)
{
    *context = (struct kafka_context){.options = &options->kafka, .stop = stop_on_signals(), .log = log_line};
    deadline.stop = context->stop;
    deadline.consequence = consequence;
    pthread_t thread;
    const int code = pthread_create(&thread, NULL, enforce_deadline, NULL);
    if (code != 0) return error_set(error, ACCRETE_FAILED, "cannot start a thread: %s", strerror(code));
    (void)pthread_detach(thread);
    return ACCRETE_OK;
}
