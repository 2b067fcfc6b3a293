/* How a pipeline is doing, for other threads to read. It is touched once for each batch and commit, and never
 * for an event. The functions that write to it accept NULL. */
#ifndef ACCRETE_PIPELINE_METER_H
#define ACCRETE_PIPELINE_METER_H

#include "accrete.h"

#include <pthread.h>

enum meter_state { METER_STARTING, METER_RUNNING, METER_ENDED, METER_STANDBY };
enum { METER_SAMPLES = 11, METER_BUCKETS = 12 };

/* The upper bounds of the buckets of delay. */
extern const int64_t METER_BOUNDS_US[METER_BUCKETS];

struct meter_reading {
    enum meter_state state;
    double rate;       /* Events a second, over the latest samples. */
    double churn;      /* Moves for each event, over the same. */
    double progress;   /* 0 to 1, or −1. */
    uint64_t lag;      /* Items that are read and not yet published, and records that are not yet read. */
    uint64_t rejected; /* Items that were turned away. */
    int64_t heard_us;  /* When the source's brokers last answered, or 0. */

    /* A commit's delay runs from the reading of its oldest item to its publication. */
    int64_t delay_us; /* Of the latest commit, or so far of the one being written if that is longer. */
    int64_t delays_us;
    uint64_t commits, commits_within[METER_BUCKETS];
};

struct meter_sample {
    int64_t at_us;
    uint64_t events, moves;
};

struct meter {
    pthread_mutex_t lock; /* Guards the rest. */
    struct meter_reading reading;
    uint64_t read, unread, published;
    int64_t writing_read_us; /* When the oldest item of the commit being written was read, or 0. */
    struct meter_sample samples[METER_SAMPLES]; /* A ring. */
    uint64_t sample_count;
    struct meter *parts;
    struct meter *next_part; /* Guarded by the lock of the whole. */
};

void meter_init(struct meter *meter);
struct meter_reading meter_read(struct meter *meter);

/* Make `part` a new meter whose readings count towards `whole`, and return it; NULL if `whole` is. Its counts
 * of commits and rejects stay there after it is detached. */
struct meter *meter_attach(struct meter *whole, struct meter *part);
void meter_detach(struct meter *whole, struct meter *part);

void meter_set_state(struct meter *meter, enum meter_state state);
void meter_note_read(struct meter *meter, uint64_t items, uint64_t unread, double progress, int64_t heard_us);
void meter_note_applied(struct meter *meter, const struct accrete_stats *stats);
void meter_note_taken(struct meter *meter, int64_t read_us, uint64_t rejected);
void meter_note_published(struct meter *meter, uint64_t items);

#endif
