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
    bool half_restored;  /* Then it takes only a snapshot, or a clearing. */
    uint64_t history_bytes_max;
    uint64_t recent_events[RECENT_COMMITS]; /* In each of the last commits. */
    struct heading last;
    struct heading entered; /* Of the graph that store_enter has read into `draft`. */
    struct buffer scratch, blob;
    struct radix_pool pool;
    struct radix sorters[HISTORY_INDEXES];
};

enum accrete_status store_open(const char *directory, enum disk_use use, struct accrete_store **store,
                               struct accrete_error *error);

/* Put the store's name, and for damage the way out, into the message of a failure. */
enum accrete_status store_explain(const char *directory, enum accrete_status status,
                                  struct accrete_error *error);

/* Set the rest from `bytes`. False if those cannot be read. */
bool heading_parse(struct heading *heading);

/* Inside a transaction. Both are all zero if nothing was written yet. */
enum accrete_status store_read_state(struct disk *disk, struct ledger *ledger, struct heading *last,
                                     struct accrete_error *error);
/* Inside a transaction: the heading of a commit from the last released one on. */
enum accrete_status store_read_heading(struct disk *disk, uint64_t commit, struct heading *heading,
                                       struct accrete_error *error);
/* Inside a transaction: the last seq of a commit from the last released one on, or 0 for commit 0. */
enum accrete_status store_read_seq(struct disk *disk, uint64_t commit, struct buffer *blob, uint64_t *seq,
                                   struct accrete_error *error);
struct accrete_store_state store_state_of(const struct ledger *ledger, const struct heading *last);

/* Inside a transaction: read `draft`, and fail if there has been a commit that the store does not know. */
enum accrete_status store_read_draft(struct accrete_store *store, struct accrete_error *error);
/* Inside a transaction: write `draft`, and delete what was kept only until its commits were released. */
enum accrete_status store_write_draft(struct accrete_store *store, struct accrete_error *error);

/* Once that transaction is committed: make `draft` the ledger. */
void store_adopt_draft(struct accrete_store *store);

/* Run `work`, which may turn to any graph, as one transaction. A failure changes nothing. */
enum accrete_status store_rework(struct accrete_store *store, size_t bytes, disk_work *work, void *context,
                                 struct accrete_error *error);
/* Inside such work: turn to a graph, and read `draft` and `entered`, with all its commits released. */
enum accrete_status store_enter(struct accrete_store *store, uint32_t graph, struct accrete_error *error);

/* Inside a transaction: build the engine of a graph. `head` is NULL for one that has no commit. */
enum accrete_status store_load(struct disk *disk, const struct ledger *ledger, const struct head *head,
                               const struct accrete_settings *settings, struct accrete **engine,
                               struct accrete_error *error);

#endif
