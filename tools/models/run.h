/* What the generators share: random draws, the clock and the way out for events.
 *
 * Nodes are numbered from 1, and 0 means none. Draws use only integers and the four operations that IEEE 754
 * defines exactly. No expression holds two draws, since C leaves their order to the compiler.
 *
 * A failed allocation or write jumps to memory.escape, so the generators have no error paths. All that they
 * allocate hangs from their state, which `release` frees.
 */
#ifndef ACCRETE_MODELS_RUN_H
#define ACCRETE_MODELS_RUN_H

#include "codec/record.h"
#include "models/generate.h"
#include "support/memory.h"

struct run {
    struct model model;
    struct memory memory;
    uint64_t random, events;
    int64_t time_us;
    struct record_encoder *encoder;
    struct buffer pending;
    const struct model_output *output;
    enum accrete_status status;
    struct accrete_error *error;
};

struct generator {
    size_t state_bytes; /* The state starts zeroed. */
    void (*start)(void *state, struct run *run);
    void (*step)(void *state);
    void (*tell_truth)(void *state); /* Calls run_put_member. NULL if the model has no communities. */
    void (*release)(void *state);
};

extern const struct generator evolving_generator, web_generator, planted_generator;

/* `dst` is 0 for an event about a node. */
void run_put_event(struct run *run, enum accrete_op op, uint32_t src, uint32_t dst);
void run_put_member(struct run *run, uint32_t node, uint32_t community);

/* SplitMix64 (Steele, Lea and Flood 2014). */
static inline uint64_t draw_bits(struct run *run)
{
    uint64_t bits = run->random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27U)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31U);
}

/* Uniform on 0 to limit − 1. The bias is under limit / 2^64. */
static inline size_t draw_below(struct run *run, size_t limit)
{
    return (size_t)(((unsigned __int128)draw_bits(run) * limit) >> 64U);
}

/* The same, but never `excluded`, which is below `limit`. */
static inline size_t draw_other(struct run *run, size_t limit, size_t excluded)
{
    const size_t drawn = draw_below(run, limit - 1);
    return drawn + (drawn >= excluded);
}

/* True with probability part / whole. */
static inline bool draw_chance(struct run *run, double part, double whole)
{
    return (double)(draw_bits(run) >> 11U) * 0x1p-53 * whole < part;
}

static inline uint32_t draw_from(struct run *run, const index_list *list)
{
    return list->items[draw_below(run, list->count)];
}

static inline bool is_among(uint32_t node, const uint32_t *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (nodes[i] == node) return true;
    return false;
}

#endif
