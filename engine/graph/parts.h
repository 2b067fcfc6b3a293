/* The parts that an edge's weight is made of, when direction or a window keeps them apart.
 *
 * A part is one direction of a pair, or under `--repeats sum` with a window, one contribution to it. An
 * undirected graph with no window has no parts: its edges say all there is to know.
 *
 * Parts that expire are listed in order of time, which costs little because most come in that order. The late
 * ones wait in a heap instead.
 */
#ifndef ACCRETE_GRAPH_PARTS_H
#define ACCRETE_GRAPH_PARTS_H

#include "support/heap.h"
#include "support/slots.h"

struct part {
    int64_t weight, time_us;
    uint32_t edge;           /* 0 in a free slot. */
    uint32_t next, previous; /* Of the same edge and direction. */
    uint32_t older, newer;   /* In the list by time, unless it is late. */
    bool late;
    bool downward; /* From the edge's high end to its low end. */
};

struct part_heads {
    uint32_t first[2]; /* By direction. */
};

struct parts {
    struct memory *memory;
    bool expiring;
    struct slots slots;
    LIST(struct part) of;
    LIST(struct part_heads) by_edge;
    uint32_t oldest, newest;
    struct heap late;
};

void parts_init(struct parts *parts, struct memory *memory, bool expiring);
void parts_free(struct parts *parts);

/* Fill a slot that was taken from `slots`. */
void parts_put(struct parts *parts, uint32_t slot, struct part part);
void parts_remove(struct parts *parts, uint32_t slot);

/* Give a part a new weight, and `time_us` if that is later than its own. */
void parts_renew(struct parts *parts, uint32_t slot, int64_t weight, int64_t time_us);
/* Of one direction's parts that are later than `time_us`. */
int64_t parts_weight_after(const struct parts *parts, uint32_t edge, bool downward, int64_t time_us);

static inline int64_t parts_weight(const struct parts *parts, uint32_t edge, bool downward)
{
    return parts_weight_after(parts, edge, downward, INT64_MIN);
}

static inline uint32_t parts_first(const struct parts *parts, uint32_t edge, bool downward)
{
    return edge < parts->by_edge.count ? parts->by_edge.items[edge].first[downward] : 0;
}

/* Whether a part's time is `limit_us` or earlier. */
static inline bool parts_any_due(const struct parts *parts, int64_t limit_us)
{
    return (parts->oldest != 0 && parts->of.items[parts->oldest].time_us <= limit_us) ||
           (parts->late.entries.count > 0 && parts->late.entries.items[0].key <= limit_us);
}

/* Append all such parts to `due`, in no particular order. Each must then be removed. */
void parts_list_due(struct parts *parts, int64_t limit_us, index_list *due);

#endif
