/* A store's state in memory, shared by the files that read and write it. */
#ifndef ACCRETE_STORE_STORE_H
#define ACCRETE_STORE_STORE_H

#include "store/tables.h"

/* How far things have got. folded ≤ released ≤ commit. */
struct ledger {
    uint64_t commit, released;
    uint64_t folded;  /* The tables hold all commits up to this one. */
    uint64_t dropped; /* The last seq that the history no longer holds. */
    uint64_t table_bytes, journal_bytes, history_bytes;
};

/* What a write changes in memory. It works on a copy, so that a failed one changes nothing. */
struct progress {
    struct ledger ledger;
    struct merge fold; /* Under way if its last commit is above ledger.folded. A restart begins it again. */
    uint64_t fold_bytes;
    bool littered; /* Folded or released entries may remain to be deleted. */
};

struct accrete_store {
    char *directory;
    struct disk disk;
    struct progress progress;
    uint64_t released; /* As told; the ledger follows with the next write. */
    uint64_t history_bytes_max;
    struct head head;
    struct accrete_text position; /* Inside `head_bytes`. */
    struct buffer head_bytes, scratch, blob;
    struct slice slice;
};

/* Put the store's name, and for damage the way out, into the message of a failure. */
enum accrete_status store_explain(const char *directory, enum accrete_status status,
                                  struct accrete_error *error);

/* Inside a transaction. All zero if nothing was written yet. */
enum accrete_status store_read_ledger(struct accrete_store *store, struct ledger *ledger,
                                      struct accrete_error *error);

/* accrete_store_each_change, but a reader may keep its snapshot. That suits a visitor that never waits. */
enum accrete_status history_walk(struct accrete_store *store, uint64_t after_seq, bool keep_snapshot,
                                 accrete_change_visitor *visit, void *context, struct accrete_error *error);

/* Set `head` and `position` from `head_bytes`. False if those cannot be read. */
bool store_parse_head(struct accrete_store *store);

#endif
