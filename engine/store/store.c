/* Opening a store and reading from it. */
#include "store/store.h"

#include "support/error.h"

#include <stdlib.h>

enum accrete_status store_explain(const char *directory, enum accrete_status status,
                                  struct accrete_error *error)
{
    if (status == ACCRETE_OK) return status;
    if (status != ACCRETE_CORRUPT) return error_set(error, status, "store %s: %s", directory, error->message);
    return error_set(
        error, status,
        "store %s is damaged: %s; put a good copy in its place, or feed the input to a new store", directory,
        error->message);
}

bool heading_parse(struct heading *heading)
{
    struct cursor in = cursor_over(buffer_text(&heading->bytes));
    head_read(&in, &heading->head);
    heading->position = cursor_text(&in);
    return !in.failed;
}

enum accrete_status store_read_state(struct disk *disk, struct ledger *ledger, struct heading *last,
                                     struct accrete_error *error)
{
    TRY(ledger_read(disk, ledger, &last->bytes, error));
    uint64_t number = ledger->commit;
    TRY(disk_get_blob(disk, SHELF_HEADS, &number, &last->bytes, error));
    if (ledger->commit == 0 && last->bytes.length == 0) return ACCRETE_OK;
    if (number != ledger->commit || !heading_parse(last))
        return error_set(error, ACCRETE_CORRUPT, "its last commit cannot be read");
    return ACCRETE_OK;
}

enum accrete_status store_read_seq(struct disk *disk, uint64_t commit, struct buffer *blob, uint64_t *seq,
                                   struct accrete_error *error)
{
    *seq = 0;
    if (commit == 0) return ACCRETE_OK;
    uint64_t found = commit;
    TRY(disk_get_blob(disk, SHELF_HEADS, &found, blob, error));
    struct cursor in = cursor_over(buffer_text(blob));
    struct head head;
    head_read(&in, &head);
    *seq = head.totals[TOTAL_SEQ];
    return in.failed || found != commit ? error_set(error, ACCRETE_CORRUPT, "a commit is missing")
                                        : ACCRETE_OK;
}

enum accrete_status store_read_draft(struct accrete_store *store, struct accrete_error *error)
{
    TRY(ledger_read(&store->disk, &store->draft, &store->blob, error));
    if (store->draft.commit == store->ledger.commit) return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED, "it was written to after its changes were read; open it again");
}

static enum accrete_status read_state(void *context, struct accrete_error *error)
{
    struct accrete_store *store = context;
    TRY(store_read_state(&store->disk, &store->ledger, &store->last, error));
    store->released = store->ledger.released;
    return ACCRETE_OK;
}

enum accrete_status accrete_store_open(const char *directory, enum accrete_access access,
                                       struct accrete_store **store, struct accrete_error *error)
{
    *store = NULL;
    struct accrete_store *opened = calloc(1, sizeof *opened);
    if (opened != NULL) opened->directory = strdup(directory);
    if (opened == NULL || opened->directory == NULL) {
        free(opened);
        return error_no_memory(error);
    }
    for (size_t i = 0; i < HISTORY_INDEXES; i++) opened->sorters[i].pool = &opened->pool;
    opened->history_bytes_max = ACCRETE_HISTORY_DEFAULT;
    enum accrete_status status = disk_open(&opened->disk, directory, access == ACCRETE_WRITE, error);
    if (status == ACCRETE_OK) status = disk_read(&opened->disk, read_state, opened, error);
    if (store_explain(opened->directory, status, error) == ACCRETE_OK)
        *store = opened;
    else
        accrete_store_close(opened);
    return status;
}

void accrete_store_close(struct accrete_store *store)
{
    if (store == NULL) return;
    disk_close(&store->disk);
    ledger_free(&store->ledger);
    ledger_free(&store->draft);
    buffer_free(&store->last.bytes);
    buffer_free(&store->scratch);
    buffer_free(&store->blob);
    radix_pool_free(&store->pool);
    free(store->directory);
    free(store);
}

struct accrete_store_state store_state_of(const struct ledger *ledger, const struct heading *last)
{
    return (struct accrete_store_state){
        .commit = ledger->commit,
        .released = ledger->released,
        .seq = last->head.totals[TOTAL_SEQ],
        .dropped = ledger->dropped,
        .position = last->position,
        .settings = last->head.settings,
    };
}

struct accrete_store_state accrete_store_state(const struct accrete_store *store)
{
    struct accrete_store_state state = store_state_of(&store->ledger, &store->last);
    state.released = store->released;
    return state;
}

struct rejects_search {
    struct accrete_store *store;
    uint64_t commit;
};

static enum accrete_status read_rejects(void *context, struct accrete_error *error)
{
    struct rejects_search *search = context;
    return disk_get_blob(&search->store->disk, SHELF_REJECTS, &search->commit, &search->store->scratch,
                         error);
}

enum accrete_status accrete_store_each_rejects(struct accrete_store *store, uint64_t after_commit,
                                               accrete_rejects_visitor *visit, void *context,
                                               struct accrete_error *error)
{
    const uint64_t last = store->ledger.commit;
    struct rejects_search search = {store, after_commit > store->released ? after_commit : store->released};
    while (search.commit++ < last) {
        TRY(store_explain(store->directory, disk_read(&store->disk, read_rejects, &search, error), error));
        if (store->scratch.length == 0 || search.commit > last) break;
        TRY(visit(context, search.commit, buffer_text(&store->scratch), error));
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_store_backup(const char *directory, const char *destination,
                                         struct accrete_error *error)
{
    struct disk disk;
    enum accrete_status status = store_explain(directory, disk_open(&disk, directory, false, error), error);
    if (status == ACCRETE_OK && (status = disk_copy(&disk, destination, error)) != ACCRETE_OK)
        error_format(error, "backup %s: %s", destination, error->message);
    disk_close(&disk);
    return status;
}
