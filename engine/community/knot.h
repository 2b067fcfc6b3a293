/* Finds a dense set of nodes that are spread over several groups, around an edge that has just been added.
 *
 * When such a set forms among nodes that already have communities, no one of them gains by moving alone, and
 * a regroup sees only one group at a time. So the edge's ends and their shared neighbours are tried as a new
 * group.
 */
#ifndef ACCRETE_COMMUNITY_KNOT_H
#define ACCRETE_COMMUNITY_KNOT_H

#include "community/moves.h"

/* Under CPM: fill `plan`, and open the group that it names, if that gains by a margin. No node is moved. */
void knot_plan(struct moves *moves, struct edge ends, transfer_list *plan);

#endif
