/* Two numbers that are sorted together, so that equal couples can be counted as runs. */
#ifndef ACCRETE_SCORE_COUPLE_H
#define ACCRETE_SCORE_COUPLE_H

#include "support/sort.h"

struct couple {
    uint32_t first, second;
};

typedef LIST(struct couple) couple_list;

/* For qsort. */
static inline int couple_order(const void *one, const void *other)
{
    const struct couple *a = one, *b = other;
    return a->first != b->first ? sort_order(a->first, b->first) : sort_order(a->second, b->second);
}

#endif
