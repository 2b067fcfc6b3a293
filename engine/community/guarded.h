/* The `guarded` method: attraction proposes a move, and modularity accepts it.
 *
 * Nodes. A node's slack is how much adverse weight it can take before another community could win it. Each
 * change beside it uses some up, and only then is it examined. It goes to its strongest attractor among the
 * communities that would gain by a margin, which uses up its neighbours' slack in turn.
 *
 * Groups. A group's drift counts the edge changes at its members. When that reaches a share of its edges it
 * is regrouped (regroup.h), so each change pays for a fixed number of steps. A slow sweep regroups those
 * that nothing has touched while the rest of the graph changed around them.
 *
 * The graph. If its total weight collapses, as when a burst expires or one huge payment is removed, every
 * group is suddenly too coarse. All are then reviewed at once, as far as earlier events have saved up for it.
 *
 * All work is finished within its event. Slack, drift and the four fields below are the only state.
 */
#ifndef ACCRETE_COMMUNITY_GUARDED_H
#define ACCRETE_COMMUNITY_GUARDED_H

#include "community/method.h"
#include "community/regroup.h"
#include "community/tree.h"

struct guarded {
    struct partition *partition;

    const struct field *field;
    double resolution;
    uint64_t edge_changes; /* So far. */
    uint32_t swept;        /* The group that the sweep looked at last. */
    double
        settled_weight; /* The total weight that the groups were made for. It sinks as fast as they adapt. */
    uint64_t savings;   /* Edge ends of work that past events have paid for, towards a review. */

    index_list queue; /* Nodes to examine. */
    index_list due;   /* Groups to regroup. */
    index_list spare;
    struct tally tally;
    struct trees trees;
    struct regroup regroup;
};

struct method guarded_init(struct guarded *guarded, struct partition *partition, const struct field *field,
                           double resolution);
void guarded_free(struct guarded *guarded);

#endif
