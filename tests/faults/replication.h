/* A workload on a shard and its follower: writes, a drop, rewinds, entries and snapshots.
 *
 * Every commit gives the same events to two graphs. One keeps them, and the other is dropped half-way. */
#ifndef ACCRETE_TESTS_REPLICATION_H
#define ACCRETE_TESTS_REPLICATION_H

#include "workload.h"

#define REPLICATION_KEPT "kept"

/* As workload_run and workload_check. */
enum accrete_status replication_run(struct workload *workload, struct accrete_error *error);
enum accrete_status replication_check(struct workload *workload, struct accrete_error *error);

#endif
