/* Keeping one store equal to another, be they single graphs or shards.
 *
 * An entry is what one commit added, and a snapshot is all that a store holds after one. Both are the stored
 * values themselves, so a follower sorts nothing and runs no algorithm; it only does its own merging.
 * docs/storage.md has their form. All calls are for the thread that writes the store.
 */
#ifndef ACCRETE_STORE_REPLICA_H
#define ACCRETE_STORE_REPLICA_H

#include "support/buffer.h"

/* ---- Giving ---- */

/* Append the entry of the last commit, which must not be released yet. `before` gets the position of the
 * commit before it. */
enum accrete_status replica_entry(struct accrete_store *store, struct buffer *out, struct buffer *before,
                                  struct accrete_error *error);

/* A snapshot keeps a graph's history only if that is no larger than the graph, or than the graph's share of
 * `history_bytes`. This is about how large one would be. */
enum accrete_status replica_measure(struct accrete_store *store, uint64_t history_bytes, uint64_t *bytes,
                                    struct accrete_error *error);

/* Of the last commit, which must be published. The store can be written meanwhile, but reuses no page. */
struct replica_snapshot;
enum accrete_status replica_snapshot_open(struct accrete_store *store, uint64_t history_bytes,
                                          struct replica_snapshot **snapshot, struct accrete_error *error);
/* Append a slice of about `bytes`. */
enum accrete_status replica_snapshot_next(struct replica_snapshot *snapshot, size_t bytes, struct buffer *out,
                                          bool *last, struct accrete_error *error);
void replica_snapshot_close(struct replica_snapshot *snapshot);

/* ---- Taking ---- */

/* Apply entries that follow the last commit and one another, durably and all or nothing, and release them. */
enum accrete_status replica_apply(struct accrete_store *store, struct accrete_text entries,
                                  struct accrete_error *error);

/* Take back the last commit, if it is not released. */
enum accrete_status replica_rewind(struct accrete_store *store, struct accrete_error *error);

/* Put whole slices of a snapshot in place of what the store holds. From the first until the last, it is empty
 * to its writer and refuses readers. */
enum accrete_status replica_restore(struct accrete_store *store, struct accrete_text slices, bool first,
                                    bool last, struct accrete_error *error);
/* Make a store that has only part of a snapshot empty. Any other is left as it is. */
enum accrete_status replica_abandon(struct accrete_store *store, struct accrete_error *error);

#endif
