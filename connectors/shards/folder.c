/* Keeping each shard open once, for the writer and the readers of this process together. */
#include "shards/folder.h"

#include "shards/files.h"
#include "support/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* There is one for each number that was ever asked for, and it lasts as long as the folder. */
struct place {
    struct place *next;
    int32_t shard;
    /* Readers share it while they are inside, and opening or closing takes it alone. It prefers those, so
     * that readers that overlap cannot keep the writer waiting. */
    pthread_rwlock_t lock;
    struct accrete_store *store; /* While it is taken. */
    struct accrete_viewer *viewer;
    ino_t data_file; /* That a viewer without a store was opened on. */
};

struct shard_folder {
    char *directory;
    int lock; /* The writer's. */
    pthread_mutex_t places_lock;
    struct place *places; /* It grows at the front, so it can be walked without the lock. */
};

enum accrete_status shard_folder_open(const char *directory, enum accrete_access access,
                                      struct shard_folder **folder, struct accrete_error *error)
{
    *folder = NULL;
    if (access == ACCRETE_READ && !shard_folder_exists(directory))
        return error_set(error, ACCRETE_FAILED, "store %s: it is not a folder of `run --graph-per-key`",
                         directory);
    struct shard_folder *made = malloc(sizeof *made);
    if (made == NULL) return error_no_memory(error);
    *made = (struct shard_folder){strdup(directory), -1, PTHREAD_MUTEX_INITIALIZER, NULL};
    enum accrete_status status = made->directory != NULL ? ACCRETE_OK : error_no_memory(error);
    if (status == ACCRETE_OK && access == ACCRETE_WRITE) status = files_lock(directory, &made->lock, error);
    if (status == ACCRETE_OK && access == ACCRETE_WRITE) status = files_mark(directory, made->lock, error);
    if (status == ACCRETE_OK)
        *folder = made;
    else
        shard_folder_close(made);
    return status;
}

static void shut(struct place *place)
{
    accrete_viewer_close(place->viewer);
    accrete_store_close(place->store);
    place->viewer = NULL;
    place->store = NULL;
}

void shard_folder_close(struct shard_folder *folder)
{
    if (folder == NULL) return;
    while (folder->places != NULL) {
        struct place *place = folder->places;
        folder->places = place->next;
        shut(place);
        free(place);
    }
    if (folder->lock >= 0) (void)close(folder->lock);
    free(folder->directory);
    free(folder);
}

const char *shard_folder_directory(const struct shard_folder *folder)
{
    return folder->directory;
}

/* NULL if memory is short, which cannot be for a shard that has been taken or entered. */
static struct place *place_of(struct shard_folder *folder, int32_t shard)
{
    (void)pthread_mutex_lock(&folder->places_lock);
    struct place *place = folder->places;
    while (place != NULL && place->shard != shard) place = place->next;
    if (place == NULL && (place = malloc(sizeof *place)) != NULL) {
        *place = (struct place){.next = folder->places,
                                .shard = shard,
                                .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
        folder->places = place;
    }
    (void)pthread_mutex_unlock(&folder->places_lock);
    return place;
}

/* ---- For readers ---- */

/* 0 if there is none. A file that is open keeps its number from being used again. */
static ino_t data_file_of(const struct shard_folder *folder, int32_t shard)
{
    struct stat data;
    return files_find_data(shard_path(folder->directory, shard).text, &data) ? data.st_ino : 0;
}

/* Another process may have moved, deleted or replaced a shard that this one has not taken. */
static bool is_current(const struct shard_folder *folder, const struct place *place)
{
    return place->store != NULL ||
           data_file_of(folder, place->shard) == (place->viewer != NULL ? place->data_file : 0);
}

static enum accrete_status reopen(const struct shard_folder *folder, struct place *place,
                                  struct accrete_error *error)
{
    shut(place);
    place->data_file = data_file_of(folder, place->shard);
    if (place->data_file == 0) return ACCRETE_OK;
    const enum accrete_status status =
        accrete_viewer_open(shard_path(folder->directory, place->shard).text, &place->viewer, error);
    if (data_file_of(folder, place->shard) == place->data_file) return status;
    shut(place); /* It went meanwhile. */
    return ACCRETE_OK;
}

enum accrete_status shard_folder_enter(struct shard_folder *folder, int32_t shard,
                                       struct accrete_viewer **viewer, struct accrete_error *error)
{
    *viewer = NULL;
    struct place *place = place_of(folder, shard);
    if (place == NULL) return error_no_memory(error);
    (void)pthread_rwlock_rdlock(&place->lock);
    while (!is_current(folder, place)) {
        (void)pthread_rwlock_unlock(&place->lock);
        (void)pthread_rwlock_wrlock(&place->lock);
        const enum accrete_status status =
            is_current(folder, place) ? ACCRETE_OK : reopen(folder, place, error);
        (void)pthread_rwlock_unlock(&place->lock);
        TRY(status);
        (void)pthread_rwlock_rdlock(&place->lock);
    }
    *viewer = place->viewer;
    if (*viewer == NULL) (void)pthread_rwlock_unlock(&place->lock);
    return ACCRETE_OK;
}

void shard_folder_leave(struct shard_folder *folder, int32_t shard)
{
    (void)pthread_rwlock_unlock(&place_of(folder, shard)->lock);
}

static bool is_listed(const struct shard_list *list, int32_t shard)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->shards[i] == shard) return true;
    return false;
}

