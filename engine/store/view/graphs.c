/* Finding, listing and loading the graphs of a shard. */
#include "store/catalog.h"
#include "store/view/view.h"

/* One piece of work on a shard, with room to read a graph's state into. */
struct errand {
    struct disk *disk;
    struct ledger ledger;
    struct heading last;
    struct accrete_text name;
    bool found;
    const struct accrete_settings *settings;
    struct accrete **engine;
    graph_visitor *visit;
    void *context;
};

static enum accrete_status run(struct errand *errand, const char *directory, disk_work *work,
                               struct accrete_error *error)
{
    const enum accrete_status status = disk_read(errand->disk, work, errand, error);
    return store_explain(directory, status, error);
}

static void finish(struct errand *errand)
{
    ledger_free(&errand->ledger);
    buffer_free(&errand->last.bytes);
}

static enum accrete_status load(void *context, struct accrete_error *error)
{
    struct errand *errand = context;
    bool live = false;
    TRY(catalog_read_live(errand->disk, errand->name, &errand->ledger, &errand->last, &live, error));
    errand->found = errand->disk->graph != CATALOG_GRAPH;
    /* The rows of a dropped graph stay until the drop is released. */
    if (!live) ledger_forget(&errand->ledger, &errand->last.head, true);
    return store_load(errand->disk, &errand->ledger, errand->found ? &errand->last.head : NULL,
                      errand->settings, errand->engine, error);
}

enum accrete_status viewer_load_graph(struct accrete_viewer *viewer, struct accrete_text name,
                                      const struct accrete_settings *settings, struct accrete **engine,
                                      bool *known, struct accrete_error *error)
{
    *engine = NULL;
    struct disk disk = disk_share(&viewer->disk);
    struct errand errand = {.disk = &disk, .name = name, .settings = settings, .engine = engine};
    const enum accrete_status status = run(&errand, viewer->directory, load, error);
    *known = errand.found;
    finish(&errand);
    return status;
}

static enum accrete_status choose(void *context, struct accrete_error *error)
{
    struct errand *errand = context;
    return catalog_read_live(errand->disk, errand->name, &errand->ledger, &errand->last, &errand->found,
                             error);
}

enum accrete_status store_choose_graph(struct accrete_store *store, struct accrete_text name, bool *found,
                                       struct accrete_error *error)
{
    const uint32_t before = store->disk.graph;
    struct errand errand = {.disk = &store->disk, .name = name};
    const enum accrete_status status = run(&errand, store->directory, choose, error);
    *found = status == ACCRETE_OK && errand.found;
    if (*found) {
        struct errand replaced = {.ledger = store->ledger, .last = store->last};
        store->ledger = errand.ledger;
        store->last = errand.last;
        store->released = errand.ledger.released;
        finish(&replaced);
    } else {
        store->disk.graph = before;
        finish(&errand);
    }
    return status;
}

static enum accrete_status list(void *context, struct accrete_error *error)
{
    struct errand *errand = context;
    struct disk *disk = errand->disk;
    TRY(ledger_read(disk, &errand->ledger, &errand->last.bytes, error)); /* It fails during a restore. */
    struct found name;
    for (struct key key = {0, 0};; key = (struct key){name.key.number, name.key.part + 1}) {
        disk->graph = CATALOG_GRAPH;
        TRY(disk_seek(disk, SHELF_NAMES, key, &name, error));
        if (!name.exists) return ACCRETE_OK;
        disk->graph = (uint32_t)name.key.part;
        TRY(store_read_state(disk, &errand->ledger, &errand->last, error));
        if (graph_position_of(&errand->last).dropped) continue;
        const struct accrete_stats stats = head_stats(&errand->last.head);
        TRY(errand->visit(errand->context, name.value, &stats, error));
    }
}

enum accrete_status viewer_each_graph(struct accrete_viewer *viewer, graph_visitor *visit, void *context,
                                      struct accrete_error *error)
{
    struct disk disk = disk_share(&viewer->disk);
    struct errand errand = {.disk = &disk, .visit = visit, .context = context};
    const enum accrete_status status = run(&errand, viewer->directory, list, error);
    finish(&errand);
    return status;
}

static enum accrete_status keep_name(void *context, struct accrete_text name,
                                     const struct accrete_stats *stats, struct accrete_error *error)
{
    (void)stats;
    struct buffer *names = context;
    buffer_put_text(names, name);
    return names->failed ? error_no_memory(error) : ACCRETE_OK;
}

enum accrete_status viewer_list_graphs(struct accrete_viewer *viewer, struct buffer *names,
                                       struct accrete_error *error)
{
    return viewer_each_graph(viewer, keep_name, names, error);
}
