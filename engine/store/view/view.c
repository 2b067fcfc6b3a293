/* Opening and closing viewers and views, and what a view says of the whole store. */
#include "store/view/view.h"

#include "store/catalog.h"

#include <inttypes.h>
#include <stdlib.h>

struct kept {
    struct kept *next;
    max_align_t bytes[];
};

static struct accrete_viewer *make_viewer(const char *directory, bool borrowed)
{
    struct accrete_viewer *viewer = malloc(sizeof *viewer);
    if (viewer == NULL) return NULL;
    *viewer = (struct accrete_viewer){.directory = strdup(directory), .borrowed = borrowed};
    if (viewer->directory != NULL) return viewer;
    free(viewer);
    return NULL;
}

enum accrete_status accrete_viewer_open(const char *directory, struct accrete_viewer **viewer,
                                        struct accrete_error *error)
{
    *viewer = make_viewer(directory, false);
    if (*viewer == NULL) return error_no_memory(error);
    const enum accrete_status status = disk_open(&(*viewer)->disk, directory, DISK_READ, error);
    disk_let_go(&(*viewer)->disk);
    if (status == ACCRETE_OK) return status;
    accrete_viewer_close(*viewer);
    *viewer = NULL;
    return store_explain(directory, status, error);
}

enum accrete_status accrete_store_viewer(struct accrete_store *store, struct accrete_viewer **viewer,
                                         struct accrete_error *error)
{
    *viewer = make_viewer(store->directory, true);
    if (*viewer == NULL) return error_no_memory(error);
    (*viewer)->disk = disk_share(&store->disk);
    return ACCRETE_OK;
}

void accrete_viewer_close(struct accrete_viewer *viewer)
{
    if (viewer == NULL) return;
    if (!viewer->borrowed) disk_close(&viewer->disk);
    free(viewer->directory);
    free(viewer);
}

static enum accrete_status begin(struct accrete_view *view, const struct accrete_text *graph, bool *found,
                                 bool *live, struct accrete_error *error)
{
    TRY(disk_hold(&view->disk, error));
    TRY(graph != NULL ? catalog_read_live(&view->disk, *graph, &view->ledger, &view->last, live, error)
                      : store_read_state(&view->disk, &view->ledger, &view->last, error));
    *found = view->disk.graph != CATALOG_GRAPH;
    if (!*found) return ACCRETE_OK;
    if (graph == NULL && view->disk.released >= view->ledger.commit)
        view->ledger.released = view->ledger.commit;
    struct head *head = &view->last.head;
    if (view->ledger.commit == 0) {
        head->settings = accrete_default_settings();
        head->totals[TOTAL_FIRST_TIME] = head->totals[TOTAL_CLOCK] = (uint64_t)ACCRETE_NO_TIME;
    }
    view->field = (struct field){head->settings.alpha, head->settings.time_scale_us,
                                 (int64_t)head->totals[TOTAL_FIRST_TIME], (int64_t)head->totals[TOTAL_CLOCK]};
    if (settings_check(&head->settings, error) != ACCRETE_OK || !row_is_time(view->field.first_us) ||
        !row_is_time(view->field.clock_us) ||
        (view->field.first_us == ACCRETE_NO_TIME) != (view->field.clock_us == ACCRETE_NO_TIME))
        return error_set(error, ACCRETE_CORRUPT, "its last commit cannot be read");
    return store_read_seq(&view->disk, view->ledger.released, &view->lists[0], &view->released_seq, error);
}

/* A dropped graph is opened only if there is a `dropped` to say so. */
static enum accrete_status open_view(struct accrete_viewer *viewer, const struct accrete_text *graph,
                                     struct accrete_view **view, bool *dropped, struct accrete_error *error)
{
    *view = calloc(1, sizeof **view);
    if (*view == NULL) return error_no_memory(error);
    (*view)->directory = viewer->directory;
    (*view)->disk = disk_share(&viewer->disk);
    bool found = true;
    bool live = true;
    const enum accrete_status status = begin(*view, graph, &found, &live, error);
    if (dropped != NULL) *dropped = found && !live;
    if (status == ACCRETE_OK && found && (live || dropped != NULL)) return status;
    accrete_view_close(*view);
    *view = NULL;
    return store_explain(viewer->directory, status, error);
}

