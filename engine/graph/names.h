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

struct names {
    struct memory *memory;
    uint64_t seed; /* Secret, so that outsiders cannot choose ids that collide. No result depends on it. */
    LIST(struct name) of;
    LIST(struct name_bucket) buckets; /* Linear probing; a power of two, at most half full. */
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

static inline const struct name_bucket *names_home(const struct names *names, uint32_t hash)
{
    return &names->buckets.items[hash & (names->buckets.count - 1)];
}

/* For prefetching: the node that probably has this hash, or 0, found without reading any id. */
static inline uint32_t names_guess(const struct names *names, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        const struct name_bucket *bucket = names_home(names, at);
        if (bucket->hash == hash || bucket->node == 0) return bucket->node;
    }
}

#endif
