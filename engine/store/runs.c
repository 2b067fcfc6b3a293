#include "store/runs.h"

#include <stdlib.h>

enum accrete_status run_flush(struct run_writer *writer, struct accrete_error *error)
{
    if (writer->length == 0) return ACCRETE_OK;
    const size_t marks = writer->mark_count * MARK_BYTES;
    memcpy(writer->chunk + writer->length, writer->marks, marks);
    writer->chunk[writer->length + marks] = (char)writer->mark_count;
    const struct accrete_text chunk = {writer->chunk, writer->length + marks + 1};
    writer->run->bytes += chunk.length;
    writer->length = writer->mark_count = 0;
    return disk_put(writer->disk, SHELF_RUNS, (struct key){writer->run->number, writer->run->end - 1}, chunk,
                    error);
}

enum accrete_status run_turn(struct run_writer *writer, uint64_t key, struct accrete_error *error)
{
    TRY(run_flush(writer, error));
    if (writer->run->entries == 0) writer->run->floor = writer->run->end = key;
    writer->length = (size_t)(varint_write(writer->chunk, writer->run->end) - writer->chunk);
    return ACCRETE_OK;
}

void run_mark(struct run_writer *writer)
{
    char *mark = writer->marks + writer->mark_count++ * MARK_BYTES;
    memcpy(mark, &(uint16_t){htole16((uint16_t)writer->length)}, sizeof(uint16_t));
    memcpy(mark + sizeof(uint16_t), &(uint64_t){htole64(writer->run->end)}, sizeof(uint64_t));
}

/* Read the next entry of the chunk. The checksum that follows a chunk leaves room to load a whole word. */
static inline enum accrete_status read_entry(struct run_reader *reader, uint64_t after,
                                             struct accrete_error *error)
{
    struct cursor in = reader->rest;
    const size_t tag = (unsigned char)*in.next;
    const size_t extra = tag % (1 << TAG_GAP_BITS);
    const size_t size = tag >> TAG_GAP_BITS;
    uint64_t gap = 0;
    memcpy(&gap, in.next + (in.next < in.end), sizeof gap);
    gap = le64toh(gap) & UINT64_MAX >> (56 - 8 * extra);
    const bool whole = (size_t)(in.end - in.next) >= 2 + extra;
    if (whole) in.next += 2 + extra;
    const uint64_t length = size == TAG_LONG ? cursor_number(&in) : size - (size != TAG_DELETED);
    if (!whole || in.failed || length > (size_t)(in.end - in.next) || length > ACCRETE_ID_MAX ||
        gap > reader->chunk.key.part - after)
        return error_set(error, ACCRETE_CORRUPT, "a stored row cannot be read");
    reader->after = after;
    reader->key = after + gap;
    reader->value = (struct accrete_text){size != TAG_DELETED ? in.next : NULL, length};
    reader->rest.next = in.next + length;
    return ACCRETE_OK;
}

/* Go to the last mark before a key of this chunk, unless the reader is `on_the_way` and already past that. */
static enum accrete_status approach(struct run_reader *reader, uint64_t key, bool on_the_way,
                                    struct accrete_error *error)
{
    const char *chunk = reader->chunk.value.bytes;
    size_t offset = (size_t)(reader->first - chunk);
    uint64_t after = reader->start;
    for (size_t i = 0; i < reader->mark_count; i++) {
        uint16_t its_offset = 0;
        uint64_t its_after = 0;
        memcpy(&its_offset, reader->rest.end + i * MARK_BYTES, sizeof its_offset);
        memcpy(&its_after, reader->rest.end + i * MARK_BYTES + sizeof its_offset, sizeof its_after);
        if (le64toh(its_after) > key) break;
        offset = le16toh(its_offset);
        after = le64toh(its_after);
    }
    if (on_the_way && after <= reader->key) return ACCRETE_OK;
    reader->rest.next = offset < (size_t)(reader->rest.end - chunk) ? chunk + offset : reader->rest.end;
    return read_entry(reader, after, error);
}

