/* Ends an event: gives the groups their public ids, and tells the net effect as changes.
 *
 * A flow is the set of nodes that began the event in one group and ended it in one group. Taking the largest
 * flow first, each old id passes to the group where its flow ended, unless that has an id already. So in a
 * merge or a split the larger side keeps the id, whichever side the method happened to move.
 */
#ifndef ACCRETE_COMMUNITY_STORY_H
#define ACCRETE_COMMUNITY_STORY_H

#include "changes.h"
#include "community/lives.h"
#include "community/method.h"
#include "community/partition.h"
#include "graph/names.h"

/* One node's journey: between groups at first, and between ids once those are settled. */
struct journey {
    uint64_t from, to;
    uint64_t arrival;
    uint32_t node;
    bool drawn;
};

/* A group that the event touched. */
struct actor {
    uint32_t group;
    uint32_t newcomers;
    uint64_t old_id, new_id;
    bool tied;       /* As many of its nodes stayed as went to some other group. */
    bool passed_on;  /* Its old id lives on. */
    uint32_t outlet; /* The actor that has its old id, or else took most of its nodes; 0 if all left. */
};

struct flow {
    uint32_t from, to; /* Actors. */
    uint64_t size, old_id, oldest;
};

/* A birth, with the id that it split from or 0; or an end, with the id that it merged into or 0. */
struct lineage {
    uint64_t old_id, new_id;
    uint64_t size; /* Of the one that was there before and after, or else of the new one. */
};

typedef LIST(struct lineage) lineage_list;

struct story {
    struct partition *partition;
    const struct names *names;
    const struct field *field;
    struct method method;
    uint64_t ids, seq; /* The last of each that was given out. */
    uint64_t moves;    /* From one community to another, so far. */
    struct change_log log;
    struct lives lives;

    LIST(struct journey) journeys;
    LIST(struct actor) actors;
    LIST(struct flow) flows;
    lineage_list births, ends; /* In order of id. */
};

void story_free(struct story *story);
void story_end_event(struct story *story, uint64_t event);
/* Tell of every node leaving and every community dying, and change nothing else. */
void story_end_all(struct story *story, uint64_t event);

/* For story.c: settle the ids, and fill `actors`, `births`, `ends` and, between ids, `journeys`. */
void identity_settle(struct story *story);
/* For story.c: fill `ends` with every community, and `journeys` with every member leaving. */
void identity_end_all(struct story *story);

#endif
