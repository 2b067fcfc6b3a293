/* The `guarded` method's moves of nodes: attraction proposes a move, and the objective accepts it.
 *
 * A node's slack is how much adverse weight it can take before another community could win it. Each change
 * beside it uses some up, and only then is it examined. It goes to its strongest attractor among the
 * communities that would gain by a margin, which uses up its neighbours' slack in turn.
 */
#ifndef ACCRETE_COMMUNITY_MOVES_H
#define ACCRETE_COMMUNITY_MOVES_H

#include "community/objective.h"
#include "community/tally.h"
#include "graph/attraction.h"

/* A move must gain this share of the mover's mass. Without margins, near ties flap for ever. */
static const double NODE_MARGIN = 0.02;

/* A node is examined at most once in degree / PATIENCE changes, which bounds the cost of hubs. */
enum { PATIENCE = 32 };

struct transfer {
    uint32_t node, group;
};

typedef LIST(struct transfer) transfer_list;

struct moves {
    struct partition *partition;
    const struct field *field;
    struct objective objective;
    index_list queue; /* Nodes to examine. */
    index_list spare;
    struct tally tally;
};

void moves_free(struct moves *moves);

static inline void moves_enqueue(struct moves *moves, uint32_t node)
{
    struct member *member = &moves->partition->members.items[node];
    if (!member->queued) list_push(moves->partition->memory, moves->queue, node);
    member->queued = true;
}

/* Use up some of a node's slack. */
static inline void moves_charge(struct moves *moves, uint32_t node, double weight)
{
    struct partition *partition = moves->partition;
    struct member *member = &partition->members.items[node];
    member->slack -= (float)weight;
    member->changes += member->changes < UINT32_MAX;
    changed_add(partition->memory, &partition->graph->node_slots.changed, node);
    if (member->slack < 0 && member->changes >= graph_links(partition->graph, node)->degree / PATIENCE)
        moves_enqueue(moves, node);
}

/* Examine nodes until none is queued. */
void moves_examine_queue(struct moves *moves);

/* Make all the moves of a plan, which is of no use afterwards. */
void moves_carry_out(struct moves *moves, transfer_list *plan);

/* A node's strongest attractor in its own group. */
struct attractor moves_explain(struct moves *moves, uint32_t node);

#endif
