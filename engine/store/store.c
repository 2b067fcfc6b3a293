/* Opening a store and reading from it. */
#include "store/store.h"

#include "support/error.h"

#include <stdlib.h>

enum accrete_status store_explain(const char *directory, enum accrete_status status,
                                  struct accrete_error *error)
{
    if (status == ACCRETE_OK) return status;
    if (status != ACCRETE_CORRUPT) return error_set(error, status, "store %s: %s", directory, error->message);
    return error_set(error, status,
                     "store %s is damaged: %s; put a good copy in its place, or remove it and have it "
                     "rebuilt from its changelog or its input",
                     directory, error->message);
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
    if (ledger->commit == 0 && last->bytes.length == 0) {
        *last = (struct heading){.bytes = last->bytes};
        return ACCRETE_OK;
    }
    if (number != ledger->commit || !heading_parse(last))
        return error_set(error, ACCRETE_CORRUPT, "its last commit cannot be read");
    return ACCRETE_OK;
}

enum accrete_status store_read_heading(struct disk *disk, uint64_t commit, struct heading *heading,
                                       struct accrete_error *error)
{
    uint64_t found = commit;
    TRY(disk_get_blob(disk, SHELF_HEADS, &found, &heading->bytes, error));
    return found == commit && heading_parse(heading)
               ? ACCRETE_OK
               : error_set(error, ACCRETE_CORRUPT, "a commit is missing");
}

enum accrete_status store_read_seq(struct disk *disk, uint64_t commit, struct buffer *blob, uint64_t *seq,
                                   struct accrete_error *error)
{
    struct heading heading = {.bytes = *blob};
    const enum accrete_status status =
        commit > 0 ? store_read_heading(disk, commit, &heading, error) : ACCRETE_OK;
    *blob = heading.bytes;
    *seq = heading.head.totals[TOTAL_SEQ];
    return status;
}

enum accrete_status store_read_draft(struct accrete_store *store, struct accrete_error *error)
{
    TRY(ledger_read(&store->disk, &store->draft, &store->blob, error));
    if (store->draft.commit == store->ledger.commit) return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED, "it was written to after its changes were read; open it again");
}

void store_adopt_draft(struct accrete_store *store)
{
    const struct ledger spare = store->ledger;
    store->ledger = store->draft;
    store->draft = spare;
}

enum accrete_status store_write_draft(struct accrete_store *store, struct accrete_error *error)
{
    const struct key start = {0, 0};
    const uint64_t released = store->draft.released;
    if (store->disk.graph == 0)
        TRY(disk_delete(&store->disk, SHELF_REJECTS, start, (struct key){released + 1, 0}, error));
    TRY(disk_delete(&store->disk, SHELF_HEADS, start, (struct key){released, 0}, error));
    return ledger_write(&store->disk, &store->draft, &store->blob, error);
}

enum accrete_status store_enter(struct accrete_store *store, uint32_t graph, struct accrete_error *error)
{
    store->disk.graph = graph;
    TRY(store_read_state(&store->disk, &store->draft, &store->entered, error));
    store->draft.released = store->draft.commit;
    return ACCRETE_OK;
}

static enum accrete_status is_half_restored(struct disk *disk, bool *half, struct accrete_error *error)
{
    struct found mark;
    TRY(disk_seek(disk, SHELF_LEDGER, LEDGER_ABSENT, &mark, error));
    *half = mark.exists;
    return ACCRETE_OK;
}

/* To its writer, a store with half a snapshot is empty. */
static enum accrete_status read_own_state(struct disk *disk, struct ledger *ledger, struct heading *last,
                                          bool *half_restored, struct accrete_error *error)
{
    disk->graph = 0;
    TRY(is_half_restored(disk, half_restored, error));
    if (!*half_restored) return store_read_state(disk, ledger, last, error);
    ledger_free(ledger);
    *ledger = (struct ledger){0};
    *last = (struct heading){.bytes = last->bytes};
    return ACCRETE_OK;
}

static enum accrete_status read_state(void *context, struct accrete_error *error)
{
    struct accrete_store *store = context;
    struct disk *disk = &store->disk;
    TRY(disk->writable ? read_own_state(disk, &store->ledger, &store->last, &store->half_restored, error)
                       : store_read_state(disk, &store->ledger, &store->last, error));
    store->disk.mapping->released = store->released = store->ledger.released;
    return ACCRETE_OK;
}

struct reworking {
    struct accrete_store *store;
    disk_work *work;
    void *context;
    bool half_restored;
};

/* The new state is read before the commit, so that nothing can fail once the write is durable. */
static enum accrete_status rework(void *context, struct accrete_error *error)
{
    struct reworking *reworking = context;
    struct accrete_store *store = reworking->store;
    store->disk.graph = 0;
    if (!store->half_restored) TRY(store_read_draft(store, error));
    TRY(reworking->work(reworking->context, error));
    return read_own_state(&store->disk, &store->draft, &store->entered, &reworking->half_restored, error);
}

enum accrete_status store_rework(struct accrete_store *store, size_t bytes, disk_work *work, void *context,
                                 struct accrete_error *error)
{
    struct reworking reworking = {.store = store, .work = work, .context = context};
    store->disk.whole = true;
    const enum accrete_status status = disk_write(&store->disk, bytes, rework, &reworking, error);
    store->disk.whole = false;
    store->disk.graph = 0;
    TRY(store_explain(store->directory, status, error));
    store_adopt_draft(store);
    const struct heading spare = store->last;
    store->last = store->entered;
    store->entered = spare;
    store->disk.mapping->released = store->released = store->ledger.released;
    store->half_restored = reworking.half_restored;
    return ACCRETE_OK;
}

enum accrete_status store_open(const char *directory, enum disk_use use, struct accrete_store **store,
                               struct accrete_error *error)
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
    enum accrete_status status = disk_open(&opened->disk, directory, use, error);
    if (status == ACCRETE_OK) status = disk_read(&opened->disk, read_state, opened, error);
    if (store_explain(opened->directory, status, error) == ACCRETE_OK)
        *store = opened;
    else
        accrete_store_close(opened);
    return status;
}

enum accrete_status accrete_store_open(const char *directory, enum accrete_access access,
                                       struct accrete_store **store, struct accrete_error *error)
{
    return store_open(directory, access == ACCRETE_WRITE ? DISK_WRITE : DISK_READ, store, error);
}

void accrete_store_close(struct accrete_store *store)
{
    if (store == NULL) return;
    disk_close(&store->disk);
    ledger_free(&store->ledger);
    ledger_free(&store->draft);
    buffer_free(&store->last.bytes);
    buffer_free(&store->entered.bytes);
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
    enum accrete_status status =
        store_explain(directory, disk_open(&disk, directory, DISK_READ, error), error);
    if (status == ACCRETE_OK && (status = disk_copy(&disk, destination, error)) != ACCRETE_OK)
        error_format(error, "backup %s: %s", destination, error->message);
    disk_close(&disk);
    return status;
}
