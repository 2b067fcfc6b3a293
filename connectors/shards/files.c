/* Naming, marking, listing, moving and deleting what is in a folder of shards. */
#include "shards/files.h"

#include "store/store.h"
#include "support/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK "graphs"
#define NEW_MARK "graphs.new"
#define SHARD_PREFIX "shard-"

/* It is compared, because a file of that name may be the user's own. */
static const char MARK_TEXT[] = "This folder holds the shards of `accrete run --graph-per-key`.\n";

enum { FILE_MODE = 0666 };

static enum accrete_status check(bool done, const char *path, struct accrete_error *error)
{
    return done ? ACCRETE_OK : error_set(error, ACCRETE_FAILED, "store %s: %s", path, strerror(errno));
}

struct shard_path files_path(const char *directory, const char *name)
{
    struct shard_path path;
    /* Cut short, it could name something else. */
    if (snprintf(path.text, sizeof path.text, "%s/%s", directory, name) >= PATH_MAX) path.text[0] = '\0';
    return path;
}

static struct shard_path path_ending(const char *directory, int32_t shard, const char *ending)
{
    char name[32];
    (void)snprintf(name, sizeof name, SHARD_PREFIX "%" PRId32 "%s", shard, ending);
    return files_path(directory, name);
}

struct shard_path shard_path(const char *directory, int32_t shard)
{
    return path_ending(directory, shard, "");
}

struct shard_path shard_path_left(const char *directory, int32_t shard)
{
    return path_ending(directory, shard, ".left");
}

bool files_find_data(const char *directory, struct stat *data)
{
    return stat(files_path(directory, "data.mdb").text, data) == 0;
}

bool shard_folder_exists(const char *directory)
{
    const int file = open(files_path(directory, MARK).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    char text[sizeof MARK_TEXT] = "";
    const bool whole = read(file, text, sizeof text - 1) == sizeof text - 1;
    (void)close(file);
    return whole && strcmp(text, MARK_TEXT) == 0;
}

bool shard_folder_holds(const char *path)
{
    struct shard_path parent = files_path(path, "");
    struct shard_path name = parent;
    return strncmp(basename(name.text), SHARD_PREFIX, strlen(SHARD_PREFIX)) == 0 &&
           shard_folder_exists(dirname(parent.text));
}

uint64_t shard_folder_disk_bytes(const char *directory)
{
    struct dirent **entries = NULL;
    const int count = scandir(directory, &entries, NULL, NULL);
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        struct stat data;
        if (strncmp(entries[i]->d_name, SHARD_PREFIX, strlen(SHARD_PREFIX)) == 0 &&
            files_find_data(files_path(directory, entries[i]->d_name).text, &data))
            bytes += (uint64_t)data.st_blocks * S_BLKSIZE;
        free(entries[i]);
    }
    free(entries);
    return bytes;
}

enum accrete_status files_lock(const char *directory, int *lock, struct accrete_error *error)
{
    return store_explain(directory, disk_lock_directory(directory, lock, error), error);
}

enum accrete_status files_mark(const char *directory, int lock, struct accrete_error *error)
{
    struct stat data;
    if (files_find_data(directory, &data))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "store %s holds a single graph or shard; many graphs need a --store of their own",
                         directory);
    if (shard_folder_exists(directory)) return ACCRETE_OK;
    if (faccessat(lock, MARK, F_OK, 0) == 0)
        return error_set(error, ACCRETE_FAILED,
                         "store %s: the file " MARK " in it was not written by Accrete", directory);
    const int file = openat(lock, NEW_MARK, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE);
    TRY(check(file >= 0, directory, error));
    const enum accrete_status status =
        check(dprintf(file, "%s", MARK_TEXT) >= 0 && fsync(file) == 0, directory, error);
    (void)close(file);
    TRY(status);
    return check(renameat(lock, NEW_MARK, lock, MARK) == 0 && fsync(lock) == 0, directory, error);
}

/* −1 unless the name is just what shard_path gives. */
static int32_t number_in(const char *name)
{
    if (strncmp(name, SHARD_PREFIX, strlen(SHARD_PREFIX)) != 0) return -1;
    const long number = strtol(name + strlen(SHARD_PREFIX), NULL, 10);
    if (number < 0 || number > INT32_MAX) return -1;
    return strcmp(shard_path("", (int32_t)number).text + 1, name) == 0 ? (int32_t)number : -1;
}

static int is_shard(const struct dirent *entry)
{
    return number_in(entry->d_name) >= 0;
}

enum accrete_status files_list(const char *directory, struct shard_list *list, struct accrete_error *error)
{
    *list = (struct shard_list){0};
    struct dirent **entries = NULL;
    const int count = scandir(directory, &entries, is_shard, versionsort);
    TRY(check(count >= 0, directory, error));
    list->shards = calloc((size_t)count + 1, sizeof *list->shards);
    for (int i = 0; i < count; i++) {
        if (list->shards != NULL) list->shards[list->count++] = number_in(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return list->shards != NULL ? ACCRETE_OK : error_no_memory(error);
}

enum accrete_status files_move(int lock, const char *from, const char *to, struct accrete_error *error)
{
    if (access(from, F_OK) != 0) return check(errno == ENOENT, from, error);
    TRY(files_remove(to, error));
    /* Its time says since when it has been there. */
    return check(utimensat(AT_FDCWD, from, NULL, 0) == 0 && rename(from, to) == 0 && fsync(lock) == 0, from,
                 error);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file;
    (void)kind;
    (void)place;
    return remove(path);
}

enum accrete_status files_remove(const char *path, struct accrete_error *error)
{
    return check(nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT, path, error);
}
