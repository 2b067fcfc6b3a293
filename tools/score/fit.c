/* EQ (Shen et al. 2009), which is modularity when no communities overlap.
 *
 * With O(u) communities at node u, strength k(u) and total weight m, the sum over pairs comes apart into
 *
 *     EQ = Σ edges w·(communities shared by u and v) / (m·O(u)·O(v)) − Σ communities (Σ k(u) / (2m·O(u)))²
 */
#include "score/score.h"
#include "support/error.h"

#include <math.h>
#include <stdlib.h>

struct pair {
    struct couple ends; /* The lower node first. At the start, so that couple_order sorts pairs. */
    double weight;
};

enum { WAITING_IDS = 64 };

struct fitting {
    struct memory memory;
    const struct cover *cover;
    struct names unassigned; /* They are numbered on from the cover's nodes. */
    LIST(struct pair) pairs;
    /* The ids of the latest pairs wait to be numbered together, so that their cache misses overlap. */
    char waiting_text[WAITING_IDS * ACCRETE_ID_MAX];
    struct accrete_text waiting[WAITING_IDS];
    size_t waiting_count, waiting_bytes;
    real_list strengths, volumes; /* By node, and by community. */
};

static uint32_t number_node(struct fitting *fitting, struct accrete_text id, uint32_t hash)
{
    const uint32_t listed = names_find(&fitting->cover->nodes, id, hash);
    return listed != 0 ? listed
                       : (uint32_t)fitting->cover->nodes.count + cover_number(&fitting->unassigned, id);
}

static void number_waiting(struct fitting *fitting)
{
    const struct names *names = &fitting->cover->nodes;
    const size_t count = fitting->waiting_count;
    uint32_t hashes[WAITING_IDS] = {0};
    for (size_t i = 0; i < count; i++) hashes[i] = names_hash(names, fitting->waiting[i]);
    for (size_t i = 0; i < count && names->count > 0; i++)
        __builtin_prefetch(&names->of.items[names_guess(names, hashes[i])]);
    for (size_t i = 0; i < count; i += 2) {
        const uint32_t src = number_node(fitting, fitting->waiting[i], hashes[i]);
        const uint32_t dst = number_node(fitting, fitting->waiting[i + 1], hashes[i + 1]);
        fitting->pairs.items[fitting->pairs.count - (count - i) / 2].ends =
            (struct couple){src < dst ? src : dst, src < dst ? dst : src};
    }
    fitting->waiting_count = fitting->waiting_bytes = 0;
}

static void hold_id(struct fitting *fitting, struct accrete_text id)
{
    const char *copy = memcpy(fitting->waiting_text + fitting->waiting_bytes, id.bytes, id.length);
    fitting->waiting[fitting->waiting_count++] = (struct accrete_text){copy, id.length};
    fitting->waiting_bytes += id.length;
}

static bool collect_edge(void *context, const struct accrete_edge *edge)
{
    struct fitting *fitting = context;
    list_push(&fitting->memory, fitting->pairs, (struct pair){.weight = (double)edge->weight});
    hold_id(fitting, edge->src);
    hold_id(fitting, edge->dst);
    if (fitting->waiting_count == WAITING_IDS) number_waiting(fitting);
    return true;
}

/* The two directions of a pair are one edge. */
static void drop_weights(struct fitting *fitting, bool has_both_directions)
{
    struct pair *pairs = fitting->pairs.items;
    if (has_both_directions) qsort(pairs, fitting->pairs.count, sizeof *pairs, couple_order);
    for (size_t i = 0; i < fitting->pairs.count; i++)
        pairs[i].weight = i == 0 || couple_order(&pairs[i - 1], &pairs[i]) != 0;
}

/* The part of an edge that lies within communities. */
static double inner_part(const struct cover *cover, uint32_t low, uint32_t high)
{
    if (high > cover->nodes.count) return 0;
    const struct couple *a = cover_memberships(cover, low), *b = cover_memberships(cover, high);
    const uint32_t a_count = cover_share(cover, low), b_count = cover_share(cover, high);
    uint32_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a_count && j < b_count;) {
        const uint32_t left = a[i].second, right = b[j].second;
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return shared / ((double)a_count * b_count);
}

/* Returns the sum of the squared volumes. */
static double sum_volumes(struct fitting *fitting, struct fit *fit)
{
    const struct cover *cover = fitting->cover;
    double squares = 0;
    for (uint32_t node = 1; node < fitting->strengths.count; node++) {
        const double strength = fitting->strengths.items[node];
        fit->nodes += strength > 0;
        if (node > cover->nodes.count) {
            squares += strength * strength;
        } else if (strength == 0) {
            fit->unknown++;
        } else {
            const uint32_t share = cover_share(cover, node);
            fit->overlapping += share > 1;
            for (uint32_t i = 0; i < share; i++)
                fitting->volumes.items[cover_memberships(cover, node)[i].second] += strength / share;
        }
    }
    for (size_t community = 1; community < fitting->volumes.count; community++) {
        const double volume = fitting->volumes.items[community];
        fit->communities += volume > 0;
        squares += volume * volume;
    }
    return squares;
}

static bool measure(struct fitting *fitting, const struct accrete *engine, bool unweighted, struct fit *fit)
{
    if (setjmp(fitting->memory.escape) != 0) return false;
    const struct cover *cover = fitting->cover;
    names_init(&fitting->unassigned, &fitting->memory);
    accrete_each_edge(engine, collect_edge, fitting);
    number_waiting(fitting);
    if (unweighted) drop_weights(fitting, fitting->pairs.count > accrete_stats(engine).edges);
    list_extend(&fitting->memory, fitting->strengths, cover->nodes.count + fitting->unassigned.count + 1);
    list_extend(&fitting->memory, fitting->volumes, cover->communities.count + 1);

    double total = 0, inner = 0;
    for (size_t i = 0; i < fitting->pairs.count; i++) {
        const struct pair pair = fitting->pairs.items[i];
        fitting->strengths.items[pair.ends.first] += pair.weight;
        fitting->strengths.items[pair.ends.second] += pair.weight;
        total += pair.weight;
        inner += pair.weight * inner_part(cover, pair.ends.first, pair.ends.second);
    }
    *fit = (struct fit){.edges = accrete_stats(engine).edges, .unassigned = fitting->unassigned.count};
    const double squares = sum_volumes(fitting, fit);
    fit->eq = total > 0 ? inner / total - squares / (4 * total * total) : NAN;
    fit->modularity = fit->overlapping == 0 ? fit->eq : NAN;
    return true;
}

enum accrete_status score_fit(const struct accrete *engine, bool unweighted, const struct cover *cover,
                              struct fit *fit, struct accrete_error *error)
{
    struct fitting fitting = {.cover = cover};
    const bool done = measure(&fitting, engine, unweighted, fit);
    names_free(&fitting.unassigned);
    list_free(fitting.pairs);
    list_free(fitting.strengths);
    list_free(fitting.volumes);
    return done ? ACCRETE_OK : error_no_memory(error);
}
