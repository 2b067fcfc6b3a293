/* Generating streams and settings. */
#include "stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP_SIZE = 8, HUB_COUNT = 3 };

struct generator {
    struct recipe recipe;
    uint64_t *random;
    struct stream stream;
    int64_t clock_us;
};

/* SplitMix64: unlike rand, it gives the same stream for a seed everywhere. */
uint64_t random_below(uint64_t *state, uint64_t limit)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ (bits >> 31)) % limit;
}

static uint64_t number_from_environment(const char *name)
{
    const char *value = getenv(name);
    if (value == NULL) return 1;
    char *end = NULL;
    const uint64_t number = strtoull(value, &end, 10);
    if (number == 0 || *end != '\0') {
        printf("%s must be a positive whole number\n", name);
        exit(EXIT_FAILURE);
    }
    return number;
}

uint64_t first_seed(void)
{
    const uint64_t seed = number_from_environment("TEST_SEED");
    printf("TEST_SEED=%" PRIu64 "\n", seed);
    return seed;
}

uint64_t round_count(void)
{
    return number_from_environment("TEST_ROUNDS");
}

static int below(struct generator *generator, int limit)
{
    return (int)random_below(generator->random, (uint64_t)limit);
}

static bool chance(struct generator *generator, int percent)
{
    return below(generator, 100) < percent;
}

static int64_t pick_weight(struct generator *generator)
{
    switch (generator->recipe.weights) {
    case WEIGHTS_WHOLE:
        return (1 + below(generator, 9)) * UNIT;
    case WEIGHTS_TINY:
        return 1 + below(generator, 3);
    case WEIGHTS_HUGE:
        return ACCRETE_WEIGHT_MAX - below(generator, 2);
    case WEIGHTS_ANY: {
        const uint64_t limit = (uint64_t)ACCRETE_WEIGHT_MAX >> below(generator, 60);
        return 1 + (int64_t)random_below(generator->random, limit);
    }
    default:
        return UNIT;
    }
}

static int pick_partner(struct generator *generator, int node)
{
    const int nodes = generator->recipe.nodes;
    const enum shape shape = generator->recipe.shape;
    if (shape == SHAPE_GROUPS && chance(generator, 88))
        return (node - node % GROUP_SIZE + below(generator, GROUP_SIZE)) % nodes;
    if (shape == SHAPE_TREE && chance(generator, 97)) return node % 3 == 0 ? node / 2 : node - 1;
    if (shape == SHAPE_HUBS && chance(generator, 80))
        return below(generator, 1 + below(generator, HUB_COUNT));
    return below(generator, nodes);
}

static struct step pick_new_edge(struct generator *generator)
{
    const int node = below(generator, generator->recipe.nodes);
    const int partner = pick_partner(generator, node);
    return chance(generator, 50) ? add_edge(node, partner) : add_edge(partner, node);
}

/* Repeats and removals look back, for on a large graph a fresh pair would almost never be linked. */
static struct step pick_old_edge(struct generator *generator)
{
    const size_t length = generator->stream.length;
    const size_t reach = chance(generator, 30) ? 3 : 6 * (size_t)generator->recipe.nodes;
    const size_t back = 1 + random_below(generator->random, reach);
    if (back > length || generator->stream.steps[length - back].dst == NOBODY)
        return pick_new_edge(generator);
    const struct step old = generator->stream.steps[length - back];
    return chance(generator, 25) ? add_edge(old.dst, old.src) : add_edge(old.src, old.dst);
}

static struct step pick_step(struct generator *generator)
{
    if (generator->recipe.only_adds) return weighing(pick_weight(generator), pick_new_edge(generator));
    /* The third quarter of the stream tears down, so that communities also thin out, split and die. */
    const bool shrinking = generator->stream.length * 4 / generator->recipe.length == 2;
    if (chance(generator, shrinking ? 55 : 12)) {
        const struct step old = pick_old_edge(generator);
        return remove_edge(old.src, old.dst);
    }
    if (chance(generator, shrinking ? 8 : 2)) return remove_node(below(generator, generator->recipe.nodes));
    if (chance(generator, 2)) return add_node(below(generator, generator->recipe.nodes));
    if (chance(generator, 3)) return tick(ACCRETE_NO_TIME);
    const struct step step = chance(generator, 20) ? pick_old_edge(generator) : pick_new_edge(generator);
    return weighing(pick_weight(generator), step);
}

static int64_t pick_messy_time(struct generator *generator)
{
    const int nodes = generator->recipe.nodes;
    if (generator->stream.length < 10 || chance(generator, 8)) return ACCRETE_NO_TIME;
    if (chance(generator, 10)) return generator->clock_us - below(generator, 8 * nodes) * SECOND;
    if (below(generator, 300) == 0) return chance(generator, 50) ? ACCRETE_TIME_LIMIT_US : INT64_MAX;
    if (below(generator, 8 * nodes) == 0) generator->clock_us += below(generator, 6 * nodes) * SECOND;
    /* Mostly whole seconds, so that times often fall on the very edge of the window. */
    generator->clock_us += below(generator, 3) * SECOND + (below(generator, 200) == 0);
    return generator->clock_us;
}

struct stream stream_make(struct recipe recipe, uint64_t *random)
{
    static const int64_t starts[] = {1700000000 * SECOND, 0, -100 * SECOND};
    struct generator generator = {
        .recipe = recipe,
        .random = random,
        .stream.steps = allocate(recipe.length, sizeof(struct step)),
        .clock_us = starts[random_below(random, COUNT_OF(starts))],
    };
    while (generator.stream.length < recipe.length) {
        struct step step = pick_step(&generator);
        if (recipe.timing == TIMING_ORDERED) step.time_us = generator.clock_us += SECOND;
        if (recipe.timing == TIMING_MESSY) {
            step.time_us = pick_messy_time(&generator);
            if (below(&generator, 200) == 0) step.weight = 0;
        }
        generator.stream.steps[generator.stream.length++] = step;
    }
    return generator.stream;
}

struct accrete_settings settings_make(unsigned mix, int nodes, uint64_t *random)
{
    static const double alphas[] = {0, 0.02, 0.5, 0.9, 1};
    static const double resolutions[] = {0.3, 1, 1, 1, 2.5};
    static const int64_t time_scales[] = {1, SECOND, 60 * SECOND, 86400 * SECOND};
    struct accrete_settings settings = accrete_default_settings();
    settings.alpha = alphas[random_below(random, COUNT_OF(alphas))];
    settings.resolution = resolutions[random_below(random, COUNT_OF(resolutions))];
    settings.time_scale_us = time_scales[random_below(random, COUNT_OF(time_scales))];
    settings.method = mix & MIX_PAPER ? ACCRETE_PAPER : ACCRETE_GUARDED;
    settings.directed = mix & MIX_DIRECTED;
    settings.repeats = mix & MIX_SUM ? ACCRETE_SUM : ACCRETE_KEEP;
    settings.unweighted = mix & MIX_UNWEIGHTED;
    if (mix & MIX_WINDOW) settings.window_us = (1 + (int64_t)random_below(random, 6)) * nodes * SECOND;
    if (!(mix & MIX_PAPER) && random_below(random, 3) == 0) settings.objective = ACCRETE_CPM;
    if (!(mix & MIX_PAPER) && random_below(random, 3) == 0)
        settings.max_degree = 1 + (int64_t)random_below(random, 8);
    return settings;
}
