#include "kafka/readiness.h"

#include "kafka/mark.h"

/* Longer than a live owner takes for a commit, and well within the session timeout. */
enum { PATIENCE_MS = 1500 };

/* A commit that is not released can still be replaced by another of the same number. */
static void forget_if_stale(struct kafka_readiness *readiness, const struct accrete_store *store)
{
    const struct accrete_store_state state = accrete_store_state(store);
    const uint64_t digest = kafka_digest(state.position);
    if (state.commit == readiness->commit && digest == readiness->digest && state.released == state.commit)
        return;
    accrete_destroy(readiness->engine);
    *readiness = (struct kafka_readiness){.commit = state.commit, .digest = digest};
}

void kafka_readiness_note(struct kafka_readiness *readiness, struct accrete_store *store, bool input_waits)
{
    forget_if_stale(readiness, store);
    if (readiness->engine || readiness->commit == 0 || !input_waits) return;
    const int64_t now_ms = kafka_now_ms();
    if (readiness->waiting_ms == 0) readiness->waiting_ms = now_ms;
    if (now_ms - readiness->waiting_ms < PATIENCE_MS) return;
    struct accrete_error ignored;
    if (accrete_store_load(store, NULL, &readiness->engine, &ignored) != ACCRETE_OK)
        readiness->waiting_ms = INT64_MAX;
}

struct accrete *kafka_readiness_take(struct kafka_readiness *readiness, const struct accrete_store *store)
{
    forget_if_stale(readiness, store);
    struct accrete *engine = readiness->engine;
    *readiness = (struct kafka_readiness){0};
    return engine;
}
