/* How well communities fit a graph, and how well they agree with a truth. NAN is a score that is not defined.
 */
#ifndef ACCRETE_SCORE_SCORE_H
#define ACCRETE_SCORE_SCORE_H

#include "score/cover.h"

/* Only nodes with an edge count. One that the cover does not list is a community of its own. */
struct fit {
    double eq;         /* Shen's overlapping modularity. Needs an edge. */
    double modularity; /* The same number, if no node is in two communities. */
    uint64_t nodes, edges;
    uint64_t communities; /* Listed ones that hold such a node. */
    uint64_t overlapping; /* Nodes in several communities. */
    uint64_t unassigned;  /* Nodes that the cover does not list. */
    uint64_t unknown;     /* Listed nodes that have no edge, and are left out. */
};

/* With `unweighted`, every linked pair weighs 1. */
enum accrete_status score_fit(const struct accrete *engine, bool unweighted, const struct cover *cover,
                              struct fit *fit, struct accrete_error *error);

/* Over the nodes that both covers list. Both scores are normalised by the arithmetic mean of the two
 * entropies, and need each of those nodes to be in one community of each cover. */
struct agreement {
    double nmi, ami;
    uint64_t compared;
};

enum accrete_status score_agreement(const struct cover *found, const struct cover *truth,
                                    struct agreement *agreement, struct accrete_error *error);

#endif
