/* Times the engine on each event of a trace, one event to a call, for `tools/bench latency`.
 *
 * Usage: accrete-event-times TRACE WINDOW_SECONDS
 * It writes one struct sample for each event to stdout, in binary. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "accrete.h"
#include "trace/trace.h"

enum { EVENTS_PER_TAKE = 4096 };

struct sample {
    int64_t nanoseconds;
    int64_t moved; /* Nodes that the event's changes name. */
    int64_t expired;
};

struct timing {
    struct accrete *engine;
    struct accrete_commit *commit;
    uint64_t written; /* Events before samples[0]. */
    size_t count;
    struct sample samples[EVENTS_PER_TAKE];
};

static _Noreturn void fail(const char *cause)
{
    (void)fprintf(stderr, "accrete-event-times: %s\n", cause);
    exit(EXIT_FAILURE);
}

static void require(enum accrete_status status, const struct accrete_error *error)
{
    if (status != ACCRETE_OK) fail(error->message);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static enum accrete_status count_moved(void *context, const struct accrete_change *change,
                                       struct accrete_error *error)
{
    (void)error;
    struct timing *timing = context;
    timing->samples[change->event - 1 - timing->written].moved += (int64_t)change->node_count;
    return ACCRETE_OK;
}

static void write_samples(struct timing *timing)
{
    struct accrete_error error;
    require(accrete_take(timing->engine, timing->commit, &error), &error);
    require(accrete_commit_each_change(timing->commit, count_moved, timing, &error), &error);
    if (fwrite(timing->samples, sizeof(struct sample), timing->count, stdout) != timing->count ||
        fflush(stdout) != 0)
        fail("cannot write the samples");
    timing->written += timing->count;
    timing->count = 0;
}

static void time_event(struct timing *timing, const struct accrete_event *event)
{
    struct accrete_error error;
    size_t applied = 0;
    uint64_t expired = accrete_stats(timing->engine).expired;
    int64_t start = now_ns();
    enum accrete_status status = accrete_apply(timing->engine, event, 1, &applied, &error);
    int64_t nanoseconds = now_ns() - start;
    require(status, &error);
    timing->samples[timing->count++] = (struct sample){
        .nanoseconds = nanoseconds,
        .expired = (int64_t)(accrete_stats(timing->engine).expired - expired),
    };
    if (timing->count == EVENTS_PER_TAKE) write_samples(timing);
}

int main(int argc, char **argv)
{
    if (argc != 3) fail("give a trace, and a window in seconds or 0 for none");
    char *end = NULL;
    struct accrete_settings settings = accrete_default_settings();
    if (__builtin_mul_overflow(strtoll(argv[2], &end, 10), ACCRETE_MILLION, &settings.window_us) || *end)
        fail("the window is not a whole number of seconds");

    static struct timing timing;
    struct accrete_error error;
    require(accrete_create(&settings, &timing.engine, &error), &error);
    timing.commit = accrete_commit_create();
    if (!timing.commit) fail("out of memory");
    struct trace *trace = NULL;
    require(trace_open(argv[1], &(struct input_options){0}, false, &trace, &error), &error);

    struct trace_entry entry;
    do {
        require(trace_next(trace, 1000, &entry, &error), &error);
        if (entry.step != TRACE_ITEM) continue;
        if (entry.item.fault) fail(entry.item.fault);
        time_event(&timing, &entry.item.event);
    } while (entry.step != TRACE_END);
    write_samples(&timing);

    trace_close(trace);
    accrete_commit_destroy(timing.commit);
    accrete_destroy(timing.engine);
    return EXIT_SUCCESS;
}
