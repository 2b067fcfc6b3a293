/* The degree distribution of the evolving network: Eq. 11, 14 and 15, and the equation of the process. */
#include "models/theory.h"

#include <math.h>
#include <stdlib.h>

/* Degrees solved beyond those asked for, so that the cut at the top does not reach down to them. */
enum { MARGIN = 1 << 16 };

bool evolving_paper_rates(const struct model *model, struct rates *rates)
{
    const double m = (double)model->m, c = (double)model->c, p = model->p;
    const double denominator = (1 - p) * (2 * m + 1) + p - 2 * c;
    /* Where it is 0 on paper, rounding leaves a trace of either sign. */
    if (denominator < 1e-9) return false;
    *rates = (struct rates){
        .gain_each = m * (1 - p) / denominator, .gain_any = m / denominator, .loss_any = 2 * c};
    return true;
}

struct rates evolving_process_rates(const struct model *model)
{
    /* Two random nodes of a growing sparse graph are linked ever more rarely, so pairs remove nothing. */
    const double m = (double)model->m, c = model->removal == REMOVAL_LINK ? (double)model->c : 0;
    const double weight = 2 * (1 - model->p) * (m - c) + 1;
    return (struct rates){
        .gain_each = m * (1 - model->p) / weight, .gain_any = m / weight, .loss_each = c / (m - c)};
}

double rates_exponent(struct rates rates)
{
    const double drift = rates.gain_each - rates.loss_each;
    return drift > 1e-12 ? 1 + 1 / drift : NAN;
}

double evolving_eq15_exponent(const struct model *model)
{
    return 3 + (1 - 2 * (double)model->c) / ((double)model->m * (1 - model->p));
}

static double gain(struct rates rates, size_t k)
{
    return rates.gain_each * (double)k + rates.gain_any;
}

static double loss(struct rates rates, size_t k)
{
    return k == 0 ? 0 : rates.loss_each * (double)k + rates.loss_any;
}

/* The system is tridiagonal. Its top degree gains nothing, and so holds the whole tail. Elimination turns
 * row k into P(k) = own + from_next·P(k+1), and is arranged to subtract nothing, which keeps the smallest
 * probabilities accurate. */
bool rates_solve(struct rates rates, size_t m, size_t count, double *exactly, double *at_least)
{
    const size_t top = 2 * count + m + MARGIN;
    struct row {
        double own, from_next;
    } *rows = calloc(top + 1, sizeof *rows);
    if (rows == NULL) return false;

    double leak = 0, inflow = 0; /* Of the row before. */
    for (size_t k = 0; k <= top; k++) {
        const double up = k < top ? gain(rates, k) : 0;
        const double rest = 1 + loss(rates, k) * leak;
        rows[k] = (struct row){(inflow + (k == m)) / (up + rest), loss(rates, k + 1) / (up + rest)};
        leak = rest / (up + rest);
        inflow = up * rows[k].own;
    }
    double share = 0, sum = 0;
    for (size_t k = top + 1; k-- > 0;) {
        share = rows[k].own + rows[k].from_next * share;
        sum += share;
        if (k >= count) continue;
        exactly[k] = share;
        at_least[k] = sum;
    }
    free(rows);
    return true;
}

/* The logarithm of ∫ z^(a−1) (1−z)^(b−1) e^(−xz) dz over 0 to 1. By Kummer's transformation the integral is
 * B(a, b)·e^(−x)·M(b, a + b, x), whose series has only positive terms. */
static double log_integral(double a, double b, double x)
{
    const double huge = 0x1p500;
    double term = 1, sum = 1, scale = 0;
    for (unsigned n = 0; term > sum * 0x1p-60; n++) {
        term *= (b + n) / (a + b + n) * x / (n + 1);
        sum += term;
        if (sum < huge) continue;
        term /= huge;
        sum /= huge;
        scale += log(huge);
    }
    return lgamma(a) + lgamma(b) - lgamma(a + b) - x + scale + log(sum);
}

/* Summing Eq. 14 from k on divides its integrand by 1 − z. */
static double log_eq14(struct rates rates, size_t k, bool summed)
{
    const double a = rates.gain_each;
    return log_integral((double)k + rates.gain_any / a, 1 / a + (summed ? 0 : 1), rates.loss_any / a);
}

void evolving_eq14(struct rates rates, size_t count, double *exactly, double *at_least)
{
    const double total = log_eq14(rates, 0, true);
    for (size_t k = 0; k < count; k++) {
        exactly[k] = exp(log_eq14(rates, k, false) - total);
        at_least[k] = exp(log_eq14(rates, k, true) - total);
    }
}

void evolving_eq15(struct rates rates, size_t count, double *exactly)
{
    const double exponent = 1 + 1 / rates.gain_each;
    const double factor = lgamma(exponent) - rates.loss_any / rates.gain_each - log_eq14(rates, 0, true);
    for (size_t k = 0; k < count; k++) exactly[k] = k > 0 ? exp(factor - exponent * log((double)k)) : NAN;
}
