/* An allocator that knows its blocks, so that a parser which was left half-built leaks nothing. */
#include "codec/json_memory.h"

#include <stdlib.h>

/* The place of a block, or for NULL an empty one. */
static void **place_of(struct json_memory *memory, const void *block)
{
    for (size_t i = 0; i < JSON_BLOCKS_MAX; i++) {
        if (memory->blocks[i] == block) return &memory->blocks[i];
    }
    longjmp(memory->escape, 1);
}

static void *resize(void *context, void *block, size_t size)
{
    struct json_memory *memory = context;
    void **place = place_of(memory, block);
    void *resized = realloc(block, size);
    if (resized == NULL) longjmp(memory->escape, 1);
    *place = resized;
    return resized;
}

static void *allocate(void *context, size_t size)
{
    return resize(context, NULL, size);
}

static void release(void *context, void *block)
{
    if (block != NULL) *place_of(context, block) = NULL;
    free(block);
}

yajl_alloc_funcs json_memory_functions(struct json_memory *memory)
{
    return (yajl_alloc_funcs){allocate, resize, release, memory};
}

void json_memory_free(struct json_memory *memory)
{
    for (size_t i = 0; i < JSON_BLOCKS_MAX; i++) {
        free(memory->blocks[i]);
        memory->blocks[i] = NULL;
    }
}
