/* Looks into a store, and damages it. Apart from the harness, whose names clash with the engine's own. */
#ifndef ACCRETE_TESTS_STORE_INSIDES_H
#define ACCRETE_TESTS_STORE_INSIDES_H

#include "accrete.h"

struct insides {
    bool merging;
    uint64_t merged, map_moves;
    uint64_t most_runs, most_bytes; /* In any one table or index. */
    size_t indexes;
};

struct insides store_insides(const struct accrete_store *store);

/* Make writes split their transactions after this many bytes, until the store is closed. */
void store_split_after(struct accrete_store *store, size_t bytes);

/* Make writes ask for too little room beforehand, until the store is closed. */
void store_skimp_on_room(struct accrete_store *store);

/* Of all values, of all graphs. */
size_t store_count_bytes(struct accrete_store *store);

/* Lose the first chunk of an index's last run, or else make the ledger forget that run. Reopen afterwards. */
enum accrete_status store_damage_index(struct accrete_store *store, size_t index, bool lose_chunk,
                                       struct accrete_error *error);

#endif
