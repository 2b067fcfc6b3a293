/* How the process is doing: as JSON for the page, and in Prometheus's text format. */
#include "http/exchange.h"

#include "pipeline/budget.h"
#include "pipeline/clock.h"
#include "support/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

enum { STAT_BLOCK_BYTES = 512 };

/* The brokers are asked once a second, so one late answer does not count as an outage. */
enum { SILENCE_US = 5000 * 1000 };

/* A figure that is unknown is NAN. */
struct condition {
    const char *state;
    struct meter_reading reading;
    double rate, churn, lag, delay, progress, dead_letters, brokers_up, memory, disk;
};

static double seconds(int64_t time_us)
{
    return (double)time_us / (double)ACCRETE_MILLION;
}

/* Read before the view is opened, so that the view of a run that has ended, or has no lag, holds it all. */
static struct condition condition_of(const struct http_server *server)
{
    static const char *const state_names[] = {[METER_STARTING] = "starting",
                                              [METER_RUNNING] = "running",
                                              [METER_ENDED] = "ended",
                                              [METER_STANDBY] = "standby"};
    struct condition now = {"stored", {0}, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    uint64_t memory = 0;
    struct stat file;
    if (memory_in_use(&memory)) now.memory = (double)memory;
    if (fstat(server->data_file, &file) == 0) now.disk = (double)file.st_blocks * STAT_BLOCK_BYTES;
    if (server->meter == NULL) return now;
    now.reading = meter_read(server->meter);
    now.state = state_names[now.reading.state];
    now.rate = now.reading.rate;
    now.churn = now.reading.churn;
    now.lag = (double)now.reading.lag;
    now.delay = seconds(now.reading.delay_us);
    now.dead_letters = (double)now.reading.rejected;
    if (now.reading.progress >= 0) now.progress = now.reading.progress;
    if (now.reading.heard_us != 0) now.brokers_up = monotonic_us() - now.reading.heard_us < SILENCE_US;
    return now;
}

static enum accrete_status answer_status(struct inquiry *inquiry, struct accrete_error *error)
{
    (void)error;
    yajl_gen json = inquiry->json;
    const struct condition *now = inquiry->context;
    const struct accrete_view_state *state = &inquiry->state;
    put_text(json, "state", text_of(now->state));
    put_count(json, "nodes", state->stats.nodes);
    put_count(json, "edges", state->stats.edges);
    put_count(json, "communities", state->stats.communities);
    put_real(json, "modularity", state->modularity);
    put_text(json, "objective", text_of(objective_names[state->store.settings.objective]));
    put_real(json, "rate", now->rate);
    put_real(json, "churn", now->churn);
    put_real(json, "lag", now->lag);
    put_real(json, "delay", now->delay);
    put_real(json, "progress", now->progress);
    put_real(json, "dead_letters", now->dead_letters);
    if (isnan(now->brokers_up))
        put_null(json, "brokers_up");
    else
        put_truth(json, "brokers_up", now->brokers_up != 0);
    put_real(json, "memory", now->memory);
    put_real(json, "disk", now->disk);
    return ACCRETE_OK;
}

enum accrete_status route_status(struct exchange *exchange, struct accrete_error *error)
{
    const struct condition now = condition_of(exchange->server);
    struct inquiry inquiry = {.context = &now};
    return answer(exchange->server->viewer, answer_status, &inquiry, &exchange->body, error);
}

/* ---- Prometheus ---- */

__attribute__((format(printf, 2, 3))) static void put_line(struct buffer *out, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_append(out, line, strlen(line));
    buffer_append(out, "\n", 1);
}

static void put_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
    put_line(out, "# HELP accrete_%s %s", name, help);
    put_line(out, "# TYPE accrete_%s %s", name, type);
}

static void put_delays(struct buffer *out, const struct meter_reading *reading)
{
    const char *name = "commit_delay_seconds";
    put_heading(out, name, "histogram", "From reading the oldest event of a commit to publishing it.");
    for (size_t i = 0; i < METER_BUCKETS; i++)
        put_line(out, "accrete_%s_bucket{le=\"%g\"} %" PRIu64, name, seconds(METER_BOUNDS_US[i]),
                 reading->commits_within[i]);
    put_line(out, "accrete_%s_bucket{le=\"+Inf\"} %" PRIu64, name, reading->commits);
    put_line(out, "accrete_%s_sum %.6f", name, seconds(reading->delays_us));
    put_line(out, "accrete_%s_count %" PRIu64, name, reading->commits);
}

enum accrete_status route_metrics(struct exchange *exchange, struct accrete_error *error)
{
    const struct condition now = condition_of(exchange->server);
    struct accrete_view_state state;
    TRY(read_state(exchange->server, &state, error));
    const struct accrete_stats *stats = &state.stats;
    const struct {
        const char *name;
        double value;
        const char *help;
    } metrics[] = {
        {"events_total", (double)stats->events, "Events that the store has accepted."},
        {"changes_total", (double)stats->changes, "Changes in the store's life, which is the last seq."},
        {"moves_total", (double)stats->moves, "Moves of a node from one community to another."},
        {"expired_edges_total", (double)stats->expired, "Edges that left the window."},
        {"dead_letters_total", now.dead_letters, "Input that this process turned away."},
        {"nodes", (double)stats->nodes, "Nodes in the graph."},
        {"edges", (double)stats->edges, "Linked pairs in the graph."},
        {"communities", (double)stats->communities, "Living communities."},
        {"modularity", state.modularity, "Modularity of the communities, at resolution 1."},
        {"clock_seconds", stats->clock_us != ACCRETE_NO_TIME ? seconds(stats->clock_us) : NAN,
         "The greatest event time."},
        {"event_rate", now.rate, "Events a second, over the last two seconds."},
        {"churn", now.churn, "Moves for each event, over the last two seconds."},
        {"lag", now.lag, "Events read and not yet published, plus records in the topic not yet read."},
        {"delay_seconds", now.delay, "The delay of the latest commit, or of one that is taking longer."},
        {"brokers_up", now.brokers_up, "1 if a broker was heard from in the last five seconds, or else 0."},
        {"memory_bytes", now.memory, "Anonymous resident memory, which is what --max-memory limits."},
        {"disk_bytes", now.disk, "The size of the store on disk."},
    };
    exchange->type = "text/plain; version=0.0.4; charset=utf-8";
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++) {
        const char *name = metrics[i].name;
        if (isnan(metrics[i].value)) continue;
        put_heading(&exchange->body, name, strstr(name, "_total") != NULL ? "counter" : "gauge",
                    metrics[i].help);
        put_line(&exchange->body, "accrete_%s %.16g", name, metrics[i].value);
    }
    if (exchange->server->meter != NULL) put_delays(&exchange->body, &now.reading);
    return ACCRETE_OK;
}
