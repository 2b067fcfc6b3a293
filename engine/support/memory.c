#include "support/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

/* The large arrays are read at random, so they are mapped on huge pages to spare the TLB. */
enum { MAPPED_BYTES_MIN = 1 << 19, HUGE_PAGE_BYTES = 1 << 21 };

static size_t mapped_length(size_t bytes)
{
    return (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

static void *grow_mapping(void *block, size_t old_bytes, size_t new_bytes)
{
    const size_t length = mapped_length(new_bytes);
    if (old_bytes >= MAPPED_BYTES_MIN) {
        void *moved = mremap(block, mapped_length(old_bytes), length, MREMAP_MAYMOVE);
        return moved == MAP_FAILED ? NULL : moved;
    }
    void *mapped = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    (void)madvise(mapped, length, MADV_HUGEPAGE);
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

void memory_free(void *block, size_t bytes)
{
    if (bytes >= MAPPED_BYTES_MIN)
        (void)munmap(block, mapped_length(bytes));
    else
        free(block);
}

void *memory_grow_list(struct memory *memory, void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
    /* Items are counted in 32 bits, with the highest value kept to mean "none". */
    if (needed >= UINT32_MAX) longjmp(memory->escape, 1);
    size_t grown = *capacity > 0 ? 2 * *capacity : 4;
    while (grown < needed) grown *= 2;
    items = memory_grow(memory, items, *capacity * item_bytes, grown * item_bytes);
    *capacity = grown;
    return items;
}
