/* The names and the files in a folder of shards, whatever is open. Private to this folder. */
#ifndef ACCRETE_SHARDS_FILES_H
#define ACCRETE_SHARDS_FILES_H

#include "shards/folder.h"

#include <sys/stat.h>

struct shard_path files_path(const char *directory, const char *name);
struct shard_path shard_path_left(const char *directory, int32_t shard);

/* Of the store in `directory`. False if there is none. */
bool files_find_data(const char *directory, struct stat *data);

/* Make the folder if need be, and lock it. Close *lock unless it is −1, also after a failure. */
enum accrete_status files_lock(const char *directory, int *lock, struct accrete_error *error);
/* Mark a locked folder as one of shards, unless it is in use for something else. */
enum accrete_status files_mark(const char *directory, int lock, struct accrete_error *error);

enum accrete_status files_list(const char *directory, struct shard_list *list, struct accrete_error *error);

/* Neither minds if there is nothing to move or remove. A move replaces what is in its way. */
enum accrete_status files_move(int lock, const char *from, const char *to, struct accrete_error *error);
enum accrete_status files_remove(const char *path, struct accrete_error *error);

#endif