enum accrete_status accrete_view_open(struct accrete_viewer *viewer, struct accrete_view **view,
                                      struct accrete_error *error)
{
    return open_view(viewer, NULL, view, NULL, error);
}

enum accrete_status viewer_open_graph(struct accrete_viewer *viewer, struct accrete_text name,
                                      struct accrete_view **view, struct accrete_error *error)
{
    return open_view(viewer, &name, view, NULL, error);
}

enum accrete_status viewer_open_history(struct accrete_viewer *viewer, struct accrete_text name,
                                        struct accrete_view **view, bool *dropped,
                                        struct accrete_error *error)
{
    return open_view(viewer, &name, view, dropped, error);
}

void accrete_view_close(struct accrete_view *view)
{
    if (view == NULL) return;
    disk_let_go(&view->disk);
    ledger_free(&view->ledger);
    buffer_free(&view->last.bytes);
    for (size_t i = 0; i < STACK_COUNT; i++) scan_close(&view->scans[i]);
    for (size_t i = 0; i < sizeof view->lists / sizeof *view->lists; i++) buffer_free(&view->lists[i]);
    while (view->kept != NULL) {
        struct kept *kept = view->kept;
        view->kept = kept->next;
        free(kept);
    }
    free(view);
}

enum accrete_status view_explain(const struct accrete_view *view, enum accrete_status status,
                                 struct accrete_error *error)
{
    /* A visitor's own calls to the view have been explained already. */
    if (status != ACCRETE_CORRUPT || strncmp(error->message, "store ", strlen("store ")) == 0) return status;
    return store_explain(view->directory, status, error);
}

void *view_allocate(struct accrete_view *view, size_t bytes)
{
    struct kept *kept = calloc(1, sizeof *kept + bytes);
    if (kept == NULL) return NULL;
    kept->next = view->kept;
    view->kept = kept;
    return kept->bytes;
}

void *view_keep_list(struct accrete_view *view, const struct buffer *list)
{
    void *copy = list->failed ? NULL : view_allocate(view, list->length);
    return copy != NULL && list->length > 0 ? memcpy(copy, list->bytes, list->length) : copy;
}

enum accrete_status view_keep(struct accrete_view *view, struct accrete_text *text,
                              struct accrete_error *error)
{
    if (text->length == 0) {
        *text = text_of("");
        return ACCRETE_OK;
    }
    char *copy = view_allocate(view, text->length);
    if (copy == NULL) return error_no_memory(error);
    text->bytes = memcpy(copy, text->bytes, text->length);
    return ACCRETE_OK;
}

struct accrete_view_state accrete_view_state(const struct accrete_view *view)
{
    const struct head *head = &view->last.head;
    const uint64_t *totals = head->totals;
    return (struct accrete_view_state){
        .store = store_state_of(&view->ledger, &view->last),
        .released_seq = view->released_seq,
        .stats = head_stats(head),
        .modularity = number_to_real(totals[TOTAL_MODULARITY]),
        .weight = number_to_real(totals[TOTAL_WEIGHT]),
        .first_us = view->field.first_us,
        .kept_us = view_time_of(view, view->ledger.dropped, (int64_t)view->ledger.dropped_us),
    };
}

enum accrete_status accrete_view_each_change(struct accrete_view *view, uint64_t after_seq, uint64_t limit,
                                             accrete_change_visitor *visit, void *context,
                                             struct accrete_error *error)
{
    const uint64_t seq = view->last.head.totals[TOTAL_SEQ];
    if (after_seq < view->ledger.dropped)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the changes up to seq %" PRIu64 " are no longer kept; --history says how many are",
                         view->ledger.dropped);
    if (after_seq >= seq) return ACCRETE_OK;
    struct buffer blob = {0};
    const enum accrete_status status =
        pages_each_change(&view->disk, &view->ledger, after_seq,
                          limit < seq - after_seq ? after_seq + limit : seq, &blob, visit, context, error);
    buffer_free(&blob);
    return view_explain(view, status, error);
}
