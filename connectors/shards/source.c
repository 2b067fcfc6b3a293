/* Finding a graph among the shards. Any partitioner may have fed them, so its name does not say where it is.
 */
#include "shards/source.h"

#include "support/buffer.h"
#include "support/error.h"

#include <stdlib.h>

/* Stays inside the shard if it gives a view. BAD_INPUT if the graph was dropped there, which ends the search.
 */
static enum accrete_status look_in(struct graph_source *source, int32_t shard, struct accrete_view **view,
                                   struct accrete_error *error)
{
    struct accrete_viewer *viewer = NULL;
    TRY(shard_folder_enter(source->folder, shard, &viewer, error));
    if (viewer == NULL) return ACCRETE_OK;
    bool dropped = false;
    enum accrete_status status = viewer_open_history(viewer, text_of(source->name), view, &dropped, error);
    if (*view != NULL && dropped) {
        accrete_view_close(*view);
        *view = NULL;
        status =
            error_set(error, ACCRETE_BAD_INPUT, "graph %s was dropped", quote(text_of(source->name)).text);
    }
    if (*view != NULL)
        source->shard = shard;
    else
        shard_folder_leave(source->folder, shard);
    return status;
}

/* A shard that cannot be read matters only if no other knows the graph. */
static enum accrete_status search(struct graph_source *source, struct accrete_view **view,
                                  struct accrete_error *error)
{
    struct accrete_error cause;
    if (look_in(source, source->shard, view, &cause) == ACCRETE_OK && *view != NULL) return ACCRETE_OK;
    struct shard_list list;
    enum accrete_status status = shard_folder_list(source->folder, &list, error);
    for (size_t i = 0; i < list.count && *view == NULL && status != ACCRETE_BAD_INPUT; i++) {
        const enum accrete_status looked = look_in(source, list.shards[i], view, &cause);
        if (looked == ACCRETE_BAD_INPUT)
            status = error_set(error, looked, "%s", cause.message);
        else if (looked != ACCRETE_OK)
            status = error_set(error, looked, "graph %s may be in a shard that cannot be read: %s",
                               quote(text_of(source->name)).text, cause.message);
    }
    free(list.shards);
    if (*view != NULL) return ACCRETE_OK;
    TRY(status);
    return error_set(error, ACCRETE_BAD_INPUT, "there is no graph %s here; it may be on another instance",
                     quote(text_of(source->name)).text);
}

enum accrete_status source_open_view(struct graph_source *source, struct accrete_view **view,
                                     struct accrete_error *error)
{
    *view = NULL;
    const enum accrete_status status =
        source->folder != NULL ? search(source, view, error) : accrete_view_open(source->viewer, view, error);
    source->miss = GRAPH_FOUND;
    if (status == ACCRETE_BAD_INPUT) source->miss = GRAPH_ABSENT;
    if (status == ACCRETE_FAILED) source->miss = GRAPH_UNAVAILABLE;
    return status;
}

void source_close_view(const struct graph_source *source, struct accrete_view *view)
{
    if (view == NULL) return;
    accrete_view_close(view);
    if (source->folder != NULL) shard_folder_leave(source->folder, source->shard);
}

enum accrete_status source_each_shard(const struct graph_source *source, shard_visitor *visit, void *context,
                                      struct accrete_error *error)
{
    struct shard_list list;
    enum accrete_status status = shard_folder_list(source->folder, &list, error);
    for (size_t i = 0; i < list.count && status == ACCRETE_OK; i++) {
        struct accrete_viewer *viewer = NULL;
        const bool failed = shard_folder_enter(source->folder, list.shards[i], &viewer, error) != ACCRETE_OK;
        if (failed || viewer != NULL) status = visit(context, list.shards[i], viewer, error);
        if (viewer != NULL) shard_folder_leave(source->folder, list.shards[i]);
    }
    free(list.shards);
    return status;
}
