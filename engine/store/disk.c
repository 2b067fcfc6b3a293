/* Opening the environment, and running transactions in it. */
#include "store/disk.h"

#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATA_FILE "data.mdb"
#define LOCK_FILE "lock.mdb"
#define NEW_FILE "new.mdb"

enum { MAP_STEP = 1 << 18, DIRTY_BYTES_MAX = 4 << 20, FILE_MODE = 0666, DIRECTORY_MODE = 0777 };

/* LMDB's own sizes: its table of readers, and its two meta pages. */
enum { LOCK_FILE_BYTES = 8192, DATA_FILE_BYTES_MIN = 2 * 4096 };

static const char *const SHELF_NAMES[SHELF_COUNT] = {"ledger", "heads", "runs", "changes", "rejects"};

enum accrete_status disk_result(struct disk *disk, int code, struct accrete_error *error)
{
    if (code == MDB_SUCCESS) return ACCRETE_OK;
    disk->map_full = code == MDB_MAP_FULL;
    if (code == ENOMEM) return error_no_memory(error);
    if (code == MDB_CORRUPTED || code == MDB_PAGE_NOTFOUND || code == MDB_INVALID ||
        code == MDB_INCOMPATIBLE || code == MDB_NOTFOUND)
        return error_set(error, ACCRETE_CORRUPT, "%s", mdb_strerror(code));
    return error_set(error, ACCRETE_FAILED, "%s%s", mdb_strerror(code),
                     code == ENOSPC || code == EDQUOT || code == EIO || code == EFBIG
                         ? "; if the disk is full, make room and run the same command again"
                         : "");
}

static enum accrete_status system_result(struct disk *disk, int result, struct accrete_error *error)
{
    return disk_result(disk, result < 0 ? errno : MDB_SUCCESS, error);
}

struct extent {
    int file;
    size_t file_bytes, used_bytes, map_bytes;
};

static enum accrete_status measure(struct disk *disk, struct extent *extent, struct accrete_error *error)
{
    MDB_envinfo info;
    MDB_stat pages;
    struct stat file;
    TRY(disk_result(disk, mdb_env_info(disk->env, &info), error));
    TRY(disk_result(disk, mdb_env_stat(disk->env, &pages), error));
    TRY(disk_result(disk, mdb_env_get_fd(disk->env, &extent->file), error));
    TRY(system_result(disk, fstat(extent->file, &file), error));
    extent->file_bytes = (size_t)file.st_size;
    extent->used_bytes = (info.me_last_pgno + 1) * pages.ms_psize;
    extent->map_bytes = info.me_mapsize;
    return ACCRETE_OK;
}

/* Call it with the lock held for writing. */
static enum accrete_status resize_map(struct disk *disk, size_t bytes, struct accrete_error *error)
{
    const int code = mdb_env_set_mapsize(disk->env, bytes);
    disk->mapping->moves++;
    disk->mapping->lost = code != MDB_SUCCESS;
    return disk_result(disk, code, error);
}

/* With a damaged size, following the writer would be due for ever. */
static enum accrete_status adopt_size(struct disk *disk, struct accrete_error *error)
{
    struct extent before;
    struct extent after;
    TRY(measure(disk, &before, error));
    TRY(resize_map(disk, 0, error));
    TRY(measure(disk, &after, error));
    return disk_result(disk, after.map_bytes > before.map_bytes ? MDB_SUCCESS : MDB_CORRUPTED, error);
}

/* Adopt the size that the writer has grown the map to, unless another thread has done so since `moves`. */
static enum accrete_status follow_writer(struct disk *disk, uint64_t moves, struct accrete_error *error)
{
    (void)pthread_rwlock_wrlock(&disk->mapping->lock);
    const enum accrete_status status = disk->mapping->moves == moves ? adopt_size(disk, error) : ACCRETE_OK;
    (void)pthread_rwlock_unlock(&disk->mapping->lock);
    return status;
}

/* Leave room for `bytes` more. The file is made as long as the map beforehand, which costs no space until it
 * is written. LMDB alone may leave a healthy file shorter than its last page; this way, only damage does. */
static enum accrete_status make_room(struct disk *disk, size_t bytes, struct accrete_error *error)
{
    struct extent extent;
    TRY(measure(disk, &extent, error));
    size_t size = extent.map_bytes;
    if (size < extent.used_bytes + bytes)
        size = (extent.used_bytes + extent.used_bytes / 8 + bytes + MAP_STEP) / MAP_STEP * MAP_STEP;
    if (size > extent.file_bytes) TRY(system_result(disk, ftruncate(extent.file, (off_t)size), error));
    if (size == extent.map_bytes) return ACCRETE_OK;
    (void)pthread_rwlock_wrlock(&disk->mapping->lock);
    const enum accrete_status status = resize_map(disk, size, error);
    (void)pthread_rwlock_unlock(&disk->mapping->lock);
    return status;
}

