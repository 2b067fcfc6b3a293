/* What the engine asks of a way of finding communities. `state` is the method's own. */
#ifndef ACCRETE_COMMUNITY_METHOD_H
#define ACCRETE_COMMUNITY_METHOD_H

#include "graph/attraction.h"

struct method_calls {
    /* The graph and the partition have just made a change. `links` is +1, −1, or 0 for a new weight. */
    void (*edge_changed)(void *state, struct edge ends, int64_t weight_change, int links);
    /* An edge that was there has been added again. Optional. */
    void (*edge_repeated)(void *state, struct edge ends);
    /* Finish the event: each node with an edge ends in a connected group. Those without have left theirs. */
    void (*settle)(void *state);
    /* The neighbour that drew a node to where it is now, if any. */
    struct attractor (*explain)(void *state, uint32_t node);
    /* The growth term of a node's pull, as the method sees it. */
    double (*growth)(const void *state, uint32_t node);
    /* Rebuild what is not stored, once the rows are loaded. False if they break the method's rules. */
    bool (*rebuild)(void *state);
    /* NULL, or what is wrong with the method's own record of a node that has edges. */
    const char *(*check)(void *state, uint32_t node);
};

struct method {
    const struct method_calls *calls;
    void *state;
};

#endif
