#include "support/slots.h"

#include "support/sort.h"

void changed_drain(struct memory *memory, struct changed_set *set, index_list *out)
{
    sort_indexes(memory, set->used_words.items, set->used_words.count, out);
    out->count = 0;
    for (size_t i = 0; i < set->used_words.count; i++) {
        const uint32_t word = set->used_words.items[i];
        for (uint64_t bits = set->words.items[word]; bits != 0; bits &= bits - 1)
            list_push(memory, *out, word * 64 + (uint32_t)__builtin_ctzll(bits));
        set->words.items[word] = 0;
    }
    set->used_words.count = 0;
}

void changed_free(struct changed_set *set)
{
    list_free(set->words);
    list_free(set->used_words);
}

static void mark_in_use(struct memory *memory, struct slots *slots, uint32_t slot)
{
    list_extend(memory, slots->in_use, (size_t)slot / 64 + 1);
    slots->in_use.items[slot / 64] |= UINT64_C(1) << (slot % 64);
}

uint32_t slots_take(struct memory *memory, struct slots *slots)
{
    const uint32_t slot = slots->free.entries.count > 0 ? heap_pop(&slots->free) : ++slots->highest;
    mark_in_use(memory, slots, slot);
    changed_add(memory, &slots->changed, slot);
    return slot;
}

void slots_give_back(struct memory *memory, struct slots *slots, uint32_t slot)
{
    heap_push(memory, &slots->free, 0, slot);
    slots->in_use.items[slot / 64] &= ~(UINT64_C(1) << (slot % 64));
    changed_add(memory, &slots->changed, slot);
}

void slots_skip_to(struct memory *memory, struct slots *slots, uint32_t slot)
{
    while (++slots->highest < slot) heap_push(memory, &slots->free, 0, slots->highest);
    mark_in_use(memory, slots, slot);
}

uint32_t slots_next(const struct slots *slots, uint32_t slot)
{
    for (int words = 0; words < 16 && slots->highest > 0; words++) {
        slot = slot < slots->highest ? slot + 1 : 1;
        const uint64_t ahead = slots->in_use.items[slot / 64] >> (slot % 64);
        if (ahead != 0) return slot + (uint32_t)__builtin_ctzll(ahead);
        slot = (slot | 63) < slots->highest ? slot | 63 : slots->highest;
    }
    return slot;
}

void slots_free(struct slots *slots)
{
    heap_free(&slots->free);
    list_free(slots->in_use);
    changed_free(&slots->changed);
}
