/* The path that every event takes, from a file or from Kafka:
 *
 *     reading thread         calling thread          writing thread
 *     source.fill  ──────▶   accrete_apply  ──────▶  accrete_store_write, then sink.publish
 *                  batches                  commits
 *
 * Both queues are bounded, so a slow stage holds the earlier ones back. A commit holds whatever was
 * applied while the one before it was being written.
 */
#ifndef ACCRETE_PIPELINE_PIPELINE_H
#define ACCRETE_PIPELINE_PIPELINE_H

#include "pipeline/batch.h"
#include "pipeline/graphs.h"
#include "pipeline/meter.h"
#include "pipeline/position.h"
#include "pipeline/rota.h"

#include <stdatomic.h>

struct pipeline_source {
    void *context;

    /* Reading thread. Add items to an empty batch. Return as soon as it is full or nothing more is at hand,
     * and within about 100 ms if nothing comes. Items added before a failure are still applied. */
    enum accrete_status (*fill)(void *context, struct batch *batch, bool *finished,
                                struct accrete_error *error);

    /* Engine thread. Item `index` was a fault (BAD_INPUT) or the engine refused it; all before it have been
     * passed to `consumed`. Return OK to go on, after adding to `rejects` whatever is to be stored with the
     * commit and reported. Any other status ends the run, with all earlier items committed. */
    enum accrete_status (*refused)(void *context, const struct batch *batch, size_t index,
                                   enum accrete_status status, const char *cause, struct buffer *rejects,
                                   struct accrete_error *error);

    /* Engine thread. Items first to end − 1 are done with: applied, or refused and passed over. */
    void (*consumed)(void *context, const struct batch *batch, size_t first, size_t end);

    /* Engine thread. Write what a restart needs in order to go on after the last consumed item. */
    void (*position)(void *context, struct buffer *position);

    /* Engine thread. How many items it has turned away in this run. */
    uint64_t (*rejected)(const void *context);
};

struct pipeline_output {
    const struct accrete_commit *commit; /* Empty for a shard, whose changes are read from its store. */
    uint64_t number;                     /* The store's number for the commit. */
    uint64_t seq;                        /* Of the last change so far. */
    struct accrete_text position, rejects;
};

struct pipeline_sink {
    void *context;

    /* Writing thread, once the commit is durable. On OK the pipeline releases the commit in the store. */
    enum accrete_status (*publish)(void *context, const struct pipeline_output *output,
                                   struct accrete_error *error);

    /* Optional. Writing thread, in a lull: do one bounded step of deferred work, and set *more if there is
     * more. */
    enum accrete_status (*rest)(void *context, bool *more, struct accrete_error *error);
};

struct pipeline {
    struct accrete *engine; /* One graph, */
    struct graphs *graphs;  /* or else those of a shard, for a source that names them. */
    struct rota *rota; /* Optional, with `graphs` and `stop`. While far behind, it works only in its turns. */
    struct accrete_store *store; /* NULL keeps nothing. */
    bool may_drop;               /* The one graph carries out drop_graph. It must have no store. */
    struct pipeline_source source;
    struct pipeline_sink sink;
    int commit_interval_ms;  /* While more input is waiting, commits are at least this far apart. */
    bool hastens_end;        /* Or closer, as the batches' progress nears 1, so that the run ends sooner. */
    const atomic_bool *stop; /* Once set: read no more, commit and publish what was applied, and return OK. */

    /* If not 0, checked before each batch. Past it: commit and publish what was applied, and fail. */
    uint64_t max_memory_bytes;

    /* Optional. Engine thread, a few times a second. `progress` is that of the latest batch. */
    void (*report)(void *context, const struct accrete_stats *stats, double progress);
    void *report_context;

    struct meter *meter; /* Optional. */
};

/* Run until the source is finished, `stop` is set or a stage fails. */
enum accrete_status pipeline_run(const struct pipeline *pipeline, struct accrete_error *error);

#endif
