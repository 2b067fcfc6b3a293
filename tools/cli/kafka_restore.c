/* `accrete restore`: a store from its changelog. */
#include "commands.h"
#include "kafka/restore.h"
#include "kafka_setup.h"
#include "progress.h"
#include "support/error.h"

#include <inttypes.h>
#include <stdio.h>

enum accrete_status command_restore(const struct options *options, struct accrete_error *error)
{
    struct kafka_context context;
    TRY(kafka_setup(options, "run the same command again to finish the store", &context, error));
    const struct progress progress = progress_start(NULL, false);
    struct kafka_restored restored;
    const enum accrete_status status =
        kafka_restore(&context, options->store, (uint64_t)options->history_bytes, &restored, error);
    /* A wait that a signal cuts short looks like silent brokers. */
    if (status == ACCRETE_FAILED && atomic_load(context.stop))
        return error_set(error, status,
                         "stopped before the store was up to date; run the same command again to finish it");
    TRY(status);
    char graphs[64] = "";
    if (restored.shards > 0)
        (void)snprintf(graphs, sizeof graphs, "%" PRIu64 " graphs in %d shards, ", restored.graphs,
                       restored.shards);
    note("restored in %.2f s: %s%" PRIu64 " nodes, %" PRIu64 " edges", progress_seconds(&progress), graphs,
         restored.nodes, restored.edges);
    return ACCRETE_OK;
}
