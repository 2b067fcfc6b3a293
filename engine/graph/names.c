#include "graph/names.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BUCKETS_MIN = 16, CARRIED_AT_ONCE = 1 << 15 };

static struct name_table make_table(struct memory *memory, size_t size)
{
    return (struct name_table){memory_zeroed(memory, size * sizeof(struct name_bucket)), size};
}

static void free_table(struct name_table *table)
{
    memory_free(table->buckets, table->size * sizeof *table->buckets);
    *table = (struct name_table){0};
}

void names_init(struct names *names, struct memory *memory)
{
    names->memory = memory;
    arc4random_buf(&names->seed, sizeof names->seed);
    names->table = make_table(memory, BUCKETS_MIN);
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
    free_table(&names->table);
    free_table(&names->old);
    changed_free(&names->changed);
}

uint32_t names_hash(const struct names *names, struct accrete_text id)
{
    return (uint32_t)XXH3_64bits_withSeed(id.bytes, id.length, names->seed);
}

/* The bucket of an id, or the empty one where the search for it ends. */
static struct name_bucket *search(const struct names *names, struct name_table table, struct accrete_text id,
                                  uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct name_bucket *bucket = name_table_at(table, at);
        if (bucket->node == 0 || (bucket->hash == hash && names_match(names, bucket->node, id)))
            return bucket;
    }
}

uint32_t names_find(const struct names *names, struct accrete_text id, uint32_t hash)
{
    const uint32_t node = search(names, names->table, id, hash)->node;
    return node != 0 || names->old.size == 0 ? node : search(names, names->old, id, hash)->node;
}

static void place(struct name_table table, struct name_bucket bucket)
{
    size_t at = bucket.hash;
    while (name_table_at(table, at)->node != 0) at++;
    *name_table_at(table, at) = bucket;
}

/* It stops only at an empty bucket, so that no id is cut off from its home bucket. */
static void carry_over(struct names *names)
{
    const size_t end = names->carried + CARRIED_AT_ONCE;
    for (; names->carried < names->old.size; names->carried++) {
        struct name_bucket *bucket = &names->old.buckets[names->carried];
        if (bucket->node == 0 && names->carried >= end) return;
        if (bucket->node != 0) place(names->table, *bucket);
        bucket->node = 0;
    }
    free_table(&names->old);
}

void names_add(struct names *names, uint32_t node, struct accrete_text id, uint32_t hash)
{
    if (4 * (names->count + 1) > 3 * names->table.size) {
        const struct name_table larger = make_table(names->memory, 2 * names->table.size);
        names->old = names->table;
        names->table = larger;
        names->carried = 0;
    }
    if (names->old.size > 0) carry_over(names);
    list_extend(names->memory, names->of, (size_t)node + 1);
    struct name *name = &names->of.items[node];
    char *bytes = name->bytes;
    if (id.length > NAME_INLINE_MAX) {
        bytes = memory_grow(names->memory, NULL, 0, id.length);
        memcpy(name->bytes, &bytes, sizeof bytes);
    }
    memcpy(bytes, id.bytes, id.length);
    name->length = (uint16_t)id.length;
    place(names->table, (struct name_bucket){hash, node});
    names->count++;
    changed_add(names->memory, &names->changed, node);
}

void names_remove(struct names *names, uint32_t node)
{
    const struct accrete_text id = names_text(names, node);
    const uint32_t hash = names_hash(names, id);
    const struct name_table table =
        search(names, names->table, id, hash)->node != 0 ? names->table : names->old;
    struct name_bucket *buckets = table.buckets;
    const size_t mask = table.size - 1;
    size_t hole = (size_t)(search(names, table, id, hash) - buckets);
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
