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

/* The brokers are asked once a second, so one late answer does not count as an outage. */
enum { SILENCE_US = 5000 * 1000 };

/* A figure that is unknown is NAN. */
struct condition {
    const char *state;
    struct meter_reading reading;
    double rate, churn, lag, delay, progress, dead_letters, brokers_up, memory, disk;

    /* Of the request's source. */
    bool many;
    struct census census; /* For one graph, only the stats and the settings. */
    double modularity;
    struct accrete_error unreadable; /* Why the one graph of a store cannot be read just now, or empty. */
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
    struct condition now = {"stored",
                            {0},
                            NAN,
                            NAN,
                            NAN,
                            NAN,
                            NAN,
                            NAN,
                            NAN,
                            NAN,
                            NAN,
                            .census.stats.clock_us = ACCRETE_NO_TIME,
                            .modularity = NAN};
    uint64_t memory = 0;
    struct stat file;
    if (memory_in_use(&memory)) now.memory = (double)memory;
    if (server->source.folder != NULL)
        now.disk = (double)shard_folder_disk_bytes(shard_folder_directory(server->source.folder));
    else if (fstat(server->data_file, &file) == 0)
        now.disk = (double)file.st_blocks * S_BLKSIZE;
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

/* The process is worth watching while its store is being restored, so that is no failure. */
static enum accrete_status read_condition(struct exchange *exchange, struct condition *now,
                                          struct accrete_error *error)
{
    struct graph_source *source = &exchange->inquiry.source;
    *now = condition_of(exchange->server);
    now->many = source_is_many(source);
    if (now->many) return digests_census(exchange, &now->census, error);
    struct accrete_view_state state;
    const enum accrete_status status = read_state(source, &state, error);
    if (source->folder == NULL && source->miss == GRAPH_UNAVAILABLE) {
        now->unreadable = *error;
        return ACCRETE_OK;
    }
    TRY(status);
    now->census =
        (struct census){.stats = state.stats, .has_settings = true, .settings = state.store.settings};
    now->modularity = state.modularity;
    return ACCRETE_OK;
}

static enum accrete_status answer_status(struct inquiry *inquiry, struct accrete_error *error)
{
    (void)error;
    yajl_gen json = inquiry->json;
    const struct condition *now = inquiry->context;
    const struct census *census = &now->census;
    answer_put_position(json, &census->stats);
    put_text(json, "state", text_of(now->state));
    if (now->many) put_census(json, census);
    if (inquiry->source.name != NULL) {
        put_text(json, "graph", text_of(inquiry->source.name));
        put_count(json, "shard", (uint64_t)inquiry->source.shard);
    }
    if (*now->unreadable.message != '\0') put_text(json, "unreadable", text_of(now->unreadable.message));
    put_count(json, "nodes", census->stats.nodes);
    put_count(json, "edges", census->stats.edges);
    put_count(json, "communities", census->stats.communities);
    put_real(json, "modularity", now->modularity);
    put_text(json, "objective",
             text_of(census->has_settings ? objective_names[census->settings.objective] : ""));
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
    struct condition now;
    TRY(read_condition(exchange, &now, error));
    struct inquiry inquiry = {.source = exchange->inquiry.source, .context = &now};
    return answer_plainly(answer_status, &inquiry, &exchange->body, error);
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

static double count_if(bool known, uint64_t count)
{
    return known ? (double)count : NAN;
}

enum accrete_status route_metrics(struct exchange *exchange, struct accrete_error *error)
{
    struct condition now;
    TRY(read_condition(exchange, &now, error));
    const struct accrete_stats *stats = &now.census.stats;
    const bool read = *now.unreadable.message == '\0';
    /* A sum over many graphs falls when one leaves, which Prometheus would take for a restart and a burst. */
    const bool counts = read && !now.many;
    const struct {
        const char *name;
        double value;
        const char *help;
    } metrics[] = {
        {"events_total", count_if(counts, stats->events), "Events that the store has accepted."},
        {"changes_total", count_if(counts, stats->changes),
         "Changes in the store's life, which is the last seq."},
        {"moves_total", count_if(counts, stats->moves), "Moves of a node from one community to another."},
        {"expired_edges_total", count_if(counts, stats->expired), "Edges that left the window."},
        {"dead_letters_total", now.dead_letters, "Input that this process turned away."},
        {"standby", count_if(exchange->server->meter != NULL, now.reading.state == METER_STANDBY),
         "1 while this instance waits for another to stop, or else 0."},
        {"graphs", count_if(now.many, now.census.graphs), "Graphs on this instance."},
        {"shards", count_if(now.many, now.census.shards), "Shards on this instance."},
        {"unreadable_shards", count_if(now.many, now.census.unreadable),
         "Shards that are being restored, or are damaged."},
        {"nodes", count_if(read, stats->nodes), "Nodes in the graph."},
        {"edges", count_if(read, stats->edges), "Linked pairs in the graph."},
        {"communities", count_if(read, stats->communities), "Living communities."},
        {"modularity", now.modularity, "Modularity of the communities, at resolution 1."},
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
