/* Reading the stored changes. A visitor may wait for ever on a pipe, and while a transaction is open the
 * writer can reuse no page. So changes are copied out ahead, and none is open while they are visited. */
#include "store/pages.h"
#include "store/store.h"

#include <inttypes.h>

/* Also a reader's head start on a writer that is dropping the oldest changes. */
enum { READ_AHEAD_BYTES = 16 << 20 };

struct walk {
    struct accrete_store *store;
    uint64_t seq, last_seq; /* The changes after the first, up to the second, are still to be visited. */
    accrete_change_visitor *visit;
    void *context;
};

/* Fill `scratch` with the next pages, each as a text. */
static enum accrete_status read_ahead(void *context, struct accrete_error *error)
{
    const struct walk *walk = context;
    struct accrete_store *store = walk->store;
    TRY(ledger_read(&store->disk, &store->draft, &store->blob, error));
    if (store->draft.dropped > walk->seq)
        return error_set(error, ACCRETE_FAILED,
                         "its writer dropped the changes from seq %" PRIu64
                         " on before they were read; read faster, or raise --history",
                         walk->seq + 1);
    uint64_t number = 0;
    TRY(pages_find(&store->disk, &store->draft, walk->seq, &store->blob, &number, error));
    buffer_clear(&store->scratch);
    struct page_of_changes page = {0};
    while (page.last_seq < walk->last_seq && store->scratch.length < READ_AHEAD_BYTES) {
        TRY(pages_read(&store->disk, number++, &store->blob, &page, error));
        buffer_put_text(&store->scratch, buffer_text(&store->blob));
        if (store->scratch.failed) return error_no_memory(error);
    }
    return ACCRETE_OK;
}

static enum accrete_status visit_read(struct walk *walk, struct accrete_error *error)
{
    for (struct cursor in = cursor_over(buffer_text(&walk->store->scratch)); cursor_has_more(&in);) {
        struct page_of_changes page;
        TRY(page_parse(cursor_text(&in), &page, error));
        TRY(page_visit(&page, &walk->seq, walk->last_seq, walk->visit, walk->context, error));
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_store_each_change(struct accrete_store *store, uint64_t after_seq,
                                              accrete_change_visitor *visit, void *context,
                                              struct accrete_error *error)
{
    const struct accrete_store_state state = accrete_store_state(store);
    struct walk walk = {store, after_seq > state.dropped ? after_seq : state.dropped, state.seq, visit,
                        context};
    while (walk.seq < walk.last_seq) {
        TRY(store_explain(store->directory, disk_read(&store->disk, read_ahead, &walk, error), error));
        disk_let_go(&store->disk);
        const enum accrete_status status = visit_read(&walk, error);
        if (status == ACCRETE_CORRUPT) return store_explain(store->directory, status, error);
        TRY(status);
    }
    return ACCRETE_OK;
}
