/* Numbering for the rows of one table, and a record of which rows have changed since the last commit.
 *
 * A new row takes the lowest free slot. So the numbering follows from the events alone and can be rebuilt
 * from the stored rows, which lets the algorithms use slot order to break ties. Slot 0 means "none".
 */
#ifndef ACCRETE_SUPPORT_SLOTS_H
#define ACCRETE_SUPPORT_SLOTS_H

#include "support/memory.h"

#include <stdbool.h>

struct changed_set {
    LIST(uint64_t) words;  /* One bit for each slot. */
    index_list used_words; /* The words that are not zero. */
};

enum { FREE_LEVELS = 3 };

struct slots {
    uint32_t highest; /* Ever given out. */
    uint32_t free_count;
    /* A bit for each free slot up to the highest; then, on each level, one for each word below that has any.
     */
    LIST(uint64_t) free[FREE_LEVELS];
    struct changed_set changed;
};

static inline void changed_add(struct memory *memory, struct changed_set *set, uint32_t slot)
{
    const uint32_t word = slot / 64;
    list_extend(memory, set->words, (size_t)word + 1);
    if (set->words.items[word] == 0) list_push(memory, set->used_words, word);
    set->words.items[word] |= UINT64_C(1) << (slot % 64);
}

/* Move the set's slots to `out`, in order. */
void changed_drain(struct memory *memory, struct changed_set *set, index_list *out);
void changed_free(struct changed_set *set);

/* Both mark the slot as changed. */
uint32_t slots_take(struct memory *memory, struct slots *slots);
void slots_give_back(struct memory *memory, struct slots *slots, uint32_t slot);

/* For loading, in rising order: make `slot` the highest, and free those that were passed over. */
void slots_skip_to(struct memory *memory, struct slots *slots, uint32_t slot);
/* The next slot in use after `slot`, going round. After about 1,000 free ones it returns a free one, so as
 * to take constant time. */
uint32_t slots_next(const struct slots *slots, uint32_t slot);
void slots_free(struct slots *slots);

static inline size_t slots_in_use(const struct slots *slots)
{
    return slots->highest - slots->free_count;
}

#endif
