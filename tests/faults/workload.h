/* A program's whole use of the library, which goes on from wherever its store has got to. */
#ifndef ACCRETE_TESTS_WORKLOAD_H
#define ACCRETE_TESTS_WORKLOAD_H

#include "accrete.h"

struct workload_shape {
    enum accrete_method method;
    size_t events, commits;
    size_t nodes; /* In use at one time. Old ones give way to new. */
    size_t id_bytes;
    bool replicated; /* The store is a shard, and the backup its follower: see replication.h. */
};

struct workload {
    struct workload_shape shape;
    struct accrete_event *events;
    char *ids;
    char folder[64], store[80], backup[80];
    uint64_t *digests; /* By seq, from the first run. */
    uint64_t changes;
    uint64_t written; /* The last commit that the store said was durable. */
};

/* Makes the events, and runs them once undisturbed to learn the right changes. */
void workload_create(struct workload *workload, struct workload_shape shape);
void workload_destroy(struct workload *workload);

/* Remove the store and its backup. */
void workload_reset(struct workload *workload);

/* Apply the remaining events, with a restart half-way, then verify and back up. A change that differs from
 * the first run's is reported as ACCRETE_CORRUPT. */
enum accrete_status workload_run(struct workload *workload, struct accrete_error *error);

/* For replication.c. The visitor's context is the workload. */
accrete_change_visitor workload_check_change;
struct accrete_settings workload_settings(const struct workload *workload);
bool workload_has_store(const char *directory);

/* Check that whatever a run left verifies, holds the right changes and has lost no commit. */
enum accrete_status workload_check(struct workload *workload, struct accrete_error *error);

#endif
