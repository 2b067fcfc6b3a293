/* `accrete run`: the service, between two Kafka topics. */
#include "commands.h"
#include "kafka/service.h"
#include "kafka_setup.h"
#include "live.h"
#include "progress.h"
#include "support/error.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/resource.h>

enum { MAPPED_BYTES_MIN = 1 << 20, SPARE_BYTES_MAX = 2 << 20 };

struct running {
    const struct options *options;
    struct state state;
    struct shard_folder *folder;
    struct live live;
    struct progress progress;
};

static struct accrete_settings settings(void *context, struct accrete_settings stored)
{
    return options_settings(((const struct running *)context)->options, stored);
}

static void began(void *context, const struct accrete *engine)
{
    ((struct running *)context)->progress = progress_start(engine, false);
}

static void report(void *context, const struct accrete_stats *stats, double share)
{
    progress_report(&((struct running *)context)->progress, stats, share);
}

static void ended(void *context, const struct accrete *engine, uint64_t rejected)
{
    progress_summary(&((const struct running *)context)->progress, engine, rejected, "dead letters");
}

static void make_room_for_shards(void)
{
    /* Each has a store and connections of its own, and the usual soft limit allows for a few dozen. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Left to itself, malloc raises these after a large commit, and then keeps tens of MiB in every arena. */
    (void)mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES_MIN);
    (void)mallopt(M_TRIM_THRESHOLD, SPARE_BYTES_MAX);
}

static enum accrete_status open_folder(struct running *running, struct accrete_error *error)
{
    const struct options *options = running->options;
    if (options->kafka.no_changelog)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--graph-per-key cannot do without the changelog, by which shards change instances");
    if (options->kafka.members_topic != NULL)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--members-topic is for a single graph, not for --graph-per-key");
    make_room_for_shards();
    TRY(shard_folder_open(options->store, ACCRETE_WRITE, &running->folder, error));
    return live_open_folder(&running->live, running->folder, options, error);
}

static enum accrete_status run(struct running *running, struct accrete_error *error)
{
    const struct options *options = running->options;
    if (options->graph != NULL && !options->kafka.graph_per_key)
        return error_set(
            error, ACCRETE_BAD_SETTING,
            "--graph chooses among the graphs of --graph-per-key; without that, `run` is for a single one");
    struct kafka_context context;
    TRY(kafka_setup(options, "any stored changes are safe, and the next start publishes them", &context,
                    error));
    TRY(options->kafka.graph_per_key ? open_folder(running, error)
                                     : live_open(&running->live, &running->state, options, error));
    const struct kafka_service service = {.input = &options->input,
                                          .directory = options->store,
                                          .store = running->state.store,
                                          .folder = running->folder,
                                          .history_bytes = (uint64_t)options->history_bytes,
                                          .max_memory_bytes = (uint64_t)options->max_memory_bytes,
                                          .meter = running->live.meter,
                                          .context = running,
                                          .settings = settings,
                                          .began = began,
                                          .report = report,
                                          .ended = ended};
    const struct progress whole = progress_start(NULL, false);
    struct kafka_tally tally;
    TRY(kafka_serve(&context, &service, &tally, error));
    const double seconds = progress_seconds(&whole);
    if (running->folder != NULL)
        note("%" PRIu64 " events in %.2f s (%.0f/s), %" PRIu64 " changes, %" PRIu64 " dead letters",
             tally.events, seconds, (double)tally.events / seconds, tally.changes, tally.rejected);
    return ACCRETE_OK;
}

enum accrete_status command_run(const struct options *options, struct accrete_error *error)
{
    struct running running = {.options = options};
    const enum accrete_status status = run(&running, error);
    live_close(&running.live);
    shard_folder_close(running.folder);
    state_close(&running.state);
    return status;
}