static enum accrete_status load_chunk(struct scan *scan, struct run_reader *reader, uint64_t key,
                                      struct accrete_error *error)
{
    struct found *chunk = &reader->chunk;
    reader->start = NO_KEY;
    TRY(disk_seek(scan->disk, SHELF_RUNS, (struct key){reader->run->number, key}, chunk, error));
    reader->rest = cursor_over(chunk->value);
    const uint64_t start = cursor_number(&reader->rest);
    reader->mark_count = cursor_has_more(&reader->rest) ? (unsigned char)reader->rest.end[-1] : 0;
    const size_t tail = reader->mark_count * MARK_BYTES + 1;
    reader->rest.failed |= tail > (size_t)(reader->rest.end - reader->rest.next);
    if (!chunk->exists || chunk->key.number != reader->run->number || chunk->key.part >= reader->run->end ||
        reader->rest.failed || start > key)
        return error_set(error, ACCRETE_CORRUPT, "some of its rows are missing");
    reader->rest.end -= tail;
    reader->start = start;
    reader->first = reader->rest.next;
    scan->bytes += chunk->value.length;
    return approach(reader, key, false, error);
}

static enum accrete_status seek(struct scan *scan, struct run_reader *reader, uint64_t key,
                                struct accrete_error *error)
{
    if (key < reader->run->floor) key = reader->run->floor;
    if (key >= reader->run->end) {
        reader->key = reader->after = NO_KEY;
        return ACCRETE_OK;
    }
    if (key < reader->start || key > reader->chunk.key.part)
        TRY(load_chunk(scan, reader, key, error));
    else if (key < reader->after || key > reader->key)
        TRY(approach(reader, key, key >= reader->after, error));
    while (reader->key < key) TRY(read_entry(reader, reader->key + 1, error));
    return ACCRETE_OK;
}

static inline enum accrete_status step(struct scan *scan, struct run_reader *reader,
                                       struct accrete_error *error)
{
    if (reader->key < reader->chunk.key.part) return read_entry(reader, reader->key + 1, error);
    return seek(scan, reader, reader->key + 1, error);
}

enum accrete_status scan_open(struct scan *scan, struct disk *disk, const struct run *runs, size_t count,
                              struct accrete_error *error)
{
    *scan = (struct scan){.key = NO_KEY, .disk = disk, .readers = malloc(count * sizeof *scan->readers + 1)};
    if (scan->readers == NULL) return error_no_memory(error);
    scan->count = count;
    for (size_t i = 0; i < count; i++) {
        scan->readers[i].run = &runs[i];
        scan->readers[i].start = NO_KEY;
    }
    return ACCRETE_OK;
}

void scan_close(struct scan *scan)
{
    free(scan->readers);
    scan->readers = NULL;
}

static inline void choose(struct scan *scan)
{
    uint64_t least = NO_KEY;
    uint64_t rival = NO_KEY;
    struct run_reader *chosen = NULL;
    for (struct run_reader *reader = scan->readers; reader < scan->readers + scan->count; reader++) {
        const uint64_t key = reader->key;
        const uint64_t loser = key > least ? key : least;
        rival = loser < rival ? loser : rival;
        chosen = key <= least ? reader : chosen;
        least = key < least ? key : least;
    }
    scan->key = least;
    scan->rival = rival;
    scan->current = chosen;
    scan->value = chosen != NULL && least != NO_KEY ? chosen->value : DELETED;
}

enum accrete_status scan_seek(struct scan *scan, uint64_t key, struct accrete_error *error)
{
    for (size_t i = 0; i < scan->count; i++) TRY(seek(scan, &scan->readers[i], key, error));
    choose(scan);
    return ACCRETE_OK;
}

enum accrete_status scan_next(struct scan *scan, struct accrete_error *error)
{
    struct run_reader *current = scan->current;
    for (struct run_reader *older = scan->readers; scan->rival == scan->key && older < current; older++)
        if (older->key == scan->key) TRY(step(scan, older, error));
    TRY(step(scan, current, error));
    if (current->key < scan->rival) {
        scan->key = current->key;
        scan->value = current->value;
    } else {
        choose(scan);
    }
    return ACCRETE_OK;
}

enum accrete_status scan_find(struct scan *scan, uint64_t key, struct accrete_text *value,
                              struct accrete_error *error)
{
    *value = DELETED;
    for (size_t i = scan->count; i-- > 0;) {
        struct run_reader *reader = &scan->readers[i];
        if (key < reader->run->floor || key >= reader->run->end) continue;
        TRY(seek(scan, reader, key, error));
        if (reader->key != key) continue;
        *value = reader->value;
        break;
    }
    return ACCRETE_OK;
}
