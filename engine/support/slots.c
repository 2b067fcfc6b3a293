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

static uint32_t add_slot(struct memory *memory, struct slots *slots)
{
    const uint32_t slot = ++slots->highest;
    for (size_t level = 0, word = slot / 64; level < FREE_LEVELS && word == slots->free[level].count;
         level++, word /= 64)
        list_push(memory, slots->free[level], 0);
    return slot;
}

static void mark_free(struct slots *slots, uint32_t slot)
{
    slots->free_count++;
    for (size_t level = 0; level < FREE_LEVELS; level++, slot /= 64)
        slots->free[level].items[slot / 64] |= UINT64_C(1) << (slot % 64);
}

static uint32_t take_lowest_free(struct slots *slots)
{
    uint32_t slot = 0;
    while (slots->free[FREE_LEVELS - 1].items[slot] == 0) slot++;
    for (size_t level = FREE_LEVELS; level-- > 0;)
        slot = slot * 64 + (uint32_t)__builtin_ctzll(slots->free[level].items[slot]);
    slots->free_count--;
    for (size_t level = 0, word = slot / 64; level < FREE_LEVELS; level++, word /= 64) {
        uint64_t *bits = &slots->free[level].items[word];
        *bits &= *bits - 1;
        if (*bits != 0) break;
    }
    return slot;
}

uint32_t slots_take(struct memory *memory, struct slots *slots)
{
    const uint32_t slot = slots->free_count > 0 ? take_lowest_free(slots) : add_slot(memory, slots);
    changed_add(memory, &slots->changed, slot);
    return slot;
}

void slots_give_back(struct memory *memory, struct slots *slots, uint32_t slot)
{
    mark_free(slots, slot);
    changed_add(memory, &slots->changed, slot);
}

void slots_skip_to(struct memory *memory, struct slots *slots, uint32_t slot)
{
    while (add_slot(memory, slots) < slot) mark_free(slots, slots->highest);
}

uint32_t slots_next(const struct slots *slots, uint32_t slot)
{
    for (int words = 0; words < 16 && slots->highest > 0; words++) {
        slot = slot < slots->highest ? slot + 1 : 1;
        const uint64_t ahead = ~slots->free[0].items[slot / 64] >> (slot % 64);
        const uint32_t next = slot + (ahead != 0 ? (uint32_t)__builtin_ctzll(ahead) : 0);
        if (ahead != 0 && next <= slots->highest) return next;
        slot = (slot | 63) < slots->highest ? slot | 63 : slots->highest;
    }
    return slot;
}

void slots_free(struct slots *slots)
{
    for (size_t level = 0; level < FREE_LEVELS; level++) list_free(slots->free[level]);
    changed_free(&slots->changed);
}
