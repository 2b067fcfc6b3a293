/* Naming, marking, listing, moving and deleting what is in a folder of shards. */
#include "shards/files.h"

#include "support/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MARK "graphs"
#define NEW_MARK "graphs.new"
#define SHARD_PREFIX "shard-"

/* It is compared, because a file of that name may be the user's own. */
static const char MARK_TEXT[] = "This folder holds the shards of `accrete run --graph-per-key`.\n";

enum { FILE_MODE = 0666, DIRECTORY_MODE = 0777 };

static enum accrete_status check(bool done, const char *path, struct accrete_error *error)
{
    return done ? ACCRETE_OK : error_set(error, ACCRETE_FAILED, "store %s: %s", path, strerror(errno));
}

static struct shard_path path_in(const char *directory, const char *name)
{
    struct shard_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", directory, name);
    return path;
}

static struct shard_path path_ending(const char *directory, int32_t shard, const char *ending)
{
    char name[32];
    (void)snprintf(name, sizeof name, SHARD_PREFIX "%" PRId32 "%s", shard, ending);
    return path_in(directory, name);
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
    return stat(path_in(directory, "data.mdb").text, data) == 0;
}

bool shard_folder_exists(const char *directory)
{
    const int file = open(path_in(directory, MARK).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    char text[sizeof MARK_TEXT] = "";
    const bool whole = read(file, text, sizeof text - 1) == sizeof text - 1;
    (void)close(file);
    return whole && strcmp(text, MARK_TEXT) == 0;
}

enum accrete_status files_lock(const char *directory, int *lock, struct accrete_error *error)
{
    *lock = -1;
    struct shard_path path = path_in(directory, "");
    for (char *end = path.text; (end = strchr(end + 1, '/')) != NULL; *end = '/') {
        *end = '\0';
        TRY(check(access(path.text, F_OK) == 0 || mkdir(path.text, DIRECTORY_MODE) == 0 || errno == EEXIST,
                  directory, error));
    }
    *lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(check(*lock >= 0, directory, error));
    if (flock(*lock, LOCK_EX | LOCK_NB) == 0) return ACCRETE_OK;
    TRY(check(errno == EWOULDBLOCK, directory, error));
    return error_set(error, ACCRETE_FAILED, "store %s: it is in use by another process; stop that one first",
                     directory);
}

enum accrete_status files_mark(const char *directory, int lock, struct accrete_error *error)
{
    struct stat data;
    if (files_find_data(directory, &data))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "store %s holds a single graph or shard; give --graph-per-key a folder of its own",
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