enum accrete_status shard_folder_list(struct shard_folder *folder, struct shard_list *list,
                                      struct accrete_error *error)
{
    TRY(files_list(folder->directory, list, error));
    /* Nobody will enter those that have gone, and while they are open their space on disk is not freed. */
    (void)pthread_mutex_lock(&folder->places_lock);
    struct place *place = folder->places;
    (void)pthread_mutex_unlock(&folder->places_lock);
    for (; place != NULL; place = place->next) {
        if (is_listed(list, place->shard) || pthread_rwlock_trywrlock(&place->lock) != 0) continue;
        if (place->store == NULL) shut(place);
        (void)pthread_rwlock_unlock(&place->lock);
    }
    return ACCRETE_OK;
}

/* ---- For the writer ---- */

/* Lock a shard's place, with nothing open in it. */
static enum accrete_status clear(struct shard_folder *folder, int32_t shard, struct place **place,
                                 struct accrete_error *error)
{
    *place = place_of(folder, shard);
    if (*place == NULL) return error_no_memory(error);
    (void)pthread_rwlock_wrlock(&(*place)->lock);
    if ((*place)->store == NULL) {
        shut(*place);
        return ACCRETE_OK;
    }
    (void)pthread_rwlock_unlock(&(*place)->lock);
    return error_set(error, ACCRETE_FAILED, "store %s: it is being written",
                     shard_path(folder->directory, shard).text);
}

static enum accrete_status open_to_write(const struct shard_folder *folder, struct place *place,
                                         struct accrete_error *error)
{
    const struct shard_path path = shard_path(folder->directory, place->shard);
    if (data_file_of(folder, place->shard) == 0)
        TRY(files_move(folder->lock, shard_path_left(folder->directory, place->shard).text, path.text,
                       error));
    TRY(shard_open(path.text, &place->store, error));
    return accrete_store_viewer(place->store, &place->viewer, error);
}

enum accrete_status shard_folder_take(struct shard_folder *folder, int32_t shard,
                                      struct accrete_store **store, struct accrete_error *error)
{
    *store = NULL;
    struct place *place = NULL;
    TRY(clear(folder, shard, &place, error));
    const enum accrete_status status = open_to_write(folder, place, error);
    if (status != ACCRETE_OK) shut(place);
    *store = place->store;
    (void)pthread_rwlock_unlock(&place->lock);
    return status;
}

void shard_folder_put_back(struct shard_folder *folder, int32_t shard)
{
    struct place *place = place_of(folder, shard);
    if (place == NULL) return;
    (void)pthread_rwlock_wrlock(&place->lock);
    shut(place);
    (void)pthread_rwlock_unlock(&place->lock);
}

enum accrete_status shard_folder_set_aside(struct shard_folder *folder, int32_t shard,
                                           struct accrete_error *error)
{
    struct place *place = NULL;
    TRY(clear(folder, shard, &place, error));
    const enum accrete_status status = files_move(folder->lock, shard_path(folder->directory, shard).text,
                                                  shard_path_left(folder->directory, shard).text, error);
    (void)pthread_rwlock_unlock(&place->lock);
    return status;
}

int64_t shard_folder_aside_s(struct shard_folder *folder, int32_t shard)
{
    struct stat left;
    if (stat(shard_path_left(folder->directory, shard).text, &left) != 0) return -1;
    const int64_t passed_s = time(NULL) - left.st_mtime;
    return passed_s > 0 ? passed_s : 0;
}

enum accrete_status shard_folder_open_aside(struct shard_folder *folder, int32_t shard,
                                            struct accrete_store **store, struct accrete_error *error)
{
    return shard_open(shard_path_left(folder->directory, shard).text, store, error);
}

enum accrete_status shard_folder_remove(struct shard_folder *folder, int32_t shard,
                                        struct accrete_error *error)
{
    struct place *place = place_of(folder, shard);
    if (place == NULL) return error_no_memory(error);
    (void)pthread_rwlock_wrlock(&place->lock); /* It must not be taken half deleted. */
    const enum accrete_status status = files_remove(shard_path_left(folder->directory, shard).text, error);
    (void)pthread_rwlock_unlock(&place->lock);
    return status;
}
