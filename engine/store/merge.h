/* Merging runs, so that a question reads few of them and old values do not pile up.
 *
 * A merge goes a slice at a time, and its state is in the ledger: the output speaks for the keys that it has
 * passed, and the inputs for the rest. A stack can have several under way, so small runs never wait for a
 * large merge. Only runs of released commits are merged.
 */
#ifndef ACCRETE_STORE_MERGE_H
#define ACCRETE_STORE_MERGE_H

#include "store/ledger.h"

/* `head` is that of the ledger's commit. */
bool merge_is_due(const struct ledger *ledger, const struct head *head, size_t stack);

/* Begin the merges that are due in a stack, and take each about `bytes` of input further. */
enum accrete_status merge_advance(struct disk *disk, struct ledger *ledger, const struct head *head,
                                  size_t stack, uint64_t bytes, struct accrete_error *error);

#endif
