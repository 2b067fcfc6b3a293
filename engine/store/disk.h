/* The LMDB environment: its lock, its size, its format version, and checksummed values under fixed keys. */
#ifndef ACCRETE_STORE_DISK_H
#define ACCRETE_STORE_DISK_H

#include "support/buffer.h"
#include "support/error.h"

#include <lmdb.h>
#include <pthread.h>

/* The later format adds named graphs, and only a shard has it. */
enum { FORMAT_SINGLE = 1, FORMAT_SHARD = 2 };

enum disk_use { DISK_READ, DISK_WRITE, DISK_WRITE_SHARD };

/* With its checksum and LMDB's header, a value of this size fills one page. Larger values would need runs
 * of free pages, which LMDB is slow to find in a well-used file. */
enum { VALUE_BYTES = 4096 - 16 - 8 };

/* The longest value is a row with the longest id. A damaged length must not be followed off the map. */
enum { CHECKSUM_BYTES = 8, STORED_BYTES_MAX = ACCRETE_ID_MAX + 3 * VARINT_MAX + CHECKSUM_BYTES };

enum shelf { SHELF_LEDGER, SHELF_HEADS, SHELF_RUNS, SHELF_CHANGES, SHELF_REJECTS, SHELF_COUNT };

/* On disk: the graph's number in 4 bytes, then these two, all big-endian. */
struct key {
    uint64_t number, part;
};

/* Growing the map moves it, and LMDB leaves it to us to see that no other thread is using it. To wait for
 * their transactions to end would let a slow reader stall the writer. But a reading transaction holds only
 * page numbers; it is cursors and values that point into the map. So a thread holds the lock just while it
 * copies one value out, and drops its cursors if the map has moved. */
struct mapping {
    pthread_rwlock_t lock;
    uint64_t moves;
    bool lost;                 /* It could not be grown, which leaves LMDB without one. */
    _Atomic uint64_t released; /* As a writer in this process was last told. The ledger learns it later. */
};

/* One thread's way into an environment. */
struct disk {
    MDB_env *env;
    MDB_txn *txn; /* The open transaction. A reader keeps its first until disk_let_go. */
    /* Kept until the transaction ends, as a key on a cursor's page is found without descending the tree. */
    MDB_cursor *cursors[SHELF_COUNT];
    MDB_dbi shelves[SHELF_COUNT];
    int directory; /* A writer holds a lock on it. */
    bool writable, map_full;
    bool is_shard;
    bool whole;     /* The write must be one transaction, however large. */
    bool splitting; /* Nothing refers to what is being put, so disk_put may end the transaction at any point.
                     */
    size_t dirty_bytes;     /* Put in this transaction. */
    size_t dirty_bytes_max; /* Tests lower it. */
    size_t room_max;        /* The same: the most that a write may ask for beforehand. */
    struct mapping *mapping;
    uint64_t released;     /* The mapping's, from just before the snapshot was taken. */
    uint64_t cursor_moves; /* The mapping's, when the cursors were opened. */
    uint32_t graph;        /* Whose keys are meant. */
};

/* Messages from here on are worded to follow "store DIR: ". */
enum accrete_status disk_open(struct disk *disk, const char *directory, enum disk_use use,
                              struct accrete_error *error);
void disk_close(struct disk *disk);

/* Make a directory and its parents, and take a writer's lock on it, which lasts until *lock is closed. That
 * is -1 after a failure. */
enum accrete_status disk_lock_directory(const char *directory, int *lock, struct accrete_error *error);

/* A way in for another thread, for reading. End it with disk_let_go, never with disk_close. */
struct disk disk_share(const struct disk *disk);
/* Take a snapshot, inside which the calls for work can be used. */
enum accrete_status disk_hold(struct disk *disk, struct accrete_error *error);

/* End a reader's snapshot, which keeps the writer from reusing pages. Later reads see later commits. */
void disk_let_go(struct disk *disk);

/* Write a compact copy of an environment that was opened for reading, which is of no use afterwards. */
enum accrete_status disk_copy(struct disk *disk, const char *destination, struct accrete_error *error);

/* Run `work` in one transaction. A write that expects to add `bytes` is committed and synced if the work
 * succeeds; if the map fills up it grows, and the work is run again from the start. */
typedef enum accrete_status disk_work(void *context, struct accrete_error *error);
enum accrete_status disk_read(struct disk *disk, disk_work *work, void *context, struct accrete_error *error);
enum accrete_status disk_write(struct disk *disk, size_t bytes, disk_work *work, void *context,
                               struct accrete_error *error);

/* The rest is for use inside such work. */

/* LMDB holds a transaction's pages in memory, so a large write is better made as several. */
static inline bool disk_is_due_to_split(const struct disk *disk)
{
    return !disk->whole && disk->dirty_bytes > disk->dirty_bytes_max;
}

/* Commit what the work has done so far, which stays even if the rest fails, and go on in a new transaction.
 */
enum accrete_status disk_split(struct disk *disk, struct accrete_error *error);

struct found {
    bool exists;
    struct key key;
    struct accrete_text value; /* A copy in `bytes`, where its checksum follows it. */
    char bytes[STORED_BYTES_MAX];
};

/* The first value at or after `key`. */
enum accrete_status disk_seek(struct disk *disk, enum shelf shelf, struct key key, struct found *found,
                              struct accrete_error *error);
void disk_close_cursors(struct disk *disk);
enum accrete_status disk_put(struct disk *disk, enum shelf shelf, struct key key, struct accrete_text value,
                             struct accrete_error *error);

/* Delete the values from `first` up to `end`. */
enum accrete_status disk_delete(struct disk *disk, enum shelf shelf, struct key first, struct key end,
                                struct accrete_error *error);

/* Delete the values of every graph. */
enum accrete_status disk_clear(struct disk *disk, struct accrete_error *error);

/* A blob is a text of any length, kept as the parts of one number. An empty one is not stored. */
static inline struct accrete_text blob_part(struct accrete_text blob, size_t at)
{
    return (struct accrete_text){blob.bytes + at,
                                 blob.length - at < VALUE_BYTES ? blob.length - at : VALUE_BYTES};
}

enum accrete_status disk_put_blob(struct disk *disk, enum shelf shelf, uint64_t number,
                                  struct accrete_text blob, struct accrete_error *error);
/* Read the first blob at or after *number, and update that. `blob` is empty if there is none. */
enum accrete_status disk_get_blob(struct disk *disk, enum shelf shelf, uint64_t *number, struct buffer *blob,
                                  struct accrete_error *error);

/* Turn the result of an LMDB or system call into a status. */
enum accrete_status disk_result(struct disk *disk, int code, struct accrete_error *error);

#endif
