/* Normalised and adjusted mutual information (Vinh, Epps and Bailey 2010) between two partitions. */
#include "score/score.h"
#include "support/error.h"

#include <math.h>
#include <stdlib.h>

/* Terms of a sum of probabilities that are this much smaller than the largest are left out. */
#define NEGLIGIBLE 1e-22

struct side {
    index_list sizes;    /* By community: its compared nodes. */
    couple_list by_size; /* Each size that occurs, and how many communities have it. */
    size_t communities;
    double entropy;
};

struct comparison {
    struct memory memory;
    couple_list labels; /* For each compared node, its community on either side. */
    struct side found, truth;
    index_list spare;
};

/* What a cell of the contingency table adds to the mutual information. */
static double information(double shared, double a, double b, double total)
{
    return shared > 0 ? shared / total * log(shared * total / (a * b)) : 0;
}

/* Its mean when communities of sizes a and b are drawn at random. The overlap is hypergeometric. Walking
 * out from its mode by ratios is both quicker and more accurate than a difference of log-factorials. */
static double expected_information(double a, double b, double total)
{
    const uint64_t mode = (uint64_t)((a + 1) * (b + 1) / (total + 2));
    double weights = 1, sum = information((double)mode, a, b, total);
    double weight = 1;
    for (uint64_t next = mode + 1; weight > NEGLIGIBLE; next++) {
        const double n = (double)next;
        weight *= (a - n + 1) * (b - n + 1) / (n * (total - a - b + n));
        weights += weight;
        sum += weight * information(n, a, b, total);
    }
    weight = 1;
    for (uint64_t last = mode; last > 0 && weight > NEGLIGIBLE; last--) {
        const double n = (double)last;
        weight *= n * (total - a - b + n) / ((a - n + 1) * (b - n + 1));
        weights += weight;
        sum += weight * information(n - 1, a, b, total);
    }
    return sum / weights;
}

/* There are at most √(2·nodes) distinct sizes, however many communities there are. */
static double chance_information(const struct comparison *comparison, double total)
{
    double sum = 0;
    for (size_t i = 0; i < comparison->found.by_size.count; i++) {
        for (size_t j = 0; j < comparison->truth.by_size.count; j++) {
            const struct couple a = comparison->found.by_size.items[i],
                                b = comparison->truth.by_size.items[j];
            sum += (double)a.second * b.second * expected_information(a.first, b.first, total);
        }
    }
    return sum;
}

static double mutual_information(struct comparison *comparison, double total)
{
    struct couple *labels = comparison->labels.items;
    const size_t count = comparison->labels.count;
    qsort(labels, count, sizeof *labels, couple_order);
    double sum = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && couple_order(&labels[start], &labels[end]) == 0) end++;
        sum += information((double)(end - start), comparison->found.sizes.items[labels[start].first],
                           comparison->truth.sizes.items[labels[start].second], total);
    }
    return sum;
}

/* This puts side->sizes in order, after which they are no longer by community. */
static void summarise(struct comparison *comparison, struct side *side, double total)
{
    const uint32_t *sizes = side->sizes.items;
    sort_indexes(&comparison->memory, side->sizes.items, side->sizes.count, &comparison->spare);
    for (size_t start = 0, end = 0; start < side->sizes.count; start = end) {
        const uint32_t size = sizes[start];
        while (end < side->sizes.count && sizes[end] == size) end++;
        if (size == 0) continue;
        list_push(&comparison->memory, side->by_size, (struct couple){size, (uint32_t)(end - start)});
        side->communities += end - start;
        side->entropy += (double)(end - start) * information(size, size, size, total);
    }
}

/* False if a compared node is in several communities. */
static bool gather(struct comparison *comparison, const struct cover *found, const struct cover *truth)
{
    list_extend(&comparison->memory, comparison->found.sizes, found->communities.count + 1);
    list_extend(&comparison->memory, comparison->truth.sizes, truth->communities.count + 1);
    bool partitions = true;
    for (uint32_t node = 1; node <= found->nodes.count; node++) {
        const uint32_t twin = cover_find(truth, names_text(&found->nodes, node));
        if (twin == 0) continue;
        if (cover_share(found, node) > 1 || cover_share(truth, twin) > 1) partitions = false;
        const struct couple labels = {cover_memberships(found, node)->second,
                                      cover_memberships(truth, twin)->second};
        list_push(&comparison->memory, comparison->labels, labels);
        comparison->found.sizes.items[labels.first]++;
        comparison->truth.sizes.items[labels.second]++;
    }
    return partitions;
}

static bool compare(struct comparison *comparison, const struct cover *found, const struct cover *truth,
                    struct agreement *agreement)
{
    if (setjmp(comparison->memory.escape) != 0) return false;
    const bool partitions = gather(comparison, found, truth);
    const size_t count = comparison->labels.count;
    *agreement = (struct agreement){NAN, NAN, count};
    if (!partitions || count == 0) return true;

    const double total = (double)count, mutual = mutual_information(comparison, total);
    summarise(comparison, &comparison->found, total);
    summarise(comparison, &comparison->truth, total);
    /* Where both put all the nodes together, or both keep them all apart, they agree, and AMI is 0 / 0. */
    const size_t communities = comparison->found.communities;
    if (communities == comparison->truth.communities && (communities == 1 || communities == count)) {
        agreement->nmi = agreement->ami = 1;
        return true;
    }
    const double entropy = (comparison->found.entropy + comparison->truth.entropy) / 2;
    const double chance = chance_information(comparison, total);
    agreement->nmi = fmin(1, fmax(0, mutual / entropy));
    agreement->ami = fmin(1, (mutual - chance) / (entropy - chance));
    return true;
}

enum accrete_status score_agreement(const struct cover *found, const struct cover *truth,
                                    struct agreement *agreement, struct accrete_error *error)
{
    struct comparison comparison = {0};
    const bool done = compare(&comparison, found, truth, agreement);
    list_free(comparison.labels);
    list_free(comparison.found.sizes);
    list_free(comparison.found.by_size);
    list_free(comparison.truth.sizes);
    list_free(comparison.truth.by_size);
    list_free(comparison.spare);
    return done ? ACCRETE_OK : error_no_memory(error);
}
