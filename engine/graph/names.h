/* Users' node ids, and the hash table that finds a node's slot by its id. */
#ifndef ACCRETE_GRAPH_NAMES_H
#define ACCRETE_GRAPH_NAMES_H

#include "accrete.h"
#include "support/slots.h"

enum { NAME_INLINE_MAX = 14 };

/* A short id is held in place. For a longer one, `bytes` holds a pointer to it. */
struct name {
    char bytes[NAME_INLINE_MAX];
    uint16_t length;
};

struct name_bucket {
    uint32_t hash, node;
};

/* Linear probing; a power of two, at most three quarters full. */
struct name_table {
    struct name_bucket *buckets;
    size_t size;
};

struct names {
    struct memory *memory;
    uint64_t seed; /* Secret, so that outsiders cannot choose ids that collide. No result depends on it. */
    LIST(struct name) of;
    struct name_table table;
    /* The table that was outgrown, if any. Each new id carries part of it over, so that none waits for all.
     */
    struct name_table old;
    size_t carried; /* Its buckets before this one are empty. */
    size_t count;
    struct changed_set changed;
};

void names_init(struct names *names, struct memory *memory);
void names_free(struct names *names);
uint32_t names_hash(const struct names *names, struct accrete_text id);

/* The node with this id, or 0. */
uint32_t names_find(const struct names *names, struct accrete_text id, uint32_t hash);
void names_add(struct names *names, uint32_t node, struct accrete_text id, uint32_t hash);
void names_remove(struct names *names, uint32_t node);

static inline struct accrete_text names_text(const struct names *names, uint32_t node)
{
    const struct name *name = &names->of.items[node];
    const char *bytes = name->bytes;
    if (name->length > NAME_INLINE_MAX) memcpy(&bytes, name->bytes, sizeof bytes);
    return (struct accrete_text){bytes, name->length};
}

/* Whether `node` has this id, which is not empty. Most ids are too short to be worth a call. */
static inline bool names_match(const struct names *names, uint32_t node, struct accrete_text id)
{
    const struct accrete_text own = names_text(names, node);
    const size_t length = id.length;
    if (own.length != length) return false;
    if (length < 4)
        return own.bytes[0] == id.bytes[0] && own.bytes[length / 2] == id.bytes[length / 2] &&
               own.bytes[length - 1] == id.bytes[length - 1];
    if (length <= 8)
        return memcmp(own.bytes, id.bytes, 4) == 0 &&
               memcmp(own.bytes + length - 4, id.bytes + length - 4, 4) == 0;
    return memcmp(own.bytes, id.bytes, length) == 0;
}

static inline struct name_bucket *name_table_at(struct name_table table, size_t hash)
{
    return &table.buckets[hash & (table.size - 1)];
}

/* The node that probably has this hash, or 0, found without reading any id. */
static inline uint32_t names_guess(const struct names *names, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        const struct name_bucket *bucket = name_table_at(names->table, at);
        if ((bucket->hash == hash) | (bucket->node == 0)) return bucket->node;
    }
}

#endif