enum accrete_status disk_hold(struct disk *disk, struct accrete_error *error)
{
    disk->released = disk->mapping->released;
    for (bool swept = false;;) {
        (void)pthread_rwlock_rdlock(&disk->mapping->lock);
        const uint64_t moves = disk->mapping->moves;
        const int code =
            disk->mapping->lost ? ENOMEM : mdb_txn_begin(disk->env, NULL, MDB_RDONLY, &disk->txn);
        (void)pthread_rwlock_unlock(&disk->mapping->lock);
        if (code == MDB_MAP_RESIZED) {
            TRY(follow_writer(disk, moves, error));
        } else if (code == MDB_READERS_FULL && !swept) {
            /* With no writer at work, nobody else clears away the readers that were killed. */
            TRY(disk_result(disk, mdb_reader_check(disk->env, NULL), error));
            swept = true;
        } else {
            return disk_result(disk, code, error);
        }
    }
}

struct disk disk_share(const struct disk *disk)
{
    struct disk shared = {.env = disk->env,
                          .directory = -1,
                          .is_shard = disk->is_shard,
                          .mapping = disk->mapping,
                          .graph = disk->graph};
    memcpy(shared.shelves, disk->shelves, sizeof shared.shelves);
    return shared;
}

static enum accrete_status end_transaction(struct disk *disk, enum accrete_status status,
                                           struct accrete_error *error)
{
    disk_close_cursors(disk);
    MDB_txn *txn = disk->txn;
    disk->txn = NULL;
    if (status == ACCRETE_OK) return disk_result(disk, mdb_txn_commit(txn), error);
    if (txn != NULL) mdb_txn_abort(txn);
    return status;
}

static enum accrete_status begin_writing(struct disk *disk, struct accrete_error *error)
{
    disk->dirty_bytes = 0;
    return disk_result(disk, mdb_txn_begin(disk->env, NULL, 0, &disk->txn), error);
}

enum accrete_status disk_split(struct disk *disk, struct accrete_error *error)
{
    TRY(end_transaction(disk, ACCRETE_OK, error));
    return begin_writing(disk, error);
}

enum accrete_status disk_read(struct disk *disk, disk_work *work, void *context, struct accrete_error *error)
{
    if (disk->txn != NULL) return work(context, error);
    TRY(disk_hold(disk, error));
    return end_transaction(disk, work(context, error), error);
}

enum accrete_status disk_write(struct disk *disk, size_t bytes, disk_work *work, void *context,
                               struct accrete_error *error)
{
    if (!disk->writable) return error_set(error, ACCRETE_FAILED, "it is open for reading only");
    if (disk->mapping->lost) return error_no_memory(error);
    /* A reader that was killed would otherwise keep old pages from being reused, for ever. */
    TRY(disk_result(disk, mdb_reader_check(disk->env, NULL), error));
    if (bytes > disk->room_max) bytes = disk->room_max;
    for (bytes += MAP_STEP / 2;; bytes *= 4) {
        TRY(make_room(disk, bytes, error));
        TRY(begin_writing(disk, error));
        disk->map_full = disk->splitting = false;
        const enum accrete_status status = end_transaction(disk, work(context, error), error);
        if (!disk->map_full) return status;
    }
}

static enum accrete_status open_environment(struct disk *disk, const char *path, unsigned flags,
                                            struct accrete_error *error)
{
    TRY(disk_result(disk, mdb_env_create(&disk->env), error));
    TRY(disk_result(disk, mdb_env_set_maxdbs(disk->env, SHELF_COUNT), error));
    return disk_result(disk, mdb_env_open(disk->env, path, flags | MDB_NOTLS, FILE_MODE), error);
}

