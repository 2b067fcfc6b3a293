/* Copying a folder of shards. The copies are gathered apart and moved into place once all are whole. */
#include "shards/files.h"

#include "support/error.h"

#include <stdlib.h>
#include <unistd.h>

/* A shard that was being restored gives a copy of no use, which only the copy can show for certain. */
static enum accrete_status check_copy(const char *path, struct accrete_error *error)
{
    struct accrete_viewer *viewer = NULL;
    TRY(accrete_viewer_open(path, &viewer, error));
    struct accrete_view *view = NULL;
    const enum accrete_status status = accrete_view_open(viewer, &view, error);
    accrete_view_close(view);
    accrete_viewer_close(viewer);
    return status;
}

static enum accrete_status gather(const char *directory, const struct shard_list *list, const char *draft,
                                  struct accrete_error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct shard_path from = shard_path(directory, list->shards[i]);
        const struct shard_path to = shard_path(draft, list->shards[i]);
        TRY(accrete_store_backup(from.text, to.text, error));
        const enum accrete_status status = check_copy(to.text, error);
        if (status != ACCRETE_OK)
            return error_set(error, status, "cannot copy %s now: %s", from.text, error->message);
    }
    return ACCRETE_OK;
}

static enum accrete_status install(const struct shard_list *list, const char *draft, const char *destination,
                                   int lock, struct accrete_error *error)
{
    for (size_t i = 0; i < list->count; i++)
        TRY(files_move(lock, shard_path(draft, list->shards[i]).text,
                       shard_path(destination, list->shards[i]).text, error));
    return files_mark(destination, lock, error);
}

static enum accrete_status check_unused(const char *destination, struct accrete_error *error)
{
    struct shard_list list;
    const enum accrete_status status = files_list(destination, &list, error);
    free(list.shards);
    TRY(status);
    struct stat data;
    if (list.count == 0 && !files_find_data(destination, &data) && !shard_folder_exists(destination))
        return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED, "backup %s: it holds a store already; name a new folder",
                     destination);
}

static enum accrete_status copy(const char *directory, const struct shard_list *list, const char *destination,
                                int lock, struct accrete_error *error)
{
    TRY(check_unused(destination, error));
    const struct shard_path draft = files_path(destination, "shards.partial");
    TRY(files_remove(draft.text, error)); /* Of a backup that was killed. */
    enum accrete_status status = gather(directory, list, draft.text, error);
    if (status == ACCRETE_OK) status = install(list, draft.text, destination, lock, error);
    struct accrete_error unused;
    (void)files_remove(draft.text, &unused);
    for (size_t i = 0; i < list->count && status != ACCRETE_OK; i++)
        (void)files_remove(shard_path(destination, list->shards[i]).text, &unused);
    return status;
}

enum accrete_status shard_folder_backup(const char *directory, const char *destination,
                                        struct accrete_error *error)
{
    struct shard_list list;
    int lock = -1;
    enum accrete_status status = files_list(directory, &list, error);
    if (status == ACCRETE_OK) status = files_lock(destination, &lock, error);
    if (status == ACCRETE_OK) status = copy(directory, &list, destination, lock, error);
    if (lock >= 0) (void)close(lock);
    free(list.shards);
    return status;
}
