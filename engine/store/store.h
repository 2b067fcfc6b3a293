/* A store's state in memory, shared by the files that read and write it. */
#ifndef ACCRETE_STORE_STORE_H
#define ACCRETE_STORE_STORE_H

#include "store/index.h"

/* The last commit's head, and the input position that is stored with it. */
struct heading {
    struct head head;
    struct accrete_text position;
    struct buffer bytes; /* Both point into these. */
};

enum { RECENT_COMMITS = 4 };

struct accrete_store {
    char *directory;
    struct disk disk;
    struct ledger ledger;
    struct ledger draft; /* As the open transaction sees it, so that a failed write changes nothing. */
    uint64_t released;   /* As told; the ledger follows with the next write. */
    uint64_t history_bytes_max;
    uint64_t recent_events[RECENT_COMMITS]; /* In each of the last commits. */
    struct heading last;
    struct buffer scratch, blob;
    struct radix_pool pool;
    struct radix sorters[HISTORY_INDEXES];
};

/* Put the store's name, and for damage the way out, into the message of a failure. */
enum accrete_status store_explain(const char *directory, enum accrete_status status,
                                  struct accrete_error *error);

/* Set the rest from `bytes`. False if those cannot be read. */
bool heading_parse(struct heading *heading);

/* Inside a transaction. Both are all zero if nothing was written yet. */
enum accrete_status store_read_state(struct disk *disk, struct ledger *ledger, struct heading *last,
                                     struct accrete_error *error);
/* Inside a transaction: the last seq of a commit from the last released one on, or 0 for commit 0. */
enum accrete_status store_read_seq(struct disk *disk, uint64_t commit, struct buffer *blob, uint64_t *seq,
                                   struct accrete_error *error);
struct accrete_store_state store_state_of(const struct ledger *ledger, const struct heading *last);

/* Inside a transaction: read `draft`, and fail if there has been a commit that the store does not know. */
enum accrete_status store_read_draft(struct accrete_store *store, struct accrete_error *error);

#endif
