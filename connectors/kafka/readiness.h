/* A standby's head start. Loading a large graph takes seconds, and so does the group to give a dead owner up.
 * So when input has waited for a while and the changelog has stood still, the graph is loaded in case. */
#ifndef ACCRETE_KAFKA_READINESS_H
#define ACCRETE_KAFKA_READINESS_H

#include "accrete.h"

/* A zeroed one holds nothing. */
struct kafka_readiness {
    struct accrete *engine;
    uint64_t commit, digest; /* Of the store, since `waiting_ms`. */
    int64_t waiting_ms;      /* When input was first seen to wait, or 0. */
};

/* Call it often while standing by. A failure to load is left for the takeover to meet. */
void kafka_readiness_note(struct kafka_readiness *readiness, struct accrete_store *store, bool input_waits);

/* The engine of the store as it is now, which the caller then owns, or NULL. */
struct accrete *kafka_readiness_take(struct kafka_readiness *readiness, const struct accrete_store *store);

#endif
