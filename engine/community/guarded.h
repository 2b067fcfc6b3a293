/* The `guarded` method: decides which nodes to examine (moves.h) and which groups to regroup (regroup.h).
 *
 * A group's drift counts the edge changes at its members. When that reaches a share of its edges it is
 * regrouped, so each change pays for a fixed number of steps. A slow sweep regroups those that nothing has
 * touched while the rest of the graph changed around them.
 *
 * If the graph's total weight collapses, as when a burst expires or one huge payment is removed, every group
 * is suddenly too coarse. All are then reviewed, as far as earlier events have saved up for it.
 *
 * An event regroups about one region's worth of edges at most. A group that does not fit stays drifted until
 * it is next touched or swept, and one that never would is surveyed (survey.h).
 */
#ifndef ACCRETE_COMMUNITY_GUARDED_H
#define ACCRETE_COMMUNITY_GUARDED_H

#include "community/method.h"
#include "community/survey.h"
#include "community/tree.h"

struct guarded {
    struct partition *partition;

    /* Stored, like each group's drift. */
    uint32_t swept;         /* The group that the sweep looks at next, or the review looked at last. */
    uint32_t review_rounds; /* Left to do. */
    double settled_weight;  /* The total weight that the groups were made for. It sinks as they adapt. */
    uint64_t savings;       /* Edge ends of work that past events have paid for, towards a review. */

    uint64_t spent;    /* Edge ends regrouped in this event. */
    struct edge added; /* Under CPM, this event's new edge, if both its ends had a group. */
    index_list due;    /* Groups to regroup. */
    struct moves moves;
    struct trees trees;
    struct regroup regroup;
    struct survey survey;
};

struct method guarded_init(struct guarded *guarded, struct partition *partition, const struct field *field,
                           struct objective objective);
void guarded_free(struct guarded *guarded);

#endif
