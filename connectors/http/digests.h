/* The two answers that every open page asks for again and again. Each is worked out once for all clients,
 * when one asks, and then rests for so long that it takes a small share of one core on a graph of any size.
 */
#ifndef ACCRETE_HTTP_DIGESTS_H
#define ACCRETE_HTTP_DIGESTS_H

#include "answers/answers.h"

#include <pthread.h>

struct digest {
    pthread_mutex_t lock; /* Guards the whole digest. */
    int64_t due_us;
};

struct map_digest {
    struct digest digest;
    struct buffer answer;
    uint64_t commit;
};

enum { TIMELINE_RINGS = 24, TIMELINE_LIMIT_MAX = 200 };

struct timeline_entry {
    uint64_t seq, size;
    struct buffer json;
};

/* A ring for each power of two of size, so that a flood of small changes pushes out no large one. */
struct timeline_digest {
    struct digest digest;
    uint64_t seq; /* Read up to here. */
    uint64_t counts[TIMELINE_RINGS];
    struct timeline_entry rings[TIMELINE_RINGS][TIMELINE_LIMIT_MAX];
};

struct exchange;
enum accrete_status route_map(struct exchange *exchange, struct accrete_error *error);
enum accrete_status route_timeline(struct exchange *exchange, struct accrete_error *error);

void map_digest_free(struct map_digest *map);
void timeline_digest_free(struct timeline_digest *timeline);

#endif
