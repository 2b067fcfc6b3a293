/* Sorted runs, which hold all rows and indexes on disk.
 *
 * A run is a series of entries in rising order of a 64-bit key, each a value or a deletion. It is cut into
 * page-sized chunks, stored under the run's number and their last key. A chunk names the key at which it
 * takes over from the one before, so whoever reads a key also learns that no chunk is missing there.
 *
 * An entry is a tag, the gap to its key in 1 to 8 bytes, and its value. The tag holds the sizes of both, so
 * that reading it takes no branch that could be mispredicted. A chunk ends with a few marks, from which a
 * search can begin, and their count.
 */
#ifndef ACCRETE_STORE_RUNS_H
#define ACCRETE_STORE_RUNS_H

#include "store/disk.h"

#include <endian.h>

#define NO_KEY UINT64_MAX

/* The low bits of a tag are the gap's bytes less one. The high bits are one of these, or the length plus one.
 */
enum { TAG_GAP_BITS = 3, TAG_DELETED = 0, TAG_LONG = 31 };
enum { ENTRY_HEAD_MAX = 1 + 8 + 2 };

/* A mark is an entry's offset in 2 bytes, and the key that its gap counts from in 8. */
enum { MARK_BYTES = 2 + 8, MARK_SPACING = 512, MARKS_MAX = VALUE_BYTES / MARK_SPACING };
enum { ENTRY_BYTES_MAX = VALUE_BYTES - MARKS_MAX * MARK_BYTES - 1 };

struct run {
    uint64_t number;
    uint64_t commit, page; /* The last commit that it holds, and the history's last page then. */
    uint64_t floor, end;   /* It speaks for the keys from the one up to the other. */
    uint64_t entries, bytes;
    uint64_t inputs; /* While it is being merged from the runs just before it, how many they are. */
};

/* A deletion has NULL bytes. */
static const struct accrete_text DELETED = {NULL, 0};

/* ---- Writing ---- */

struct run_writer {
    struct disk *disk;
    struct run *run;
    size_t length, mark_count;
    char marks[MARKS_MAX * MARK_BYTES];
    char chunk[STORED_BYTES_MAX];
};

/* Add to the end of `run`. */
static inline void run_writer_begin(struct run_writer *writer, struct disk *disk, struct run *run)
{
    writer->disk = disk;
    writer->run = run;
    writer->length = writer->mark_count = 0;
}

/* Store the chunk so far. Call it last, too. */
enum accrete_status run_flush(struct run_writer *writer, struct accrete_error *error);
/* For run_add: flush, and begin a chunk that will hold `key`. */
enum accrete_status run_turn(struct run_writer *writer, uint64_t key, struct accrete_error *error);

/* For run_add: mark the next entry. */
void run_mark(struct run_writer *writer);

static inline enum accrete_status run_add(struct run_writer *writer, uint64_t key, struct accrete_text value,
                                          struct accrete_error *error)
{
    if (writer->length == 0 || writer->length + ENTRY_HEAD_MAX + value.length > ENTRY_BYTES_MAX)
        TRY(run_turn(writer, key, error));
    if (writer->length >= (writer->mark_count + 1) * MARK_SPACING) run_mark(writer);
    const uint64_t gap = key - writer->run->end;
    const uint64_t stored = htole64(gap);
    const size_t extra = (size_t)(63 - __builtin_clzll(gap | 1)) / 8;
    const size_t size = value.length + (value.bytes != NULL);
    writer->run->end = key + 1;
    writer->run->entries++;
    char *out = writer->chunk + writer->length;
    *out = (char)((size < TAG_LONG ? size : TAG_LONG) << TAG_GAP_BITS | extra);
    memcpy(out + 1, &stored, sizeof stored);
    out += 2 + extra;
    if (size >= TAG_LONG) out = varint_write(out, value.length);
    if (value.length > 0 && value.bytes != NULL) memcpy(out, value.bytes, value.length);
    writer->length = (size_t)(out - writer->chunk) + value.length;
    return ACCRETE_OK;
}

/* ---- Reading ---- */

struct run_reader {
    uint64_t key; /* NO_KEY at the end. */
    struct accrete_text value;
    uint64_t after; /* One past the key before. */
    struct cursor rest;
    const struct run *run;
    uint64_t start; /* The chunk speaks for the keys from this one to its last. */
    const char *first;
    size_t mark_count; /* The marks follow `rest`. */
    struct found chunk;
};

/* Several runs as one. Where they share a key, the later one counts. */
struct scan {
    uint64_t key;              /* NO_KEY at the end. */
    struct accrete_text value; /* Valid until the scan moves. */
    struct disk *disk;
    struct run_reader *readers, *current;
    size_t count;
    uint64_t rival; /* The lowest key in the other readers. */
    uint64_t bytes; /* Of the chunks read so far. */
};

/* The runs are borrowed. Seek before using the key, and close whatever this returns. */
enum accrete_status scan_open(struct scan *scan, struct disk *disk, const struct run *runs, size_t count,
                              struct accrete_error *error);
void scan_close(struct scan *scan);

/* Go to the first entry at or after `key`, or to the next. Both stop at deletions too. */
enum accrete_status scan_seek(struct scan *scan, uint64_t key, struct accrete_error *error);
enum accrete_status scan_next(struct scan *scan, struct accrete_error *error);

/* The value of one key, or DELETED. Quickest in rising order. Seek before the next scan_next. */
enum accrete_status scan_find(struct scan *scan, uint64_t key, struct accrete_text *value,
                              struct accrete_error *error);

#endif
