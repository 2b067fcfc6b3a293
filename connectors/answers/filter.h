/* Which changes to pass on. */
#ifndef ACCRETE_ANSWERS_FILTER_H
#define ACCRETE_ANSWERS_FILTER_H

#include "accrete.h"

/* A field that is zero or NULL lets everything through. */
struct change_filter {
    unsigned types; /* Bit 1 << type for each wanted accrete_change_type. */
    int64_t community;
    const char *node;
    int64_t min_size;
    int64_t after_seq;
};

bool change_filter_passes(const struct change_filter *filter, const struct accrete_change *change);

#endif
