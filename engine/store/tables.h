/* The rows on disk: tables, overlaid by a journal that holds one run of each table for each commit.
 *
 * Both keep rows in page-sized chunks under the key (commit, table and last slot); the tables use commit 0.
 * A merge reads a slice of slots at a time, later runs over earlier ones. Loading visits its rows; folding
 * writes back the blocks that the journal touched. Folding a run twice is harmless.
 */
#ifndef ACCRETE_STORE_TABLES_H
#define ACCRETE_STORE_TABLES_H

#include "store/disk.h"
#include "store/rows.h"

enum { BLOCK_SLOTS = 256, SLICE_BLOCKS = 64, SLICE_SLOTS = BLOCK_SLOTS * SLICE_BLOCKS };

/* A place in a merge of the commits from `first` to `last`. */
struct merge {
    uint64_t first, last;
    enum table table;
    uint64_t slot; /* The start of the next slice. */
};

struct slice {
    struct accrete_text rows[SLICE_SLOTS]; /* NULL bytes where no row was met. */
    bool touched[SLICE_BLOCKS];
    struct buffer block;
};

enum accrete_status tables_write_run(struct disk *disk, uint64_t commit, enum table table,
                                     struct accrete_text run, struct accrete_error *error);

/* Load the tables and the commits from `first` to `last` into an empty engine, inside engine_guard. Adds
 * the bytes that it read to *bytes. */
enum accrete_status tables_load(struct disk *disk, struct slice *slice, uint64_t first, uint64_t last,
                                const struct head *head, struct accrete *engine, uint64_t *bytes,
                                struct accrete_error *error);

/* Fold one slice and step the merge on; it is done when its table is TABLE_COUNT. Adds the bytes that it
 * read from the journal to *folded, and updates *table_bytes. */
enum accrete_status tables_fold(struct disk *disk, struct slice *slice, struct merge *merge, uint64_t *folded,
                                uint64_t *table_bytes, struct accrete_error *error);

#endif
