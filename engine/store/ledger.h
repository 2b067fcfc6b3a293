/* The store's table of contents: how far things have got, and the runs of each table and index. */
#ifndef ACCRETE_STORE_LEDGER_H
#define ACCRETE_STORE_LEDGER_H

#include "store/rows.h"
#include "store/runs.h"

/* These follow the tables. index.h gives their keys. */
enum {
    INDEX_IDS = TABLE_COUNT,
    INDEX_LINKS,
    INDEX_MEMBERS,
    INDEX_COMMUNITIES,
    INDEX_NODE_MOVES, /* From here on they lead into the history. */
    INDEX_COMMUNITY_MOVES,
    INDEX_LINEAGE,
    STACK_COUNT
};

/* A commit's runs are numbered commit × STACK_COUNT + stack, and the outputs of merges from here on. */
#define FIRST_MERGED_RUN (UINT64_C(1) << 55)

/* The runs of one table or index, oldest first. */
struct stack {
    struct run *runs;
    size_t count, capacity;
};

/* A zeroed one is that of an empty store. */
struct ledger {
    uint64_t commit, released;
    uint64_t merged;               /* No run of a later commit was merged. At most `released`. */
    uint64_t merges;               /* Begun so far. */
    uint64_t pages, pages_dropped; /* The history holds the pages after the second, up to the first. */
    uint64_t dropped, dropped_us;  /* The seq and the time of the last change that it no longer holds. */
    uint64_t history_bytes;
    struct stack stacks[STACK_COUNT];
};

void ledger_free(struct ledger *ledger);

/* While a snapshot is being put into a store, a value under this key stands in place of the ledger. */
static const struct key LEDGER_ABSENT = {1, 0};

/* Make it that of a graph with no history, or with no rows either. `head` is that of its last commit.
 * `dropped_us` is left to the caller; after a drop it means nothing, as the clock begins anew. */
void ledger_forget(struct ledger *ledger, const struct head *head, bool rows);

void ledger_encode(const struct ledger *ledger, struct buffer *blob);
void run_encode(const struct run *run, struct buffer *out);
struct run run_decode(struct cursor *in);

/* Inside a transaction. `blob` is working space. */
enum accrete_status ledger_read(struct disk *disk, struct ledger *ledger, struct buffer *blob,
                                struct accrete_error *error);
enum accrete_status ledger_write(struct disk *disk, const struct ledger *ledger, struct buffer *blob,
                                 struct accrete_error *error);

/* Pointers to the stack's runs do not survive these. */
enum accrete_status stack_insert(struct stack *stack, size_t at, struct run run, struct accrete_error *error);
void stack_remove(struct stack *stack, size_t at, size_t count);

static inline enum accrete_status ledger_scan(const struct ledger *ledger, size_t stack, struct disk *disk,
                                              struct scan *scan, struct accrete_error *error)
{
    return scan_open(scan, disk, ledger->stacks[stack].runs, ledger->stacks[stack].count, error);
}

#endif
