#include "store_insides.h"

#include "store/store.h"

#include <stdlib.h>

struct insides store_insides(const struct accrete_store *store)
{
    struct insides insides = {.merged = store->ledger.merged,
                              .map_moves = store->disk.mapping->moves,
                              .indexes = STACK_COUNT - TABLE_COUNT};
    for (const struct stack *stack = store->ledger.stacks; stack < store->ledger.stacks + STACK_COUNT;
         stack++) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < stack->count; i++) {
            insides.merging |= stack->runs[i].inputs > 0;
            bytes += stack->runs[i].bytes;
        }
        if (stack->count > insides.most_runs) insides.most_runs = stack->count;
        if (bytes > insides.most_bytes) insides.most_bytes = bytes;
    }
    return insides;
}

void store_split_after(struct accrete_store *store, size_t bytes)
{
    store->disk.dirty_bytes_max = bytes;
}

void store_skimp_on_room(struct accrete_store *store)
{
    store->disk.room_max = 0;
}

size_t store_count_bytes(struct accrete_store *store)
{
    struct accrete_error error;
    struct disk disk = disk_share(&store->disk);
    if (disk_hold(&disk, &error) != ACCRETE_OK) abort();
    size_t bytes = 0;
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++) {
        if (mdb_cursor_open(disk.txn, disk.shelves[shelf], &disk.cursors[shelf]) != MDB_SUCCESS) abort();
        for (MDB_val key, value; mdb_cursor_get(disk.cursors[shelf], &key, &value, MDB_NEXT) == MDB_SUCCESS;)
            bytes += value.mv_size;
    }
    disk_let_go(&disk);
    return bytes;
}

struct vandal {
    struct accrete_store *store;
    size_t stack;
    bool lose_chunk; /* Or else make the ledger forget the run. */
};

static enum accrete_status damage(void *context, struct accrete_error *error)
{
    const struct vandal *vandal = context;
    struct accrete_store *store = vandal->store;
    struct stack *stack = &store->ledger.stacks[vandal->stack];
    const struct run run = stack->runs[--stack->count];
    if (!vandal->lose_chunk) return ledger_write(&store->disk, &store->ledger, &store->blob, error);
    struct found first;
    TRY(disk_seek(&store->disk, SHELF_RUNS, (struct key){run.number, 0}, &first, error));
    return disk_delete(&store->disk, SHELF_RUNS, first.key, (struct key){run.number, first.key.part + 1},
                       error);
}

enum accrete_status store_damage_index(struct accrete_store *store, size_t index, bool lose_chunk,
                                       struct accrete_error *error)
{
    return disk_write(&store->disk, 0, damage, &(struct vandal){store, TABLE_COUNT + index, lose_chunk},
                      error);
}