/* The version is text under the key "format" in the unnamed database, where every format keeps it. */
static enum accrete_status open_shelves(struct disk *disk, bool create, struct accrete_error *error)
{
    char digit = (char)('0' + (disk->is_shard ? FORMAT_SHARD : FORMAT_SINGLE));
    MDB_val key = {strlen("format"), "format"};
    MDB_val version = {1, &digit};
    MDB_dbi top = 0;
    TRY(disk_result(disk, mdb_dbi_open(disk->txn, NULL, 0, &top), error));
    const int code =
        create ? mdb_put(disk->txn, top, &key, &version, 0) : mdb_get(disk->txn, top, &key, &version);
    if (code == MDB_NOTFOUND)
        return error_set(error, ACCRETE_FAILED, DATA_FILE " was not written by Accrete");
    TRY(disk_result(disk, code, error));
    const struct accrete_text theirs = {version.mv_data, version.mv_size};
    const int format = theirs.length == 1 ? theirs.bytes[0] - '0' : 0;
    if (format != FORMAT_SINGLE && format != FORMAT_SHARD)
        return error_set(
            error, ACCRETE_FAILED,
            "it has format %s, and this release reads formats up to %d; use a newer release of Accrete",
            quote(theirs).text, FORMAT_SHARD);
    if (disk->writable && disk->is_shard != (format == FORMAT_SHARD))
        return error_set(error, ACCRETE_FAILED, "%s",
                         disk->is_shard ? "it holds a single graph, and not a shard of `run --graph-per-key`"
                                        : "it is a shard, which only `run --graph-per-key` may write");
    disk->is_shard = format == FORMAT_SHARD;
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++)
        TRY(disk_result(
            disk, mdb_dbi_open(disk->txn, SHELF_NAMES[shelf], create ? MDB_CREATE : 0, &disk->shelves[shelf]),
            error));
    return ACCRETE_OK;
}

static enum accrete_status create_shelves(void *context, struct accrete_error *error)
{
    return open_shelves(context, true, error);
}

/* A data file is made under another name, so that a crash cannot leave one that is unfinished. */
static enum accrete_status install_data_file(struct disk *disk, struct accrete_error *error)
{
    TRY(system_result(disk, renameat(disk->directory, NEW_FILE, disk->directory, DATA_FILE), error));
    return system_result(disk, fsync(disk->directory), error);
}

static enum accrete_status create_data_file(struct disk *disk, const char *directory,
                                            struct accrete_error *error)
{
    char path[PATH_MAX + sizeof NEW_FILE];
    (void)snprintf(path, sizeof path, "%s/" NEW_FILE, directory);
    (void)unlinkat(disk->directory, NEW_FILE, 0);
    TRY(open_environment(disk, path, MDB_NOSUBDIR | MDB_NOLOCK, error));
    TRY(disk_write(disk, 0, create_shelves, disk, error));
    mdb_env_close(disk->env);
    disk->env = NULL;
    return install_data_file(disk, error);
}

/* Make a directory and any missing parents, each durably. */
static enum accrete_status make_directory(struct disk *disk, const char *directory,
                                          struct accrete_error *error)
{
    char path[PATH_MAX + sizeof "/.."];
    const size_t length = strlen(directory);
    if (length >= PATH_MAX) return disk_result(disk, ENAMETOOLONG, error);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && directory[end] != '/') continue;
        memcpy(path, directory, end);
        path[end] = '\0';
        if (access(path, F_OK) == 0) continue;
        if (mkdir(path, DIRECTORY_MODE) < 0 && errno != EEXIST) return disk_result(disk, errno, error);
        memcpy(path + end, "/..", sizeof "/..");
        const int parent = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        TRY(system_result(disk, parent, error));
        const enum accrete_status status = system_result(disk, fsync(parent), error);
        (void)close(parent);
        TRY(status);
    }
    return ACCRETE_OK;
}

static enum accrete_status open_directory(struct disk *disk, const char *directory,
                                          struct accrete_error *error)
{
    if (disk->writable) TRY(make_directory(disk, directory, error));
    disk->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(system_result(disk, disk->directory, error));
    if (disk->writable && flock(disk->directory, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK) return disk_result(disk, errno, error);
        return error_set(error, ACCRETE_FAILED, "it is in use by another process; stop that one first");
    }
    return ACCRETE_OK;
}

enum accrete_status disk_lock_directory(const char *directory, int *lock, struct accrete_error *error)
{
    struct disk disk = {.directory = -1, .writable = true};
    const enum accrete_status status = open_directory(&disk, directory, error);
    *lock = status == ACCRETE_OK ? disk.directory : -1;
    if (status != ACCRETE_OK) disk_close(&disk);
    return status;
}

