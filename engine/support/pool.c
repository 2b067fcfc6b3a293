#include "support/pool.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(block, bytes)
#endif

/* Chunks start small, so that a small graph stays small, and double. */
enum { CHUNK_BITS_MIN = 9, CHUNK_BITS_MAX = 25 };

static void **free_list(struct pool *pool, size_t bytes)
{
    return &pool->free[__builtin_ctzll(bytes)];
}

static void add_chunk(struct pool *pool, size_t needed)
{
    const size_t bits = CHUNK_BITS_MIN + pool->chunks.count;
    size_t bytes = (size_t)1 << (bits < CHUNK_BITS_MAX ? bits : CHUNK_BITS_MAX);
    if (bytes < needed) bytes = needed;
    list_reserve(pool->memory, pool->chunks, pool->chunks.count + 1);
    pool->next = memory_grow(pool->memory, NULL, 0, bytes);
    pool->left = bytes;
    pool->chunks.items[pool->chunks.count++] = (struct pool_chunk){pool->next, bytes};
    ASAN_POISON_MEMORY_REGION(pool->next, bytes);
}

static void *carve(struct pool *pool, size_t bytes)
{
    pool->next += bytes;
    pool->left -= bytes;
    ASAN_UNPOISON_MEMORY_REGION(pool->next - bytes, bytes);
    return pool->next - bytes;
}

/* Set aside the smallest block that brings what is left to a rounder size. */
static void trim(struct pool *pool)
{
    const size_t bytes = pool->left & -pool->left;
    pool_give_back(pool, carve(pool, bytes), bytes);
}

void *pool_take(struct pool *pool, size_t bytes)
{
    if (bytes > 1U << POOL_BITS_MAX) return memory_grow(pool->memory, NULL, 0, bytes);
    void **list = free_list(pool, bytes);
    void *block = *list;
    if (block != NULL) {
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
        *list = *(void **)block;
        prefetch(*list);
        return block;
    }
    while ((pool->left & (bytes - 1)) != 0) trim(pool);
    if (pool->left == 0) add_chunk(pool, bytes);
    return carve(pool, bytes);
}

void pool_give_back(struct pool *pool, void *block, size_t bytes)
{
    if (block == NULL || bytes > 1U << POOL_BITS_MAX) {
        memory_free(block, bytes);
        return;
    }
    void **list = free_list(pool, bytes);
    *(void **)block = *list;
    *list = block;
    ASAN_POISON_MEMORY_REGION(block, bytes);
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->chunks.count; i++) {
        const struct pool_chunk chunk = pool->chunks.items[i];
        ASAN_UNPOISON_MEMORY_REGION(chunk.start, chunk.bytes);
        memory_free(chunk.start, chunk.bytes);
    }
    list_free(pool->chunks);
}
