/* Regroups a group that is too large for one event, a region at a time over the events that follow.
 *
 * A region is grown breadth first from the members that are still pending, and regrouped with the rest held
 * still. That finds the small gains. For the large ones, the clusters that stay are sorted into a few cells.
 * Those are then polished and their links are added up (cells.h). The last step regroups the cells, which may
 * cut the group in two or merge it with a rival: another group of such a size.
 *
 * The graph goes on changing meanwhile, so the sums are estimates. They are stored, as is each member's cell,
 * and so a restart changes nothing. One survey runs at a time.
 */
#ifndef ACCRETE_COMMUNITY_SURVEY_H
#define ACCRETE_COMMUNITY_SURVEY_H

#include "community/regroup.h"

enum {
    CELL_NONE, /* The node is no part of the survey. */
    CELL_PENDING,
    CELL_REST, /* For clusters that touch no other cell. */
    CELL_COUNT = 48,
    RIVAL_COUNT = 16,
    /* A cell's row of sums: its links to each cell, its links to each rival, and its mass. */
    SUM_MASS = CELL_COUNT + RIVAL_COUNT,
    SUM_ROW,
};

struct survey {
    struct regroup *regroup;
    uint64_t region_ends; /* The edge ends in a region. */

    uint32_t group;  /* 0 if no survey is under way, and then `sums` is empty. */
    uint32_t cells;  /* The next one to be used. */
    uint32_t round;  /* 0 while there are regions, and then the number of the walk over the members. */
    uint32_t walked; /* The last node that this walk has passed. */
    uint32_t rivals[RIVAL_COUNT];
    real_list sums;

    index_list roster; /* The members at the start, in order of slot. */
    size_t next;       /* Those before it are not pending, or have been walked. */
    byte_list cell_of; /* By vertex of the region's last level. */
};

void survey_free(struct survey *survey);
void survey_begin(struct survey *survey, uint32_t group);

/* Do the next step, which leaves a plan in `regroup`. Returns the edge ends of its region, if any. */
size_t survey_step(struct survey *survey);

static inline double *survey_row(const struct survey *survey, uint32_t cell)
{
    return survey->sums.items + (size_t)cell * SUM_ROW;
}

/* The place of a group among the rivals, or RIVAL_COUNT. */
static inline uint32_t survey_rival_place(const struct survey *survey, uint32_t slot)
{
    uint32_t place = 0;
    while (place < RIVAL_COUNT && survey->rivals[place] != slot) place++;
    return place;
}

static inline double survey_mass(const struct survey *survey)
{
    double mass = 0;
    for (uint32_t cell = CELL_REST; cell < survey->cells; cell++) mass += survey_row(survey, cell)[SUM_MASS];
    return mass;
}

/* Rebuild the roster from the members' cells. False if those do not fit the survey. */
bool survey_rebuild(struct survey *survey);

#endif
