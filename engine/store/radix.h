/* Sorting a commit's index entries. They are dealt into buckets by the top bits of their keys as they come,
 * and each bucket is then sorted within the cache, so a second copy of them all is never needed. */
#ifndef ACCRETE_STORE_RADIX_H
#define ACCRETE_STORE_RADIX_H

#include "support/buffer.h"

enum { RADIX_BUCKETS = 256, BLOCK_WORDS = 127 };

/* The two values that nearly all entries have. The second is a weight of 1. */
enum { ENTRY_DELETED = 0, ENTRY_PLAIN = ACCRETE_MILLION };

/* A bucket stands for the top bits of its keys, which leaves room in a word for one of these. Only the last
 * is followed by a word of value. */
enum { WORD_DELETED, WORD_PLAIN, WORD_VALUED, WORD_KIND_BITS = 2 };

struct entry {
    uint64_t key, value;
};

struct radix_block {
    uint64_t words[BLOCK_WORDS];
    struct radix_block *next;
};

struct radix_bucket {
    struct radix_block *first, *last;
    uint32_t blocks, room;
};

/* Memory that sorters share, and keep from use to use. A zeroed one is empty. */
struct radix_pool {
    struct radix_block *unused;
    struct radix_slab *slabs;
    struct buffer work;
};

/* One that is zeroed but for its pool is ready to begin. */
struct radix {
    struct radix_pool *pool;
    struct radix_bucket buckets[RADIX_BUCKETS];
    unsigned shift;
    size_t drained; /* Buckets. */
    bool failed;    /* Memory was short. */
};

void radix_pool_free(struct radix_pool *pool);

/* Start afresh, for keys of at most `highest`. */
void radix_begin(struct radix *sorter, uint64_t highest);

/* For radix_add. */
bool radix_extend(struct radix *sorter, struct radix_bucket *bucket);

static inline void radix_put_word(struct radix *sorter, struct radix_bucket *bucket, uint64_t word)
{
    if (bucket->room > 0 || radix_extend(sorter, bucket))
        bucket->last->words[BLOCK_WORDS - bucket->room--] = word;
}

static inline void radix_add(struct radix *sorter, uint64_t key, uint64_t value)
{
    struct radix_bucket *bucket = &sorter->buckets[(key >> sorter->shift) % RADIX_BUCKETS];
    uint64_t kind = value == ENTRY_DELETED ? WORD_DELETED : WORD_VALUED;
    if (value == ENTRY_PLAIN) kind = WORD_PLAIN;
    radix_put_word(sorter, bucket, key << WORD_KIND_BITS | kind);
    if (kind == WORD_VALUED) radix_put_word(sorter, bucket, value);
}

/* The next entries in order of key, and of each key only the last that was added. Returns how many, or 0 at
 * the end; check `failed` then. */
size_t radix_drain(struct radix *sorter, const struct entry **entries);

#endif
