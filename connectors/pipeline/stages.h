/* What the pipeline's three threads share. Private to this folder. */
#ifndef ACCRETE_PIPELINE_STAGES_H
#define ACCRETE_PIPELINE_STAGES_H

#include "pipeline/clock.h"
#include "pipeline/pipeline.h"

#include <pthread.h>

/* Waking a thread costs the engine's thread a system call, so a reader that has filled the ring sleeps until
 * half of it is free. */
enum { QUEUED_BATCHES = 8, REFILL_AT_BATCHES = QUEUED_BATCHES / 2 };

enum stage { STAGE_READER, STAGE_ENGINE, STAGE_WRITER, STAGE_COUNT };

struct stage_result {
    bool done;
    enum accrete_status status;
    struct accrete_error error; /* The stage's own until it is done. */
};

/* One commit. It is the writer's while `writing` is set, and otherwise the engine thread's. */
struct parcel {
    struct accrete_commit *commit;
    struct buffer position, rejects;
    uint64_t seq;
    uint64_t items; /* Consumed since the commit before. */
};

struct stages {
    const struct pipeline *pipeline;
    struct batch *batches[QUEUED_BATCHES]; /* A ring. From `emptied` to `filled` they are the engine's. */
    struct parcel parcel;

    pthread_mutex_t lock;             /* Guards all that follows. */
    pthread_cond_t news[STAGE_COUNT]; /* What each thread waits on. */
    uint64_t filled, emptied;
    int64_t kept_up_us; /* When little was waiting, in the ring or at the source; or 0 if never. */
    bool writing;
    bool closing; /* The engine thread takes no more batches and hands over no more commits. */
    struct stage_result reader, writer;
};

/* Thread functions. The argument is the struct stages. */
void *reader_main(void *argument);
void *writer_main(void *argument);

static inline void stages_lock(struct stages *stages)
{
    (void)pthread_mutex_lock(&stages->lock);
}

static inline void stages_unlock(struct stages *stages)
{
    (void)pthread_mutex_unlock(&stages->lock);
}

/* Unlock after a change that `stage` may be waiting for. */
static inline void stages_announce(struct stages *stages, enum stage stage)
{
    stages_unlock(stages);
    (void)pthread_cond_signal(&stages->news[stage]);
}

/* `stage` is the caller's own. */
static inline void stages_wait(struct stages *stages, enum stage stage)
{
    (void)pthread_cond_wait(&stages->news[stage], &stages->lock);
}

/* False once the deadline, a monotonic_us time, has passed. */
static inline bool stages_wait_until(struct stages *stages, enum stage stage, int64_t deadline_us)
{
    const struct timespec deadline = timespec_of_us(deadline_us);
    return pthread_cond_timedwait(&stages->news[stage], &stages->lock, &deadline) == 0;
}

static inline void stages_finish(struct stages *stages, struct stage_result *stage,
                                 enum accrete_status status)
{
    stages_lock(stages);
    stage->status = status;
    stage->done = true;
    stages_announce(stages, STAGE_ENGINE);
}

#endif
