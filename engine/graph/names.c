#include "graph/names.h"

#include "support/buffer.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BUCKETS_MIN = 16 };

void names_init(struct names *names, struct memory *memory)
{
    names->memory = memory;
    arc4random_buf(&names->seed, sizeof names->seed);
    list_extend(memory, names->buckets, (size_t)BUCKETS_MIN);
    list_extend(memory, names->of, (size_t)1);
}

static void forget(struct names *names, uint32_t node)
{
    const struct accrete_text id = names_text(names, node);
    if (id.length > NAME_INLINE_MAX) memory_free((void *)id.bytes, id.length);
    names->of.items[node].length = 0;
}

void names_free(struct names *names)
{
    for (uint32_t node = 0; node < names->of.count; node++) forget(names, node);
    list_free(names->of);
    list_free(names->buckets);
    changed_free(&names->changed);
}

uint32_t names_hash(const struct names *names, struct accrete_text id)
{
    return (uint32_t)XXH3_64bits_withSeed(id.bytes, id.length, names->seed);
}

uint32_t names_find(const struct names *names, struct accrete_text id, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        const struct name_bucket bucket = *names_home(names, at);
        if (bucket.node == 0 || (bucket.hash == hash && text_equal(names_text(names, bucket.node), id)))
            return bucket.node;
    }
}

static void place(struct name_bucket *buckets, size_t mask, struct name_bucket bucket)
{
    size_t at = bucket.hash & mask;
    while (buckets[at].node != 0) at = (at + 1) & mask;
    buckets[at] = bucket;
}

static void double_buckets(struct names *names)
{
    const size_t count = 2 * names->buckets.count;
    struct name_bucket *buckets = memory_grow(names->memory, NULL, 0, count * sizeof *buckets);
    memset(buckets, 0, count * sizeof *buckets);
    for (size_t at = 0; at < names->buckets.count; at++)
        if (names->buckets.items[at].node != 0) place(buckets, count - 1, names->buckets.items[at]);
    list_free(names->buckets);
    names->buckets.items = buckets;
    names->buckets.count = names->buckets.capacity = count;
}

void names_add(struct names *names, uint32_t node, struct accrete_text id, uint32_t hash)
{
    if (2 * (names->count + 1) > names->buckets.count) double_buckets(names);
    list_extend(names->memory, names->of, (size_t)node + 1);
    struct name *name = &names->of.items[node];
    char *bytes = name->bytes;
    if (id.length > NAME_INLINE_MAX) {
        bytes = memory_grow(names->memory, NULL, 0, id.length);
        memcpy(name->bytes, &bytes, sizeof bytes);
    }
    memcpy(bytes, id.bytes, id.length);
    name->length = (uint16_t)id.length;
    place(names->buckets.items, names->buckets.count - 1, (struct name_bucket){hash, node});
    names->count++;
    changed_add(names->memory, &names->changed, node);
}

void names_remove(struct names *names, uint32_t node)
{
    struct name_bucket *buckets = names->buckets.items;
    const size_t mask = names->buckets.count - 1;
    size_t hole = names_hash(names, names_text(names, node)) & mask;
    while (buckets[hole].node != node) hole = (hole + 1) & mask;
    /* Close the hole, so that no later entry is cut off from its home bucket. */
    for (size_t at = (hole + 1) & mask; buckets[at].node != 0; at = (at + 1) & mask) {
        if (((at - buckets[at].hash) & mask) < ((at - hole) & mask)) continue;
        buckets[hole] = buckets[at];
        hole = at;
    }
    buckets[hole] = (struct name_bucket){0};
    forget(names, node);
    names->count--;
    changed_add(names->memory, &names->changed, node);
}
