/* The history on disk: the changes, cut into numbered pages that can each be read alone. */
#ifndef ACCRETE_STORE_PAGES_H
#define ACCRETE_STORE_PAGES_H

#include "store/index.h"

struct page_of_changes {
    struct change_place first; /* Before its first change. Its bytes lie in the blob that it was read into. */
    uint64_t last_seq;
    int64_t last_us;
    bool ends_event;
};

struct pages_added {
    uint64_t last, bytes;
};

/* All of these work inside a transaction. */

/* Add a commit's changes after page `added->last`, and their index entries to the sorters. */
enum accrete_status pages_write(struct disk *disk, struct pages_added *added, struct accrete_text changes,
                                struct radix sorters[HISTORY_INDEXES], struct buffer *blob,
                                struct accrete_error *error);

enum accrete_status pages_read(struct disk *disk, uint64_t number, struct buffer *blob,
                               struct page_of_changes *page, struct accrete_error *error);

/* The number of the page that holds the change after `seq`, which is kept. */
enum accrete_status pages_find(struct disk *disk, const struct ledger *ledger, uint64_t seq,
                               struct buffer *blob, uint64_t *number, struct accrete_error *error);

/* Visit the changes after `seq` up to `last_seq`, which are kept. */
enum accrete_status pages_each_change(struct disk *disk, const struct ledger *ledger, uint64_t seq,
                                      uint64_t last_seq, struct buffer *blob, accrete_change_visitor *visit,
                                      void *context, struct accrete_error *error);

/* Drop the oldest events, up to `last_seq` and about `bytes` of them, while the history is over `bytes_max`.
 */
enum accrete_status pages_trim(struct disk *disk, struct ledger *ledger, uint64_t last_seq, uint64_t bytes,
                               uint64_t bytes_max, struct buffer *blob, struct accrete_error *error);

/* These two need no transaction. */
enum accrete_status page_parse(struct accrete_text bytes, struct page_of_changes *page,
                               struct accrete_error *error);

/* Visit the changes after *seq up to `last_seq`, counting *seq on. The page must hold the first of them. */
enum accrete_status page_visit(const struct page_of_changes *page, uint64_t *seq, uint64_t last_seq,
                               accrete_change_visitor *visit, void *context, struct accrete_error *error);

#endif
