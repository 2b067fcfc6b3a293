/* Loading a store's tables into an engine. */
#include "store/store.h"

enum { BATCH_ROWS = 2048, BATCH_BYTES = 32 << 10 };

/* Rows are copied out of the scan, so that memory can be fetched for those ahead. */
struct batch {
    size_t count;
    uint32_t slots[BATCH_ROWS];
    struct accrete_text rows[BATCH_ROWS];
    struct edge ends[BATCH_ROWS];
    char bytes[BATCH_BYTES + ACCRETE_ID_MAX];
};

struct loading {
    struct disk *disk;
    const struct ledger *ledger;
    const struct head *head;
    struct accrete *engine;
    struct scan scan; /* Here, because a failed allocation leaves by a jump. */
};

static enum accrete_status fill(struct batch *batch, struct scan *scan, struct accrete_error *error)
{
    batch->count = 0;
    for (size_t used = 0; scan->key != NO_KEY && batch->count < BATCH_ROWS && used <= BATCH_BYTES;) {
        const size_t length = scan->value.length;
        if (length > 0) {
            batch->slots[batch->count] = scan->key <= UINT32_MAX ? (uint32_t)scan->key : 0;
            batch->rows[batch->count++] = (struct accrete_text){batch->bytes + used, length};
            /* Most rows are edges, too short to be worth a call. A checksum always follows them. */
            if (length <= CHECKSUM_BYTES)
                memcpy(batch->bytes + used, scan->value.bytes, CHECKSUM_BYTES);
            else
                memcpy(batch->bytes + used, scan->value.bytes, length);
            used += length;
        }
        TRY(scan_next(scan, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status load_table(struct loading *loading, enum table table, struct accrete_error *error)
{
    struct batch batch;
    scan_close(&loading->scan);
    TRY(ledger_scan(loading->ledger, table, loading->disk, &loading->scan, error));
    TRY(scan_seek(&loading->scan, 0, error));
    while (loading->scan.key != NO_KEY) {
        TRY(fill(&batch, &loading->scan, error));
        for (size_t i = 0; table == TABLE_EDGES && i < batch.count; i++)
            batch.ends[i] = restore_peek_ends(loading->engine, batch.rows[i]);
        for (size_t i = 0; i < batch.count; i++) {
            if (table == TABLE_EDGES) restore_fetch_edges(loading->engine, batch.ends + i, batch.count - i);
            TRY(restore_row(loading->engine, loading->head, table, batch.slots[i], batch.rows[i], error));
        }
    }
    return restore_table_end(loading->engine, loading->head, table, error);
}

static enum accrete_status load_tables(struct accrete *engine, void *context, struct accrete_error *error)
{
    struct loading *loading = context;
    restore_begin(engine, loading->head);
    for (enum table table = 0; table < TABLE_COUNT; table++) TRY(load_table(loading, table, error));
    return restore_finish(engine, loading->head, error);
}

enum accrete_status store_load(struct disk *disk, const struct ledger *ledger, const struct head *head,
                               const struct accrete_settings *settings, struct accrete **engine,
                               struct accrete_error *error)
{
    struct loading loading = {.disk = disk, .ledger = ledger, .head = head};
    TRY(accrete_create(settings, &loading.engine, error));
    loading.engine->stored = true;
    const enum accrete_status status =
        head != NULL ? engine_guard(loading.engine, load_tables, &loading, error) : ACCRETE_OK;
    scan_close(&loading.scan);
    if (status == ACCRETE_OK)
        *engine = loading.engine;
    else
        accrete_destroy(loading.engine);
    return status;
}

struct request {
    struct accrete_store *store;
    const struct accrete_settings *settings;
    struct accrete **engine;
};

static enum accrete_status load_last(void *context, struct accrete_error *error)
{
    const struct request *request = context;
    struct accrete_store *store = request->store;
    TRY(store_read_draft(store, error));
    return store_load(&store->disk, &store->draft, &store->last.head, request->settings, request->engine,
                      error);
}

enum accrete_status accrete_store_load(struct accrete_store *store, const struct accrete_settings *settings,
                                       struct accrete **engine, struct accrete_error *error)
{
    *engine = NULL;
    const bool used = store->ledger.commit > 0;
    const struct accrete_settings own = used ? store->last.head.settings : accrete_default_settings();
    if (used && settings != NULL && settings_compare(&own, settings, error) != ACCRETE_OK)
        return error_set(
            error, ACCRETE_BAD_SETTING,
            "store %s %s; its communities depend on that, so leave the option out or use a new store",
            store->directory, error->message);
    struct request request = {store, settings != NULL ? settings : &own, engine};
    if (!used) return store_load(NULL, NULL, NULL, request.settings, engine, error);
    TRY(settings_check(request.settings, error));
    return store_explain(store->directory, disk_read(&store->disk, load_last, &request, error), error);
}
