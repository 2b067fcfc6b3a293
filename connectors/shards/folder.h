/* The folder of `run --graph-per-key`: a shard for each input partition that the instance has.
 *
 *     graphs       a file that marks the folder as being of this kind
 *     shard-N      the store of partition N
 *     shard-N.left one that has gone to another instance: out of date, and kept in case it comes back
 *
 * A process may have a store open only once, so its writers and readers all go through one of these. Any
 * thread may call.
 */
#ifndef ACCRETE_SHARDS_FOLDER_H
#define ACCRETE_SHARDS_FOLDER_H

#include "store/graphs.h"

#include <limits.h>

struct shard_folder;

bool shard_folder_exists(const char *directory);
/* True if `path` is the place of a shard in such a folder, whether or not one is there. */
bool shard_folder_holds(const char *path);
/* Of all its shards, with those that have left. */
uint64_t shard_folder_disk_bytes(const char *directory);

/* As accrete_store_backup, for all the shards that have not left, or none. Each is copied as of its own last
 * commit. For a process that does not have the folder open. */
enum accrete_status shard_folder_backup(const char *directory, const char *destination,
                                        struct accrete_error *error);

/* For writing, the folder is made if need be, and locked; one that holds a single graph is refused. */
enum accrete_status shard_folder_open(const char *directory, enum accrete_access access,
                                      struct shard_folder **folder, struct accrete_error *error);
/* Every shard must have been put back. Accepts NULL. */
void shard_folder_close(struct shard_folder *folder);

const char *shard_folder_directory(const struct shard_folder *folder);

struct shard_path {
    char text[PATH_MAX];
};

/* Where a shard that has not left is kept. */
struct shard_path shard_path(const char *directory, int32_t shard);

struct shard_list {
    int32_t *shards; /* Ascending. Free it, also after a failure. */
    size_t count;
};

/* The shards that are there now, taken or not, without those that have left. */
enum accrete_status shard_folder_list(struct shard_folder *folder, struct shard_list *list,
                                      struct accrete_error *error);

/* ---- For readers ---- */

/* *viewer is NULL if the shard is not there. Otherwise it stays open until shard_folder_leave, which the
 * writer may be waiting for: leave soon, and be inside one shard at a time. */
enum accrete_status shard_folder_enter(struct shard_folder *folder, int32_t shard,
                                       struct accrete_viewer **viewer, struct accrete_error *error);
void shard_folder_leave(struct shard_folder *folder, int32_t shard);

/* ---- For the writer ---- */

/* Open a shard for one thread to write: the one that is there, the one that had left, or a new one. This
 * process's readers see it from now on. */
enum accrete_status shard_folder_take(struct shard_folder *folder, int32_t shard,
                                      struct accrete_store **store, struct accrete_error *error);
/* Close it, once the readers that are inside it have finished. It stays where it is. */
void shard_folder_put_back(struct shard_folder *folder, int32_t shard);

/* Mark a shard that is not taken as having left, if it is there. */
enum accrete_status shard_folder_set_aside(struct shard_folder *folder, int32_t shard,
                                           struct accrete_error *error);
/* Seconds since it was set aside, or −1 if it was not. */
int64_t shard_folder_aside_s(struct shard_folder *folder, int32_t shard);
/* Open a shard that was set aside, unseen by readers. Close it before the shard is taken or deleted. */
enum accrete_status shard_folder_open_aside(struct shard_folder *folder, int32_t shard,
                                            struct accrete_store **store, struct accrete_error *error);
/* Delete a shard that was set aside. */
enum accrete_status shard_folder_remove(struct shard_folder *folder, int32_t shard,
                                        struct accrete_error *error);

#endif
