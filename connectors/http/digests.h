/* Answers that open pages ask for again and again. Each is worked out once for all clients, when one asks,
 * and then rests for so long that it takes a small share of one core on a graph of any size. */
#ifndef ACCRETE_HTTP_DIGESTS_H
#define ACCRETE_HTTP_DIGESTS_H

#include "answers/answers.h"

#include <pthread.h>

struct digest {
    pthread_mutex_t lock; /* Guards the whole of what it is part of. */
    bool filled;
    uint64_t commit; /* That it was made from. */
    int64_t due_us;
    uint64_t seen_commit; /* The store's latest, and since when it has been. */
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
    uint64_t seq; /* Read up to here. */
    uint64_t counts[TIMELINE_RINGS];
    struct timeline_entry rings[TIMELINE_RINGS][TIMELINE_LIMIT_MAX];
};

enum { SHARED_ANSWERS = 64 };

struct digests {
    struct shared_answer map;
    struct shared_answer answers[SHARED_ANSWERS]; /* By the hash of their questions. */
    struct timeline timeline;
};

void digests_init(struct digests *digests); /* Zero them first. */
void digests_free(struct digests *digests);

struct exchange;
typedef enum accrete_status digest_filler(struct exchange *exchange, void *context,
                                          struct accrete_error *error);

/* Call with the digest's lock held. One that is `pressing` rests only if it was dear to fill. */
enum accrete_status digest_refresh(struct digest *digest, bool pressing, digest_filler *fill, void *context,
                                   struct exchange *exchange, struct accrete_error *error);

#endif
