/* The engine's allocations, and growing arrays built on them.
 *
 * An allocation never returns NULL. If memory is short it jumps to `escape`, which each public call sets.
 * That is safe because every block is owned by the engine from the moment it exists, and the engine is
 * not used again: the algorithms stay free of error paths, and the store keeps the last commit.
 */
#ifndef ACCRETE_SUPPORT_MEMORY_H
#define ACCRETE_SUPPORT_MEMORY_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct memory {
    jmp_buf escape;
};

/* Grow a block, or make one from NULL. Large blocks are page-aligned and grow without being copied. */
void *memory_grow(struct memory *memory, void *block, size_t old_bytes, size_t new_bytes);
void *memory_zeroed(struct memory *memory, size_t bytes);
void memory_free(void *block, size_t bytes);
void *memory_grow_list(struct memory *memory, void *items, size_t *capacity, size_t needed,
                       size_t item_bytes);

/* Without the empty statement, GCC takes a function that only prefetches to be useless, and drops it. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* A zeroed list is empty. The macros take the list itself, and evaluate it more than once. */
#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                        \
        size_t count, capacity;                                                                              \
    }

#define list_reserve(memory, list, needed)                                                                   \
    ((void)((needed) > (list).capacity &&                                                                    \
            ((list).items =                                                                                  \
                 memory_grow_list(memory, (list).items, &(list).capacity, needed, sizeof *(list).items))))

#define list_push(memory, list, ...)                                                                         \
    (list_reserve(memory, list, (list).count + 1), (void)((list).items[(list).count] = __VA_ARGS__),         \
     (void)(list).count++)

/* Set the count; new items are not initialised. */
#define list_resize(memory, list, size) (list_reserve(memory, list, size), (void)((list).count = (size)))

/* Add zeroed items until there are at least `size`. */
#define list_extend(memory, list, size)                                                                      \
    ((void)((size) > (list).count &&                                                                         \
            (list_reserve(memory, list, size),                                                               \
             memset((list).items + (list).count, 0, ((size) - (list).count) * sizeof *(list).items),         \
             (list).count = (size))))

#define list_free(list) memory_free((list).items, (list).capacity * sizeof *(list).items)

typedef LIST(uint8_t) byte_list;
typedef LIST(uint32_t) index_list;
typedef LIST(double) real_list;

#endif
