/* What the graph that an event names means for a trace: whether the event is wanted, or bad. */
#ifndef ACCRETE_TRACE_CHOOSER_H
#define ACCRETE_TRACE_CHOOSER_H

#include "codec/input.h"

/* Zero it, then set `wanted`. */
struct chooser {
    struct accrete_text wanted; /* Empty for every graph. */
    bool has_names;             /* Some event has named a graph. */
    bool has_wanted;
    struct accrete_error fault;
};

/* False if the item is of another graph. Otherwise it is left with a valid graph, or as a fault. */
bool chooser_keeps(struct chooser *chooser, struct input_item *item);

/* At the end of the trace: BAD_INPUT if it had only other graphs. */
enum accrete_status chooser_check_end(const struct chooser *chooser, struct accrete_error *error);

#endif
