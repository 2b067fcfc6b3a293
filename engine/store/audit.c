/* Checks a store's history against its rows, as a subscriber would see it. */
#include "store/store.h"
#include "support/error.h"

#include <inttypes.h>
#include <stdlib.h>

/* For a node that has not moved within a history whose beginning was dropped. */
static const uint64_t UNKNOWN = UINT64_MAX;

struct audit {
    const struct accrete *engine;
    uint64_t seq;
    uint64_t *told; /* By node: the community that the changes so far put it in. */
};

static enum accrete_status follow(void *context, const struct accrete_change *change,
                                  struct accrete_error *error)
{
    struct audit *audit = context;
    const struct names *names = &audit->engine->names;
    audit->seq = change->seq;
    for (size_t i = 0; i < change->node_count; i++) {
        const uint32_t node = names_find(names, change->nodes[i], names_hash(names, change->nodes[i]));
        if (node == 0) continue;
        if (audit->told[node] != UNKNOWN && audit->told[node] != change->from)
            return error_set(error, ACCRETE_CORRUPT, "change %" PRIu64 " moves node %s from where it was not",
                             change->seq, quote(change->nodes[i]).text);
        audit->told[node] = change->to;
    }
    return ACCRETE_OK;
}

static enum accrete_status compare(const struct audit *audit, struct accrete_error *error)
{
    const struct accrete *engine = audit->engine;
    if (audit->seq != engine->story.seq)
        return error_set(error, ACCRETE_CORRUPT, "its changes end at %" PRIu64 ", not at %" PRIu64,
                         audit->seq, engine->story.seq);
    for (uint32_t node = 1; node < engine->graph.nodes.count; node++)
        if (audit->told[node] != UNKNOWN && audit->told[node] != partition_id_of(&engine->partition, node))
            return error_set(error, ACCRETE_CORRUPT, "its changes leave node %s in another community",
                             quote(names_text(&engine->names, node)).text);
    return ACCRETE_OK;
}

enum accrete_status accrete_store_verify(struct accrete_store *store, struct accrete *engine,
                                         struct accrete_error *error)
{
    TRY(store_explain(store->directory, accrete_verify(engine, error), error));
    struct audit audit = {.engine = engine, .told = calloc(engine->graph.nodes.count, sizeof(uint64_t))};
    if (audit.told == NULL) return error_no_memory(error);
    audit.seq = store->progress.ledger.dropped;
    for (size_t node = 0; audit.seq > 0 && node < engine->graph.nodes.count; node++)
        audit.told[node] = UNKNOWN;
    enum accrete_status status = history_walk(store, 0, true, follow, &audit, error);
    if (status == ACCRETE_OK) status = store_explain(store->directory, compare(&audit, error), error);
    free(audit.told);
    return status;
}
