/* Blocks whose sizes are powers of two, carved from large chunks.
 *
 * Adjacency lists are read at random. From malloc they would lie on small pages and straddle cache lines;
 * here they are aligned and on huge pages. A freed block is kept for the next request of its size.
 */
#ifndef ACCRETE_SUPPORT_POOL_H
#define ACCRETE_SUPPORT_POOL_H

#include "support/memory.h"

enum { POOL_BITS_MAX = 16 }; /* Larger blocks are allocated one by one. */

struct pool_chunk {
    void *start;
    size_t bytes;
};

struct pool {
    struct memory *memory;
    void *free[POOL_BITS_MAX + 1]; /* By log2 of the size. Each free block points to the next. */
    char *next;                    /* What is left of the latest chunk. */
    size_t left;
    LIST(struct pool_chunk) chunks;
};

/* `bytes` is a power of two, and at least 16. */
void *pool_take(struct pool *pool, size_t bytes);
void pool_give_back(struct pool *pool, void *block, size_t bytes);

/* Give back the blocks above the limit first. */
void pool_free(struct pool *pool);

#endif
