#include "site.h"

#include <stdlib.h>

struct site *site_create(bool is_shard, uint64_t history_bytes)
{
    struct site *site = allocate(1, sizeof *site);
    *site =
        (struct site){.is_shard = is_shard, .history_bytes = history_bytes, .directory = directory_make()};
    site_reopen(site);
    return site;
}

void site_destroy(struct site *site)
{
    site_close(site);
    directory_remove(site->directory);
    free(site);
}

void site_close(struct site *site)
{
    accrete_viewer_close(site->viewer);
    accrete_store_close(site->store);
    site->viewer = NULL;
    site->store = NULL;
}

void site_reopen(struct site *site)
{
    site_close(site);
    site_ok(site, site->is_shard
                      ? shard_open(site->directory, &site->store, &site->error)
                      : accrete_store_open(site->directory, ACCRETE_WRITE, &site->store, &site->error));
    accrete_store_keep_history(site->store, site->history_bytes);
    site_ok(site, accrete_store_viewer(site->store, &site->viewer, &site->error));
}

uint64_t site_commit(const struct site *site)
{
    return accrete_store_state(site->store).commit;
}

void site_release(struct site *site)
{
    accrete_store_release(site->store, site_commit(site));
}

void site_fold(struct site *site)
{
    site_release(site);
    for (bool more = true; more;) site_ok(site, accrete_store_tidy(site->store, &more, &site->error));
}

void site_write(struct site *site, const struct accrete_settings *settings, const struct graph_commit *graphs,
                size_t count, struct accrete_text position)
{
    const struct accrete_text rejects = text_of("a reject");
    site_ok(site, site->is_shard
                      ? shard_write(site->store, settings, graphs, count, position, rejects, &site->error)
                      : accrete_store_write(site->store, graphs->commit, position, rejects, &site->error));
}

struct accrete *site_load(struct site *site, struct accrete_text name,
                          const struct accrete_settings *settings)
{
    struct accrete *engine = NULL;
    bool known = false;
    site_ok(site, site->is_shard
                      ? viewer_load_graph(site->viewer, name, settings, &engine, &known, &site->error)
                      : accrete_store_load(site->store, settings, &engine, &site->error));
    if (site->is_shard && accrete_stats(engine).events > 0) assert_true(known);
    return engine;
}

struct accrete_view *site_view(struct site *site, struct accrete_text name)
{
    struct accrete_view *view = NULL;
    site_ok(site, site->is_shard ? viewer_open_graph(site->viewer, name, &view, &site->error)
                                 : accrete_view_open(site->viewer, &view, &site->error));
    return view;
}

void site_give_entry(struct site *site, struct buffer *out)
{
    struct buffer before = {0};
    site_ok(site, replica_entry(site->store, out, &before, &site->error));
    buffer_free(&before);
}

void site_give_snapshot(struct site *site, uint64_t history_bytes, struct buffer *out)
{
    struct replica_snapshot *snapshot = NULL;
    site_ok(site, replica_snapshot_open(site->store, history_bytes, &snapshot, &site->error));
    for (bool last = false; !last;)
        site_ok(site, replica_snapshot_next(snapshot, 1000, out, &last, &site->error));
    replica_snapshot_close(snapshot);
}
