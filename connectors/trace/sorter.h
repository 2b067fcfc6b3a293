/* Holds all the items of a trace, and gives them back in order of time. */
#ifndef ACCRETE_TRACE_SORTER_H
#define ACCRETE_TRACE_SORTER_H

#include "codec/by_graph.h"
#include "support/buffer.h"
#include "trace/trace.h"

/* A zeroed sorter is empty. */
struct sorter {
    struct buffer keys, items;
    size_t count, yielded;
    uint64_t last_rank;         /* Of the last event that had a time. */
    struct by_graph last_ranks; /* The same, for each graph. If there are any, every event has its graph. */
};

void sorter_free(struct sorter *sorter);

/* Copy an item. False if memory is short. */
bool sorter_add(struct sorter *sorter, const struct trace_entry *entry);

/* Equal times keep their order, and an event without a time stays after the one before it in its graph.
 * Faults come first, so that a bad line stops a run before anything is applied that its mended form would
 * precede. False if memory is short. */
bool sorter_sort(struct sorter *sorter);

void sorter_next(struct sorter *sorter, struct trace_entry *entry);

#endif
