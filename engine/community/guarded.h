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
 * All work is finished within its event. Slack, drift and the sweep are the only state, and are stored.
 */
#ifndef ACCRETE_COMMUNITY_GUARDED_H
#define ACCRETE_COMMUNITY_GUARDED_H

#include "community/regroup.h"
#include "community/tree.h"

struct guarded {
    struct partition *partition;
    struct trees *trees;
    const struct field *field;
    double resolution;
    uint64_t edge_changes; /* So far. */
    uint32_t swept;        /* The group that the sweep looked at last. */

    index_list queue; /* Nodes to examine. */
    index_list due;   /* Groups to regroup. */
    index_list spare;
    struct tally tally;
    struct regroup regroup;
};

void guarded_init(struct guarded *guarded, struct trees *trees, const struct field *field, double resolution);
void guarded_free(struct guarded *guarded);

/* Note a change that the graph and the partition have just made. */
void guarded_edge_changed(struct guarded *guarded, struct edge ends, int64_t weight_change);

/* Give a community to the ends of a new edge that have none. */
void guarded_place(struct guarded *guarded, struct edge ends);

/* Finish the event: move and regroup until every community is connected and nothing is due. */
void guarded_settle(struct guarded *guarded);

#endif
