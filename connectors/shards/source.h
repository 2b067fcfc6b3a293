/* Where questions are put: the one graph of a store, or the graphs in a folder of shards. */
#ifndef ACCRETE_SHARDS_SOURCE_H
#define ACCRETE_SHARDS_SOURCE_H

#include "shards/folder.h"

enum graph_miss {
    GRAPH_FOUND,
    GRAPH_ABSENT,     /* It never was, was dropped, or is on another instance. */
    GRAPH_UNAVAILABLE /* Its store cannot be read just now, as while it is being restored. */
};

/* It owns nothing, and is for one thread, so copy it freely. */
struct graph_source {
    struct accrete_viewer *viewer; /* One of these two is set. */
    struct shard_folder *folder;
    const char *name; /* Of a graph in the folder, or NULL for all of them. */

    int32_t shard;        /* Where it was last found, which is looked at first. */
    enum graph_miss miss; /* Of the last try to open a view. */
};

static inline bool source_is_many(const struct graph_source *source)
{
    return source->folder != NULL && source->name == NULL;
}

/* Not for a source that is many. The writer may be waiting for the view to close, so do that soon, and before
 * opening another. An absent graph is BAD_INPUT. */
enum accrete_status source_open_view(struct graph_source *source, struct accrete_view **view,
                                     struct accrete_error *error);
/* Accepts NULL. */
void source_close_view(const struct graph_source *source, struct accrete_view *view);

/* Visit each shard that is there, from inside it. `viewer` is NULL if it cannot be opened, and `error` then
 * says why. */
typedef enum accrete_status shard_visitor(void *context, int32_t shard, struct accrete_viewer *viewer,
                                          struct accrete_error *error);
enum accrete_status source_each_shard(const struct graph_source *source, shard_visitor *visit, void *context,
                                      struct accrete_error *error);

#endif
