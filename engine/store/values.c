/* Keys and checksummed values. LMDB has no checksums of its own. */
#include "store/disk.h"
#include "support/error.h"

#include <endian.h>
#include <errno.h>
#include <xxhash.h>

enum { KEY_BYTES = 20 };

struct key_bytes {
    char bytes[KEY_BYTES];
};

static struct key_bytes encode_key(const struct disk *disk, struct key key)
{
    struct key_bytes encoded;
    const uint32_t graph = htobe32(disk->graph);
    const uint64_t numbers[2] = {htobe64(key.number), htobe64(key.part)};
    memcpy(encoded.bytes, &graph, sizeof graph);
    memcpy(encoded.bytes + sizeof graph, numbers, sizeof numbers);
    return encoded;
}

static uint64_t checksum(const void *key, struct accrete_text value)
{
    return htole64(XXH3_64bits(key, KEY_BYTES) ^ XXH3_64bits(value.bytes, value.length));
}

static enum accrete_status decode(const struct disk *disk, MDB_val key, MDB_val value, struct found *found,
                                  struct accrete_error *error)
{
    uint64_t stored = 0;
    const bool plausible = value.mv_size >= CHECKSUM_BYTES && value.mv_size <= STORED_BYTES_MAX;
    if (plausible) {
        found->value = (struct accrete_text){memcpy(found->bytes, value.mv_data, value.mv_size),
                                             value.mv_size - CHECKSUM_BYTES};
        memcpy(&stored, found->value.bytes + found->value.length, sizeof stored);
    }
    if (!plausible || key.mv_size != KEY_BYTES || stored != checksum(key.mv_data, found->value))
        return error_set(error, ACCRETE_CORRUPT, "a stored value does not match its checksum");
    uint32_t graph = 0;
    uint64_t numbers[2];
    memcpy(&graph, key.mv_data, sizeof graph);
    memcpy(numbers, (const char *)key.mv_data + sizeof graph, sizeof numbers);
    found->key = (struct key){be64toh(numbers[0]), be64toh(numbers[1])};
    found->exists = be32toh(graph) == disk->graph;
    return ACCRETE_OK;
}

void disk_close_cursors(struct disk *disk)
{
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++) {
        if (disk->cursors[shelf] != NULL) mdb_cursor_close(disk->cursors[shelf]);
        disk->cursors[shelf] = NULL;
    }
}

static enum accrete_status open_cursor(struct disk *disk, enum shelf shelf, struct accrete_error *error)
{
    if (disk->mapping->lost) return disk_result(disk, ENOMEM, error);
    if (disk->cursor_moves != disk->mapping->moves) disk_close_cursors(disk);
    disk->cursor_moves = disk->mapping->moves;
    if (disk->cursors[shelf] != NULL) return ACCRETE_OK;
    return disk_result(disk, mdb_cursor_open(disk->txn, disk->shelves[shelf], &disk->cursors[shelf]), error);
}

static enum accrete_status seek(struct disk *disk, enum shelf shelf, struct key key, struct found *found,
                                struct accrete_error *error)
{
    struct key_bytes encoded = encode_key(disk, key);
    MDB_val at = {KEY_BYTES, encoded.bytes};
    MDB_val value = {0};
    TRY(open_cursor(disk, shelf, error));
    const int code = mdb_cursor_get(disk->cursors[shelf], &at, &value, MDB_SET_RANGE);
    if (code == MDB_NOTFOUND) return ACCRETE_OK;
    TRY(disk_result(disk, code, error));
    TRY(decode(disk, at, value, found, error));
    /* Otherwise a damaged index could send a walk through the keys round in circles. */
    if (memcmp(at.mv_data, encoded.bytes, KEY_BYTES) >= 0) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "its keys are out of order");
}

enum accrete_status disk_seek(struct disk *disk, enum shelf shelf, struct key key, struct found *found,
                              struct accrete_error *error)
{
    found->exists = false;
    found->value = (struct accrete_text){0};
    (void)pthread_rwlock_rdlock(&disk->mapping->lock);
    const enum accrete_status status = seek(disk, shelf, key, found, error);
    (void)pthread_rwlock_unlock(&disk->mapping->lock);
    return status;
}

enum accrete_status disk_put(struct disk *disk, enum shelf shelf, struct key key, struct accrete_text value,
                             struct accrete_error *error)
{
    struct key_bytes encoded = encode_key(disk, key);
    const uint64_t sum = checksum(encoded.bytes, value);
    MDB_val at = {KEY_BYTES, encoded.bytes};
    MDB_val room = {value.length + CHECKSUM_BYTES, NULL};
    TRY(open_cursor(disk, shelf, error));
    TRY(disk_result(disk, mdb_cursor_put(disk->cursors[shelf], &at, &room, MDB_RESERVE), error));
    memcpy(room.mv_data, value.bytes, value.length);
    memcpy((char *)room.mv_data + value.length, &sum, sizeof sum);
    disk->dirty_bytes += room.mv_size;
    return disk->splitting && disk_is_due_to_split(disk) ? disk_split(disk, error) : ACCRETE_OK;
}

enum accrete_status disk_delete(struct disk *disk, enum shelf shelf, struct key first, struct key end,
                                struct accrete_error *error)
{
    struct key_bytes from = encode_key(disk, first);
    const struct key_bytes to = encode_key(disk, end);
    TRY(open_cursor(disk, shelf, error));
    int code = MDB_SUCCESS;
    while (code == MDB_SUCCESS) {
        MDB_val at = {KEY_BYTES, from.bytes};
        code = mdb_cursor_get(disk->cursors[shelf], &at, NULL, MDB_SET_RANGE);
        if (code != MDB_SUCCESS || at.mv_size != KEY_BYTES || memcmp(at.mv_data, to.bytes, KEY_BYTES) >= 0)
            break;
        code = mdb_cursor_del(disk->cursors[shelf], 0);
    }
    return disk_result(disk, code == MDB_NOTFOUND ? MDB_SUCCESS : code, error);
}

enum accrete_status disk_clear(struct disk *disk, struct accrete_error *error)
{
    disk_close_cursors(disk);
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++)
        TRY(disk_result(disk, mdb_drop(disk->txn, disk->shelves[shelf], 0), error));
    return ACCRETE_OK;
}

enum accrete_status disk_put_blob(struct disk *disk, enum shelf shelf, uint64_t number,
                                  struct accrete_text blob, struct accrete_error *error)
{
    for (size_t at = 0; at < blob.length; at += VALUE_BYTES)
        TRY(disk_put(disk, shelf, (struct key){number, at}, blob_part(blob, at), error));
    return ACCRETE_OK;
}

enum accrete_status disk_get_blob(struct disk *disk, enum shelf shelf, uint64_t *number, struct buffer *blob,
                                  struct accrete_error *error)
{
    buffer_clear(blob);
    for (;;) {
        struct found found;
        TRY(disk_seek(disk, shelf, (struct key){*number, blob->length}, &found, error));
        if (!found.exists || (blob->length > 0 && found.key.number != *number)) return ACCRETE_OK;
        if (found.key.part != blob->length || found.value.length == 0)
            return error_set(error, ACCRETE_CORRUPT, "part of a stored value is missing");
        *number = found.key.number;
        buffer_append(blob, found.value.bytes, found.value.length);
        if (blob->failed) return error_no_memory(error);
        if (found.value.length < VALUE_BYTES) return ACCRETE_OK;
    }
}
