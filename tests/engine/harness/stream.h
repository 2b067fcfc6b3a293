/* Seeded random streams of steps, and random settings to run them under. */
#ifndef ACCRETE_TESTS_STREAM_H
#define ACCRETE_TESTS_STREAM_H

#include "step.h"

enum shape { SHAPE_RANDOM, SHAPE_GROUPS, SHAPE_TREE, SHAPE_HUBS, SHAPE_COUNT };
enum weights { WEIGHTS_ONE, WEIGHTS_WHOLE, WEIGHTS_TINY, WEIGHTS_HUGE, WEIGHTS_ANY, WEIGHTS_COUNT };

enum timing {
    TIMING_MESSY,   /* Untimed at first; then late, untimed and bad events, and leaps of the clock. */
    TIMING_ORDERED, /* A step each second. */
    TIMING_NONE,
};

/* Each bit of a mix turns on one setting. */
enum { MIX_DIRECTED = 1, MIX_SUM = 2, MIX_WINDOW = 4, MIX_UNWEIGHTED = 8, MIX_PAPER = 16, MIX_COUNT = 32 };

struct recipe {
    enum shape shape;
    enum weights weights;
    enum timing timing;
    int nodes;
    size_t length;
    bool only_adds;
};

struct stream {
    struct step *steps; /* The caller frees them. */
    size_t length;
};

/* Make the next number from `state`, which begins as a seed. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/* TEST_SEED, or 1; it is printed. TEST_ROUNDS, or 1. Round n uses the seed plus n. */
uint64_t first_seed(void);
uint64_t round_count(void);

struct stream stream_make(struct recipe recipe, uint64_t *random);

/* A window, if the mix has one, holds a few steps for each of the nodes. */
struct accrete_settings settings_make(unsigned mix, int nodes, uint64_t *random);

#endif
