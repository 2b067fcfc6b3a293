#include "store/catalog.h"

#include <xxhash.h>

/* So that it begins unlike the position of any source, to a reader that has chosen the graph. */
enum { POSITION_GRAPH = 'G' };

struct key catalog_key(struct accrete_text name, uint32_t graph)
{
    return (struct key){XXH3_64bits(name.bytes, name.length), graph};
}

enum accrete_status catalog_find(struct disk *disk, struct accrete_text name, uint32_t *graph,
                                 struct accrete_error *error)
{
    *graph = 0;
    disk->graph = CATALOG_GRAPH;
    struct found found;
    for (struct key key = catalog_key(name, 0); *graph == 0; key.part = found.key.part + 1) {
        TRY(disk_seek(disk, SHELF_NAMES, key, &found, error));
        if (!found.exists || found.key.number != key.number) break;
        if (text_equal(found.value, name)) *graph = (uint32_t)found.key.part;
    }
    return ACCRETE_OK;
}

enum accrete_status catalog_read_live(struct disk *disk, struct accrete_text name, struct ledger *ledger,
                                      struct heading *last, bool *found, struct accrete_error *error)
{
    *found = false;
    disk->graph = 0;
    TRY(ledger_read(disk, ledger, &last->bytes, error));
    const uint64_t released = disk->released > ledger->released ? disk->released : ledger->released;
    uint32_t graph = 0;
    TRY(catalog_find(disk, name, &graph, error));
    if (graph == 0) return ACCRETE_OK;
    disk->graph = graph;
    TRY(store_read_state(disk, ledger, last, error));
    if (ledger->commit == 0)
        return error_set(error, ACCRETE_CORRUPT, "graph %s is missing", quote(name).text);
    const struct graph_position position = graph_position_of(last);
    if (position.shard_commit <= released) ledger->released = ledger->commit;
    *found = !position.dropped;
    return ACCRETE_OK;
}

void graph_position_write(struct graph_position position, struct buffer *out)
{
    char bytes[3 * VARINT_MAX];
    char *end = varint_write(bytes, POSITION_GRAPH);
    end = varint_write(end, position.shard_commit);
    end = varint_write(end, position.dropped);
    buffer_put_text(out, (struct accrete_text){bytes, (size_t)(end - bytes)});
}

struct graph_position graph_position_of(const struct heading *heading)
{
    struct cursor in = cursor_over(heading->position);
    if (cursor_number(&in) != POSITION_GRAPH) return (struct graph_position){0};
    const uint64_t shard_commit = cursor_number(&in);
    return (struct graph_position){shard_commit, cursor_number(&in) != 0};
}

enum { LINE_NEW = 1, LINE_DROPPED = 2 };

void roster_add(struct buffer *roster, struct roster_line line)
{
    buffer_put_number(roster, line.graph);
    buffer_put_number(roster, (line.is_new ? LINE_NEW : 0U) | (line.dropped ? LINE_DROPPED : 0U));
    buffer_put_text(roster, line.name);
}

static enum accrete_status walk(struct disk *disk, struct accrete_text roster, roster_visitor *visit,
                                void *context, struct accrete_error *error)
{
    for (struct cursor in = cursor_over(roster); cursor_has_more(&in);) {
        struct roster_line line = {.graph = (uint32_t)cursor_number(&in)};
        const uint64_t flags = cursor_number(&in);
        line.is_new = (flags & LINE_NEW) != 0;
        line.dropped = (flags & LINE_DROPPED) != 0;
        line.name = cursor_text(&in);
        if (in.failed || line.graph == 0 || line.graph == CATALOG_GRAPH)
            return error_set(error, ACCRETE_CORRUPT, "the list of its last commit's graphs cannot be read");
        disk->graph = line.graph;
        TRY(visit(context, line, error));
    }
    return ACCRETE_OK;
}

/* There is one roster at most. Visit it if its commit is from `first` to `last`. */
static enum accrete_status walk_within(struct disk *disk, uint64_t first, uint64_t last,
                                       roster_visitor *visit, void *context, struct accrete_error *error)
{
    struct buffer roster = {0};
    disk->graph = CATALOG_GRAPH;
    enum accrete_status status = disk_get_blob(disk, SHELF_ROSTERS, &first, &roster, error);
    if (status == ACCRETE_OK && first <= last)
        status = walk(disk, buffer_text(&roster), visit, context, error);
    buffer_free(&roster);
    disk->graph = 0;
    return status;
}

enum accrete_status roster_each(struct disk *disk, uint64_t commit, roster_visitor *visit, void *context,
                                struct accrete_error *error)
{
    return disk->is_shard ? walk_within(disk, commit, commit, visit, context, error) : ACCRETE_OK;
}

/* Its last head stays, so that no seq or id is given out twice. */
static enum accrete_status purge(void *context, struct roster_line line, struct accrete_error *error)
{
    struct accrete_store *store = context;
    if (!line.dropped) return ACCRETE_OK;
    TRY(store_enter(store, line.graph, error));
    ledger_forget(&store->draft, &store->entered.head, true);
    TRY(disk_delete(&store->disk, SHELF_RUNS, (struct key){0, 0}, (struct key){NO_KEY, 0}, error));
    TRY(disk_delete(&store->disk, SHELF_CHANGES, (struct key){0, 0}, (struct key){NO_KEY, 0}, error));
    return store_write_draft(store, error);
}

enum accrete_status roster_release(struct accrete_store *store, uint64_t released,
                                   struct accrete_error *error)
{
    struct disk *disk = &store->disk;
    if (!disk->is_shard) return ACCRETE_OK;
    TRY(walk_within(disk, 0, released, purge, store, error));
    disk->graph = CATALOG_GRAPH;
    const enum accrete_status status =
        disk_delete(disk, SHELF_ROSTERS, (struct key){0, 0}, (struct key){released, NO_KEY}, error);
    disk->graph = 0;
    return status;
}
