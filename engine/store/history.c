/* Reading the stored changes. A visitor may wait for ever on a pipe, and while a transaction is open the
 * writer can reuse no page. So changes are copied out ahead, and none is open while they are visited. */
#include "store/store.h"
#include "support/error.h"

#include <inttypes.h>

/* Also a reader's head start on a writer that is dropping the oldest changes. */
enum { READ_AHEAD_BYTES = 16 << 20 };

struct walk {
    struct accrete_store *store;
    uint64_t seq, last_seq; /* The changes after the first, up to the second, are still to be visited. */
    accrete_change_visitor *visit;
    void *context;
};

static enum accrete_status missing(const struct walk *walk, struct accrete_error *error)
{
    return error_set(error, ACCRETE_CORRUPT, "change %" PRIu64 " is missing", walk->seq + 1);
}

/* Fill `scratch` with the next commits' changes, each as a text. */
static enum accrete_status read_ahead(void *context, struct accrete_error *error)
{
    const struct walk *walk = context;
    struct accrete_store *store = walk->store;
    struct ledger now;
    TRY(store_read_ledger(store, &now, error));
    if (now.dropped > walk->seq)
        return error_set(error, ACCRETE_FAILED,
                         "its writer dropped the changes from seq %" PRIu64
                         " on before they were read; read faster, or raise --history",
                         walk->seq + 1);
    buffer_clear(&store->scratch);
    for (uint64_t seq = walk->seq; seq < walk->last_seq && store->scratch.length < READ_AHEAD_BYTES;) {
        seq++;
        TRY(disk_get_blob(&store->disk, SHELF_CHANGES, &seq, &store->blob, error));
        if (store->blob.length == 0 || seq > walk->last_seq) break;
        buffer_put_text(&store->scratch, buffer_text(&store->blob));
        if (store->scratch.failed) return error_no_memory(error);
    }
    return store->scratch.length > 0 ? ACCRETE_OK : missing(walk, error);
}

static enum accrete_status visit_next(void *context, const struct accrete_change *change,
                                      struct accrete_error *error)
{
    struct walk *walk = context;
    if (change->seq != walk->seq + 1) return missing(walk, error);
    walk->seq++;
    return walk->visit(walk->context, change, error);
}

static enum accrete_status visit_read(struct walk *walk, struct accrete_error *error)
{
    const uint64_t first = walk->seq;
    for (struct cursor in = cursor_over(buffer_text(&walk->store->scratch)); cursor_has_more(&in);)
        TRY(change_log_read(cursor_text(&in), first, visit_next, walk, error));
    return walk->seq > first ? ACCRETE_OK : missing(walk, error);
}

enum accrete_status history_walk(struct accrete_store *store, uint64_t after_seq, bool keep_snapshot,
                                 accrete_change_visitor *visit, void *context, struct accrete_error *error)
{
    const struct accrete_store_state state = accrete_store_state(store);
    struct walk walk = {store, after_seq > state.dropped ? after_seq : state.dropped, state.seq, visit,
                        context};
    while (walk.seq < walk.last_seq) {
        TRY(store_explain(store->directory, disk_read(&store->disk, read_ahead, &walk, error), error));
        if (!keep_snapshot) disk_let_go(&store->disk);
        const enum accrete_status status = visit_read(&walk, error);
        if (status == ACCRETE_CORRUPT) return store_explain(store->directory, status, error);
        TRY(status);
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_store_each_change(struct accrete_store *store, uint64_t after_seq,
                                              accrete_change_visitor *visit, void *context,
                                              struct accrete_error *error)
{
    return history_walk(store, after_seq, false, visit, context, error);
}
