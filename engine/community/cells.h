/* A survey's walks over its members, once each has a cell.
 *
 * Cells made of clusters are impure where a group is well knit, since a region holds only some of each node's
 * links. So in each walk but the last, a member goes to the cell that has more than its share of its links.
 * The last walk adds up the links between the cells, and to the rivals.
 */
#ifndef ACCRETE_COMMUNITY_CELLS_H
#define ACCRETE_COMMUNITY_CELLS_H

#include "community/survey.h"

enum { CELL_ROUNDS = 4 };

/* Take the next few regions' worth of members. True once the walk is at its end. */
bool cells_walk_on(struct survey *survey);

#endif
