/* A strict subscriber. It keeps its own copy of the partition from the changes alone, and refuses any change
 * that breaks the rules of the output: numbering, order, sizes, and the life of each id. */
#ifndef ACCRETE_TESTS_SUBSCRIBER_H
#define ACCRETE_TESTS_SUBSCRIBER_H

#include "step.h"
#include "support/buffer.h"

struct member {
    uint64_t community;
    /* Its latest move. */
    uint64_t moved_in, from;
    int by;
    double attraction;
};

/* The life of one id. The fields that end in _in are event numbers, and 0 means never. */
struct life {
    uint64_t size;
    uint64_t began_in, ended_in, mentioned_in;
    uint64_t parent; /* The id that it split from. */
    uint64_t into;   /* The id that it merged into. */
};

struct subscriber {
    int node_limit;
    struct member *members;
    struct life *lives; /* By id. */
    uint64_t life_capacity;
    uint64_t greatest_id, greatest_earlier_id;
    uint64_t seq, communities;
    uint64_t type_counts[ACCRETE_DIED + 1], attracted_moves;

    /* The latest event that published anything. */
    uint64_t event;
    int64_t time_us;
    bool open; /* Its last change has yet to come. */
    int phase;
    struct buffer claims; /* What must hold once it is over. */

    struct buffer transcript; /* Every field of every change, a line each. */
    int64_t time_origin_us;   /* Taken off the times in the transcript. */
};

struct subscriber *subscriber_create(int node_limit);
void subscriber_destroy(struct subscriber *subscriber);

/* The context is the subscriber. */
accrete_change_visitor subscriber_receive;

#endif
