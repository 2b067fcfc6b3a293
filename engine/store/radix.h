/* Sorting a commit's index entries. They are dealt into buckets by the top bits of their keys as they come,
 * and each bucket is then sorted within the cache, so a second copy of them all is never needed. */
#ifndef ACCRETE_STORE_RADIX_H
#define ACCRETE_STORE_RADIX_H

#include "support/buffer.h"

enum { RADIX_BUCKETS = 256, BLOCK_ENTRIES = 63 };

struct entry {
    uint64_t key, value;
};

struct radix_block {
    struct entry entries[BLOCK_ENTRIES];
    struct radix_block *next;
};

struct radix_bucket {
    struct radix_block *first, *last;
    uint32_t blocks, room;
};

/* It keeps its memory from use to use. A zeroed one is ready to begin. */
struct radix {
    struct radix_bucket buckets[RADIX_BUCKETS];
    unsigned shift;
    size_t drained; /* Buckets. */
    bool failed;    /* Memory was short. */
    struct radix_block *unused;
    struct radix_slab *slabs;
    struct buffer work;
};

void radix_free(struct radix *sorter);

/* Start afresh, for keys of at most `highest`. */
void radix_begin(struct radix *sorter, uint64_t highest);

/* For radix_add. */
bool radix_extend(struct radix *sorter, struct radix_bucket *bucket);

static inline void radix_add(struct radix *sorter, uint64_t key, uint64_t value)
{
    struct radix_bucket *bucket = &sorter->buckets[(key >> sorter->shift) % RADIX_BUCKETS];
    if (bucket->room == 0 && !radix_extend(sorter, bucket)) return;
    bucket->last->entries[BLOCK_ENTRIES - bucket->room--] = (struct entry){key, value};
}

/* The next entries in order of key, and of each key only the last that was added. Returns how many, or 0 at
 * the end; check `failed` then. */
size_t radix_drain(struct radix *sorter, const struct entry **entries);

#endif
