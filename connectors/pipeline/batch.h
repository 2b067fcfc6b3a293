/* A run of input items on its way from the reading thread to the engine. It owns copies of their text. */
#ifndef ACCRETE_PIPELINE_BATCH_H
#define ACCRETE_PIPELINE_BATCH_H

#include "codec/input.h"

enum { BATCH_ITEMS = 4096 };

/* Where an item came from. Only its source reads this. */
struct batch_origin {
    uint64_t place;  /* A line, or an offset. */
    uint64_t detail; /* A digest of the item, or its partition and its index within the record. */
};

struct batch_fault {
    const char *cause;           /* NULL for an event. */
    struct accrete_text payload; /* The bytes that could not be read, if the source kept them. */
};

struct batch {
    size_t count;
    size_t fault_count;
    bool overflowed;  /* Its text has outgrown the usual room. */
    bool may_end_cut; /* For its source: the last item came from a line that may be unfinished. */
    double progress;  /* The share of the input read so far, or −1. */
    uint64_t unread;  /* Records that the source knows to be waiting behind these. */
    int64_t heard_us; /* When the source's brokers last answered, or 0 if it has none. */
    int64_t read_us;  /* When it was filled. */
    struct accrete_event events[BATCH_ITEMS];
    struct batch_origin origins[BATCH_ITEMS];
    struct batch_fault faults[BATCH_ITEMS];
    struct accrete_text graphs[BATCH_ITEMS]; /* Only if its source names them. */
    struct batch_text *text;
};

struct batch *batch_create(void); /* NULL if memory is short. */
void batch_destroy(struct batch *batch);
void batch_clear(struct batch *batch);

/* True once it holds enough items or text to be passed on. */
static inline bool batch_is_full(const struct batch *batch)
{
    return batch->count == BATCH_ITEMS || batch->overflowed;
}

/* True if more input is likely on its way. */
static inline bool batch_is_of_backlog(const struct batch *batch)
{
    return batch_is_full(batch) || batch->unread >= BATCH_ITEMS;
}

/* Copy an item, and for a fault its payload, into a batch that is not full. False if memory is short. */
bool batch_add(struct batch *batch, const struct input_item *item, struct batch_origin origin,
               struct accrete_text payload);
/* Name the graph of the item that was added last. If one item has a name, all must. */
bool batch_name_graph(struct batch *batch, struct accrete_text graph);

#endif