static enum accrete_status find_data_file(struct disk *disk, const char *directory,
                                          struct accrete_error *error)
{
    TRY(open_directory(disk, directory, error));
    struct stat file;
    if (fstatat(disk->directory, DATA_FILE, &file, 0) == 0) {
        if (file.st_size >= DATA_FILE_BYTES_MIN) return ACCRETE_OK;
        return error_set(error, ACCRETE_CORRUPT, DATA_FILE " is %s",
                         file.st_size > 0 ? "truncated" : "empty");
    }
    if (errno != ENOENT) return disk_result(disk, errno, error);
    if (!disk->writable) return error_set(error, ACCRETE_FAILED, "this folder holds no store");
    return create_data_file(disk, directory, error);
}

/* LMDB writes its lock file through a map, where a full disk is a SIGBUS. Other faults are left to it. */
static enum accrete_status reserve_lock_file(struct disk *disk, struct accrete_error *error)
{
    const int file = openat(disk->directory, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (file < 0 && errno == EACCES)
        return error_set(error, ACCRETE_FAILED,
                         "Permission denied: even a reader must be able to write " LOCK_FILE
                         " in it; run as the store's owner, or copy " DATA_FILE
                         " of an idle store to a folder of your own");
    if (file < 0) return ACCRETE_OK;
    const int code = fallocate(file, 0, 0, LOCK_FILE_BYTES) < 0 ? errno : MDB_SUCCESS;
    (void)close(file);
    return code == EOPNOTSUPP ? ACCRETE_OK : disk_result(disk, code, error);
}

enum accrete_status disk_open(struct disk *disk, const char *directory, enum disk_use use,
                              struct accrete_error *error)
{
    const bool writable = use != DISK_READ;
    *disk = (struct disk){.directory = -1,
                          .writable = writable,
                          .is_shard = use == DISK_WRITE_SHARD,
                          .dirty_bytes_max = DIRTY_BYTES_MAX,
                          .room_max = SIZE_MAX,
                          .mapping = malloc(sizeof *disk->mapping)};
    if (disk->mapping == NULL) return error_no_memory(error);
    *disk->mapping = (struct mapping){.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    TRY(find_data_file(disk, directory, error));
    TRY(reserve_lock_file(disk, error));
    TRY(open_environment(disk, directory, writable ? 0 : MDB_RDONLY, error));
    struct extent extent;
    TRY(measure(disk, &extent, error));
    if (extent.file_bytes < extent.used_bytes)
        return error_set(error, ACCRETE_CORRUPT, DATA_FILE " is truncated: it has %zu bytes of %zu",
                         extent.file_bytes, extent.used_bytes);
    TRY(disk_hold(disk, error));
    /* Other transactions can use the shelves only once this one has been committed. */
    TRY(end_transaction(disk, open_shelves(disk, false, error), error));
    return writable ? ACCRETE_OK : disk_hold(disk, error);
}

void disk_let_go(struct disk *disk)
{
    disk_close_cursors(disk);
    if (disk->txn != NULL) mdb_txn_abort(disk->txn);
    disk->txn = NULL;
}

static enum accrete_status copy_pages(struct disk *disk, int file, struct accrete_error *error)
{
    disk_let_go(disk);
    int code = 0;
    /* Nothing has been written yet when the copy finds that a writer has grown the map. */
    while ((code = mdb_env_copyfd2(disk->env, file, MDB_CP_COMPACT)) == MDB_MAP_RESIZED)
        TRY(follow_writer(disk, disk->mapping->moves, error));
    TRY(disk_result(disk, code, error));
    return system_result(disk, fsync(file), error);
}

static enum accrete_status copy_into(struct disk *disk, struct disk *copy, struct accrete_error *error)
{
    if (faccessat(copy->directory, DATA_FILE, F_OK, 0) == 0)
        return error_set(error, ACCRETE_FAILED, "it holds a store already; name a new folder");
    const int file = openat(copy->directory, NEW_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE);
    TRY(system_result(copy, file, error));
    const enum accrete_status status = copy_pages(disk, file, error);
    (void)close(file);
    if (status == ACCRETE_OK) return install_data_file(copy, error);
    (void)unlinkat(copy->directory, NEW_FILE, 0);
    return status;
}

enum accrete_status disk_copy(struct disk *disk, const char *destination, struct accrete_error *error)
{
    struct disk copy = {.directory = -1, .writable = true};
    enum accrete_status status = open_directory(&copy, destination, error);
    if (status == ACCRETE_OK) status = copy_into(disk, &copy, error);
    disk_close(&copy);
    return status;
}

void disk_close(struct disk *disk)
{
    disk_let_go(disk);
    if (disk->env != NULL) mdb_env_close(disk->env);
    if (disk->directory >= 0) (void)close(disk->directory);
    free(disk->mapping);
}
