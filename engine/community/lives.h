/* What is remembered about each community for those who ask. No decision depends on it. */
#ifndef ACCRETE_COMMUNITY_LIVES_H
#define ACCRETE_COMMUNITY_LIVES_H

#include "graph/attraction.h"

/* It belongs to an id, and follows that from group to group. */
struct biography {
    uint64_t born_event;
    int64_t born_us;
    uint64_t parent;
    uint64_t size;
    double growth; /* As of `beat`. */
    uint64_t beat;
};

struct lives {
    LIST(struct biography) of; /* By group. */
    LIST(struct biography) passing;
};

/* Growth fades in beats, sixteen to a half-life, so that most moves need no power. */
uint64_t lives_beat(const struct field *field, uint64_t event);
double lives_growth(const struct biography *life, uint64_t beat);

struct story;
/* Start reading what the next call will most likely need. */
void lives_fetch(const struct story *story);
/* Call it once the event's ids are settled. */
void lives_update(struct story *story, uint64_t event);

#endif
