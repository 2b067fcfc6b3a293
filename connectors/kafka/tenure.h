/* One instance's time as the owner of a single graph or a shard: from taking it over until giving it up. */
#ifndef ACCRETE_KAFKA_TENURE_H
#define ACCRETE_KAFKA_TENURE_H

#include "kafka/client.h"
#include "kafka/homes.h"
#include "kafka/service.h"

struct kafka_tenure {
    const struct kafka_context *context;
    const struct kafka_service *service;
    struct accrete_store *store;
    struct accrete *engine;        /* The store's, if it is loaded already. The tenure destroys it. */
    struct kafka_client *consumer; /* Open, with the group. It is closed once the start is over. */
    const atomic_bool *may_fence;  /* As in a sink. */
    bool has_followed;
    struct kafka_homes *homes; /* For a shard. */
    atomic_bool *began;        /* Optional. Set once the start is over. */

    /* How it went. */
    bool has_run;    /* The start succeeded. */
    bool superseded; /* The failure is that another instance has published. */
    struct kafka_tally tally;
};

/* Until the context says stop or, with exit_at_end, the input ends. */
enum accrete_status kafka_tenure_run(struct kafka_tenure *tenure, struct accrete_error *error);

/* Refuse options that differ from those of a store that has a commit. */
enum accrete_status kafka_tenure_settings(const struct kafka_service *service, struct accrete_store *store,
                                          struct accrete_settings *settings, struct accrete_error *error);

#endif
