/* Answers that open pages ask for again and again. Each is worked out once for all clients, when one asks,
 * and then rests for so long that it takes a small share of one core on a graph of any size. */
#ifndef ACCRETE_HTTP_DIGESTS_H
#define ACCRETE_HTTP_DIGESTS_H

#include "answers/graphs.h"

#include <pthread.h>

struct digest {
    pthread_mutex_t lock; /* Guards the whole of what it is part of. */
    bool filled;
    uint64_t version; /* Of what it was made from. */
    int64_t due_us;
    uint64_t seen_version; /* The latest, and since when it has been. */
    int64_t seen_us;
};

struct shared_answer {
    struct digest digest;
    struct buffer question, answer;
};

enum { TIMELINE_RINGS = 24, TIMELINE_LIMIT_MAX = 200 };

struct timeline_entry {
    uint64_t seq, size;
    struct buffer json;
};

/* A ring for each power of two of size, so that a flood of small changes pushes out no large one. */
struct timeline {
    struct digest digest;
    struct buffer graph; /* Its name. */
    uint64_t seq;        /* Read up to here. */
    uint64_t counts[TIMELINE_RINGS];
    struct timeline_entry rings[TIMELINE_RINGS][TIMELINE_LIMIT_MAX];
};

/* What a page that is open on one graph needs. It passes to another graph when it is the longest unused. */
struct watched_graph {
    uint64_t name_hash, last_use; /* Guarded by watched_lock. */
    struct shared_answer map;
    struct timeline timeline;
};

struct shared_census {
    struct digest digest;
    struct census census;
};

enum { SHARED_ANSWERS = 64, WATCHED_GRAPHS = 32 };

struct digests {
    struct shared_answer answers[SHARED_ANSWERS]; /* By the hash of their questions. */
    struct shared_census census;
    pthread_mutex_t watched_lock;
    uint64_t uses;
    struct watched_graph *watched[WATCHED_GRAPHS]; /* Made when first needed. */
};

void digests_init(struct digests *digests); /* Zero them first. */
void digests_free(struct digests *digests);

/* The place for a graph, or NULL if memory is short. What is in it may be of another graph. */
struct watched_graph *digests_watch(struct digests *digests, struct accrete_text name);

struct exchange;

/* Of the request's source, which is many. */
enum accrete_status digests_census(struct exchange *exchange, struct census *census,
                                   struct accrete_error *error);

typedef enum accrete_status digest_filler(struct exchange *exchange, void *context,
                                          struct accrete_error *error);

/* Call with the digest's lock held. One that is `pressing` rests only if it was dear to fill. */
enum accrete_status digest_refresh(struct digest *digest, bool pressing, digest_filler *fill, void *context,
                                   struct exchange *exchange, struct accrete_error *error);

#endif
