/* The sums over all communities that modularity is made of. They are exact, so a community can be taken out
 * again, and the result does not depend on the order. */
#ifndef ACCRETE_COMMUNITY_MOMENTS_H
#define ACCRETE_COMMUNITY_MOMENTS_H

#include "graph/graph.h"

struct moments {
    weight_sum inside;
    weight_sum squares[3]; /* Of the volumes, each cut into two halves: high², high × low and low². */
};

static inline void moments_add(struct moments *moments, weight_sum volume, weight_sum inside, int sign)
{
    const int64_t high = (int64_t)(volume >> 48);
    const int64_t low = (int64_t)(volume & ((INT64_C(1) << 48) - 1));
    moments->inside += sign * inside;
    moments->squares[0] += (weight_sum)(sign * high) * high;
    moments->squares[1] += (weight_sum)(sign * high) * low;
    moments->squares[2] += (weight_sum)(sign * low) * low;
}

static inline double moments_modularity(const struct moments *moments, weight_sum total_weight)
{
    if (total_weight == 0) return 0;
    const double total = weight_real(total_weight);
    const double squares = weight_real(moments->squares[0]) * 0x1p96 +
                           weight_real(moments->squares[1]) * 0x1p49 + weight_real(moments->squares[2]);
    return weight_real(moments->inside) / total - squares / (4 * total * total);
}

#endif
