#include "store/radix.h"

#include <stdlib.h>

enum {
    SLAB_BLOCKS = 96,
    INSERTION_MAX = 32,
    WIDE_DIGIT_BITS = 11,
    NARROW_DIGIT_BITS = 8,
    WIDE_COUNT_MIN = 1024
};

struct radix_slab {
    struct radix_block blocks[SLAB_BLOCKS];
    struct radix_slab *next;
};

void radix_pool_free(struct radix_pool *pool)
{
    while (pool->slabs != NULL) {
        struct radix_slab *slab = pool->slabs;
        pool->slabs = slab->next;
        free(slab);
    }
    buffer_free(&pool->work);
}

static void empty_bucket(struct radix *sorter, struct radix_bucket *bucket)
{
    if (bucket->blocks == 0) return;
    bucket->last->next = sorter->pool->unused;
    sorter->pool->unused = bucket->first;
    *bucket = (struct radix_bucket){0};
}

void radix_begin(struct radix *sorter, uint64_t highest)
{
    for (size_t at = sorter->drained; at < RADIX_BUCKETS; at++) empty_bucket(sorter, &sorter->buckets[at]);
    sorter->shift = (unsigned)(56 - __builtin_clzll(highest | (RADIX_BUCKETS - 1)));
    sorter->drained = 0;
    sorter->failed = false;
    buffer_clear(&sorter->pool->work);
}

bool radix_extend(struct radix *sorter, struct radix_bucket *bucket)
{
    if (sorter->pool->unused == NULL) {
        struct radix_slab *slab = sorter->failed ? NULL : malloc(sizeof *slab);
        sorter->failed = slab == NULL;
        if (slab == NULL) return false;
        slab->next = sorter->pool->slabs;
        sorter->pool->slabs = slab;
        for (size_t i = SLAB_BLOCKS; i-- > 0;) {
            slab->blocks[i].next = sorter->pool->unused;
            sorter->pool->unused = &slab->blocks[i];
        }
    }
    struct radix_block *block = sorter->pool->unused;
    sorter->pool->unused = block->next;
    *(bucket->blocks++ == 0 ? &bucket->first : &bucket->last->next) = block;
    bucket->last = block;
    bucket->room = BLOCK_WORDS;
    return true;
}

static void sort_by_insertion(struct entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct entry entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].key > entry.key; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* A key is two small numbers side by side, so digits are taken only where the keys differ. Returns whichever
 * of the two arrays holds the result. */
static struct entry *sort_by_digits(struct entry *from, struct entry *to, size_t count)
{
    const unsigned width = count >= WIDE_COUNT_MIN ? WIDE_DIGIT_BITS : NARROW_DIGIT_BITS;
    const uint64_t mask = (UINT64_C(1) << width) - 1;
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) differing |= from[i].key ^ from[0].key;
    while (differing != 0) {
        const int shift = __builtin_ctzll(differing);
        differing &= ~(mask << shift);
        uint32_t starts[1 << WIDE_DIGIT_BITS];
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++) starts[from[i].key >> shift & mask]++;
        for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
            const uint32_t own = starts[digit];
            starts[digit] = start;
            start += own;
        }
        for (size_t i = 0; i < count; i++) to[starts[from[i].key >> shift & mask]++] = from[i];
        struct entry *const sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* Turn a bucket's words back into entries, and return how many. */
static size_t unpack(const struct radix_bucket *bucket, uint64_t top_bits, struct entry *entries)
{
    size_t count = 0;
    bool value_is_next = false;
    for (const struct radix_block *block = bucket->first;; block = block->next) {
        const size_t words = BLOCK_WORDS - (block == bucket->last ? bucket->room : 0);
        for (size_t i = 0; i < words; i++) {
            const uint64_t word = block->words[i];
            if (value_is_next)
                entries[count - 1].value = word;
            else
                entries[count++] =
                    (struct entry){top_bits | word >> WORD_KIND_BITS, (word & WORD_PLAIN) * ENTRY_PLAIN};
            value_is_next = !value_is_next && (word & WORD_VALUED) != 0;
        }
        if (block == bucket->last) return count;
    }
}

size_t radix_drain(struct radix *sorter, const struct entry **entries)
{
    while (sorter->drained < RADIX_BUCKETS && sorter->buckets[sorter->drained].blocks == 0) sorter->drained++;
    if (sorter->drained == RADIX_BUCKETS) return 0;
    struct radix_bucket *bucket = &sorter->buckets[sorter->drained];
    const size_t words = (size_t)bucket->blocks * BLOCK_WORDS;
    sorter->failed |= !buffer_reserve(&sorter->pool->work, 2 * words * sizeof(struct entry));
    if (sorter->failed) return 0;

    struct entry *sorted = (struct entry *)(void *)sorter->pool->work.bytes;
    const size_t count = unpack(bucket, (uint64_t)sorter->drained << sorter->shift, sorted);
    empty_bucket(sorter, bucket);
    if (count <= INSERTION_MAX)
        sort_by_insertion(sorted, count);
    else
        sorted = sort_by_digits(sorted, sorted + count, count);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[kept] = sorted[i];
        kept += i + 1 == count || sorted[i].key != sorted[i + 1].key;
    }
    *entries = sorted;
    return kept;
}
