/* Community sizes and page degrees in the web model: Eq. 8, 12 and 13, and the corrected laws. */
#include "models/theory.h"

#include <math.h>

double web_eq8_exponent(const struct model *model)
{
    return web_pages_per_step(model);
}

/* Eq. 4 lets a page join at every step, but one joins only with probability 1 − pro. */
double web_size_exponent(const struct model *model)
{
    return model->pro > 0 && model->pro < 1 ? web_pages_per_step(model) / (1 - model->pro) : NAN;
}

double web_mean_degree(const struct model *model)
{
    int64_t founding = 0;
    for (int64_t founder = 0; founder < model->size; founder++) founding += web_founder_links(model, founder);
    return 2 * ((double)model->links + model->pro * (double)founding) / web_pages_per_step(model);
}

/* pro′·k + λ: the weight that Eq. 12 gives a new page. */
static double first_weight(const struct model *model)
{
    return model->pro_inside * (double)model->links + model->lambda;
}

double web_eq12_exponent(const struct model *model)
{
    const double inside = (1 - model->pro) * model->pro_inside * (double)model->links;
    if (inside <= 0 || first_weight(model) <= 0) return NAN;
    return (web_mean_degree(model) + first_weight(model)) * web_pages_per_step(model) / inside;
}

/* Every step aims k links, and both inner and outer ones land on a community in proportion to its size.
 * So the mean degree of an old community tends to k + k / (1 − pro), and one of its pages gains links at
 * the rate k·(d + λ) / ((mean + λ)·pages). */
double web_degree_exponent(const struct model *model)
{
    const double k = (double)model->links;
    if (model->pro >= 1 || k + model->lambda <= 0) return NAN;
    return (k + k / (1 - model->pro) + model->lambda) * web_pages_per_step(model) / k;
}

double web_eq8(const struct model *model, double size)
{
    const double communities = WEB_FIRST_COMMUNITIES + model->pro * (double)model->steps;
    return fmin(1, pow((double)model->size / size, web_eq8_exponent(model)) / communities);
}

void web_eq12_and_13(const struct model *model, size_t count, double *at_least, double *density)
{
    const double exponent = web_eq12_exponent(model);
    for (size_t degree = 0; degree < count; degree++) {
        const double weight = (double)degree + model->lambda;
        const bool reached = weight >= first_weight(model);
        at_least[degree] = reached ? pow(first_weight(model) / weight, exponent) : 1;
        density[degree] = reached ? exponent * at_least[degree] / weight : 0;
    }
}

void yule_at_least(double exponent, size_t first, double shift, size_t count, double *at_least)
{
    double share = 1;
    for (size_t x = 0; x < count; x++) {
        at_least[x] = share;
        const double weight = (double)x + shift;
        if (x >= first) share *= isnan(exponent) ? 0 : weight / (weight + exponent);
    }
}

/* A value that reaches x stops there with probability e / (x + shift + e). The likelihood peaks at the e
 * for which the expected number of stops is the number of values, and that number rises with e. */
double yule_estimate(const double *at_least, size_t count, size_t first, double shift)
{
    if (first + 1 >= count || at_least[first + 1] <= 0 || (double)first + shift <= 0) return NAN;
    double low = 1e-6, high = 1e6;
    for (int round = 0; round < 50; round++) {
        const double exponent = sqrt(low * high);
        double stops = 0;
        for (size_t x = first; x < count; x++)
            stops += at_least[x] * exponent / ((double)x + shift + exponent);
        *(stops < at_least[first] ? &low : &high) = exponent;
    }
    return low;
}
