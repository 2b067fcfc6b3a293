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

bool store_parse_head(struct accrete_store *store)
{
    struct cursor in = cursor_over(buffer_text(&store->head_bytes));
    head_read(&in, &store->head);
    store->position = cursor_text(&in);
    return !in.failed;
}

enum accrete_status store_read_ledger(struct accrete_store *store, struct ledger *ledger,
                                      struct accrete_error *error)
{
    uint64_t number = 0;
    TRY(disk_get_blob(&store->disk, SHELF_LEDGER, &number, &store->blob, error));
    struct cursor in = cursor_over(buffer_text(&store->blob));
    ledger->commit = cursor_number(&in);
    ledger->released = cursor_number(&in);
    ledger->folded = cursor_number(&in);
    ledger->dropped = cursor_number(&in);
    ledger->table_bytes = cursor_number(&in);
    ledger->journal_bytes = cursor_number(&in);
    ledger->history_bytes = cursor_number(&in);
    if (!in.failed || store->blob.length == 0) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "its ledger cannot be read");
}

static enum accrete_status read_state(void *context, struct accrete_error *error)
{
    struct accrete_store *store = context;
    struct ledger *ledger = &store->progress.ledger;
    TRY(store_read_ledger(store, ledger, error));
    store->released = ledger->released;
    store->progress.littered = ledger->commit > 0;

    uint64_t number = ledger->commit;
    TRY(disk_get_blob(&store->disk, SHELF_HEADS, &number, &store->head_bytes, error));
    if (ledger->commit == 0 && store->head_bytes.length == 0) return ACCRETE_OK;
    if (number != ledger->commit || !store_parse_head(store))
        return error_set(error, ACCRETE_CORRUPT, "its last commit cannot be read");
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
    buffer_free(&store->head_bytes);
    buffer_free(&store->scratch);
    buffer_free(&store->blob);
    buffer_free(&store->slice.block);
    free(store->directory);
    free(store);
}

struct accrete_store_state accrete_store_state(const struct accrete_store *store)
{
    return (struct accrete_store_state){
        .commit = store->progress.ledger.commit,
        .released = store->released,
        .seq = store->head.totals[TOTAL_SEQ],
        .dropped = store->progress.ledger.dropped,
        .position = store->position,
        .settings = store->head.settings,
    };
}

struct loading {
    struct accrete_store *store;
    struct accrete *engine;
};

static enum accrete_status load_rows(struct accrete *engine, void *context, struct accrete_error *error)
{
    struct accrete_store *store = context;
    const struct ledger *ledger = &store->progress.ledger;
    uint64_t bytes = 0;
    TRY(tables_load(&store->disk, &store->slice, ledger->folded + 1, ledger->commit, &store->head, engine,
                    &bytes, error));
    /* Checksums cannot show that a value is missing, and older rows would stand in for its own. */
    if (bytes == ledger->table_bytes + ledger->journal_bytes) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "some of its rows are missing");
}

static enum accrete_status load_guarded(void *context, struct accrete_error *error)
{
    const struct loading *loading = context;
    struct ledger now;
    TRY(store_read_ledger(loading->store, &now, error));
    if (memcmp(&now, &loading->store->progress.ledger, sizeof now) != 0)
        return error_set(error, ACCRETE_FAILED,
                         "it was written to after its changes were read; open it again");
    return engine_guard(loading->engine, load_rows, loading->store, error);
}

enum accrete_status accrete_store_load(struct accrete_store *store, const struct accrete_settings *settings,
                                       struct accrete **engine, struct accrete_error *error)
{
    *engine = NULL;
    const bool used = store->progress.ledger.commit > 0;
    const struct accrete_settings own = used ? store->head.settings : accrete_default_settings();
    if (used && settings != NULL && settings_compare(&own, settings, error) != ACCRETE_OK)
        return error_set(
            error, ACCRETE_BAD_SETTING,
            "store %s %s; its communities depend on that, so leave the option out or use a new store",
            store->directory, error->message);
    struct loading loading = {.store = store};
    TRY(accrete_create(settings != NULL ? settings : &own, &loading.engine, error));
    loading.engine->stored = true;
    const enum accrete_status status =
        used ? disk_read(&store->disk, load_guarded, &loading, error) : ACCRETE_OK;
    if (status == ACCRETE_OK)
        *engine = loading.engine;
    else
        accrete_destroy(loading.engine);
    return store_explain(store->directory, status, error);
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
    const uint64_t last = store->progress.ledger.commit;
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
