/* Adds up link weights by label, and is cleared in time proportional to the labels met. */
#ifndef ACCRETE_COMMUNITY_TALLY_H
#define ACCRETE_COMMUNITY_TALLY_H

#include "support/memory.h"

struct tally {
    real_list sums;    /* By label; 0 if not met. */
    index_list labels; /* Those met, in no particular order. */
};

/* Make room for labels below `label_count`. */
static inline void tally_prepare(struct memory *memory, struct tally *tally, size_t label_count)
{
    list_extend(memory, tally->sums, label_count);
    list_reserve(memory, tally->labels, label_count + 1);
}

/* `weight` is positive. There is no branch here, because whether a label is new cannot be predicted. */
static inline void tally_add(struct tally *tally, uint32_t label, double weight)
{
    const double sum = tally->sums.items[label];
    tally->labels.items[tally->labels.count] = label;
    tally->labels.count += !(sum > 0);
    tally->sums.items[label] = sum + weight;
}

static inline void tally_clear(struct tally *tally)
{
    for (size_t i = 0; i < tally->labels.count; i++) tally->sums.items[tally->labels.items[i]] = 0;
    tally->labels.count = 0;
}

static inline void tally_free(struct tally *tally)
{
    list_free(tally->sums);
    list_free(tally->labels);
}

#endif
