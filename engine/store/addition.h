/* What one commit adds to one graph: a run for each table and index, and pages of changes. They count only
 * once the ledger names them, and until the commit is released they can be found again, or taken back.
 *
 * All of these work inside a transaction, on the graph that the disk is turned to. */
#ifndef ACCRETE_STORE_ADDITION_H
#define ACCRETE_STORE_ADDITION_H

#include "store/pages.h"
#include "store/store.h"

struct addition {
    struct run runs[STACK_COUNT]; /* One without entries is not there. */
    struct pages_added history;
};

/* The room in the map to ask for, so as to add this many bytes and do their share of the merging. */
size_t addition_room(size_t bytes);
size_t addition_bytes(const struct accrete_commit *commit);

/* Delete what lies beyond the ledger, from a write that failed or a commit that was taken back. A shard's
 * writes are whole, and leave nothing when they fail. */
enum accrete_status addition_sweep(struct disk *disk, const struct ledger *ledger,
                                   struct accrete_error *error);

/* These two work on store->draft. `before` is the head of its last commit. */
enum accrete_status addition_write(struct accrete_store *store, const struct accrete_commit *commit,
                                   struct addition *addition, struct accrete_error *error);
enum accrete_status addition_admit(struct accrete_store *store, const struct head *before,
                                   const struct addition *addition, bool merging,
                                   struct accrete_error *error);

/* That of the ledger's last commit, which has `head` and is not released. Its pages follow page *after. */
enum accrete_status addition_find(struct disk *disk, const struct ledger *ledger, const struct head *head,
                                  struct buffer *blob, struct addition *addition, uint64_t *after,
                                  struct accrete_error *error);

#endif
