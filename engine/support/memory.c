#include "support/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Large arrays are mapped, and so grow without being copied. They are read at random, so the largest are put
 * on huge pages to spare the TLB. For the others, clearing those pages would cost more than it saves. */
enum { MAPPED_BYTES_MIN = 1 << 17, HUGE_BYTES_MIN = 1 << 25 };

static void *grow_mapping(void *block, size_t old_bytes, size_t new_bytes)
{
    const bool was_mapped = old_bytes >= MAPPED_BYTES_MIN;
    void *mapped = was_mapped
                       ? mremap(block, old_bytes, new_bytes, MREMAP_MAYMOVE)
                       : mmap(NULL, new_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (new_bytes >= HUGE_BYTES_MIN) (void)madvise(mapped, new_bytes, MADV_HUGEPAGE);
    if (was_mapped) return mapped;
    if (old_bytes > 0) memcpy(mapped, block, old_bytes);
    free(block);
    return mapped;
}

void *memory_grow(struct memory *memory, void *block, size_t old_bytes, size_t new_bytes)
{
    void *grown =
        new_bytes >= MAPPED_BYTES_MIN ? grow_mapping(block, old_bytes, new_bytes) : realloc(block, new_bytes);
    if (grown == NULL) longjmp(memory->escape, 1);
    return grown;
}

/* A new mapping is zero already, and is better left untouched until it is used. */
void *memory_zeroed(struct memory *memory, size_t bytes)
{
    void *block = memory_grow(memory, NULL, 0, bytes);
    return bytes < MAPPED_BYTES_MIN ? memset(block, 0, bytes) : block;
}

void memory_free(void *block, size_t bytes)
{
    if (bytes >= MAPPED_BYTES_MIN)
        (void)munmap(block, bytes);
    else
        free(block);
}

void *memory_grow_list(struct memory *memory, void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
    /* Items are counted in 31 bits, which leaves one for marks. */
    if (needed > INT32_MAX) longjmp(memory->escape, 1);
    size_t grown = *capacity > 0 ? 2 * *capacity : 4;
    while (grown < needed) grown *= 2;
    items = memory_grow(memory, items, *capacity * item_bytes, grown * item_bytes);
    *capacity = grown;
    return items;
}
