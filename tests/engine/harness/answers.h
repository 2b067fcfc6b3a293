/* Holds a view's answers against the engine in memory and against a plain list of all its changes. */
#ifndef ACCRETE_TESTS_ANSWERS_H
#define ACCRETE_TESTS_ANSWERS_H

#include "accrete_view.h"
#include "rig.h"

struct told {
    struct accrete_change change; /* Without its nodes and `by`. */
    int *nodes, by;
};

/* Every change so far, in order. */
struct chronicle {
    int node_limit;
    struct told *told;
    size_t count;
    size_t ended; /* The changes up to the graph's last drop, after which its clock began anew. */
    /* What the checks have met, so that a test can see that they were not idle. */
    uint64_t causes[ACCRETE_CAUSE_REGROUPED + 1], refusals;
};

/* The context is the chronicle. */
accrete_change_visitor chronicle_receive;
void chronicle_free(struct chronicle *chronicle);

/* These fail the running test on a mismatch. The view must be of the rig's last commit. */
void assert_view_of_node(struct accrete_view *view, const struct rig *rig, int node);
void assert_view_of_communities(struct accrete_view *view, const struct rig *rig);
void assert_view_of_past(struct accrete_view *view, const struct rig *rig, struct chronicle *chronicle,
                         uint64_t *random);

#endif
