/* The rules for events, done the slow and obvious way: the graph is one list that every event scans.
 * It shares no logic with the engine, and knows nothing of communities. */
#ifndef ACCRETE_TESTS_MODEL_H
#define ACCRETE_TESTS_MODEL_H

#include "step.h"

struct model_node {
    bool exists;
    bool pinned;      /* By add_node: it stays without edges. */
    uint64_t arrival; /* Lower is older. */
    uint64_t gained;
    int64_t joined_us;
    int64_t sampled_us; /* The time as of which `paper` reads its growth term. */
};

/* One add_edge that still counts. In an undirected graph src < dst. */
struct contribution {
    int src, dst;
    int64_t weight, time_us;
};

struct model {
    struct accrete_settings settings;
    int node_limit;
    struct model_node *nodes;
    struct contribution *contributions;
    size_t contribution_count;
    uint64_t arrivals, events, self_loops, absent_removals, expired;
    int64_t clock_us;
};

struct model *model_create(const struct accrete_settings *settings, int node_limit);
void model_destroy(struct model *model);

/* Returns the status that the engine owes for this step. */
enum accrete_status model_apply(struct model *model, struct step step);

#endif
