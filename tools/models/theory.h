/* The distributions that the papers derive, and those that the simulated processes follow. */
#ifndef ACCRETE_MODELS_THEORY_H
#define ACCRETE_MODELS_THEORY_H

#include "models/model.h"

/* ---- Evolving ---- */

/* How often a node of degree k gains and loses a link, for each node that arrives. */
struct rates {
    double gain_each, gain_any; /* u(k) = gain_each·k + gain_any. Eq. 11 calls them A and B. */
    double loss_each, loss_any; /* d(k) = loss_each·k + loss_any, but d(0) = 0. */
};

/* Those of Eq. 11. False if their denominator is not positive, and the equation has no meaning. */
bool evolving_paper_rates(const struct model *model, struct rates *rates);
struct rates evolving_process_rates(const struct model *model);

/* The γ of P(k) ~ k^−γ, or NAN if the tail falls faster than any power. */
double rates_exponent(struct rates rates);

/* Solve P(k)·(1 + u(k) + d(k)) = u(k−1)·P(k−1) + d(k+1)·P(k+1) + [k = m] for k below `count`.
 * `at_least` gets the sums from k on. False if memory is short. */
bool rates_solve(struct rates rates, size_t m, size_t count, double *exactly, double *at_least);

/* Eq. 15's γ, which needs p < 1. */
double evolving_eq15_exponent(const struct model *model);

/* These take the paper's rates, with p < 1. Eq. 14 has the paper's C, which makes it sum to 1, and Eq. 15
 * is the power law that it tends to. */
void evolving_eq14(struct rates rates, size_t count, double *exactly, double *at_least);
void evolving_eq15(struct rates rates, size_t count, double *exactly);

/* ---- Web. Exponents are those of P(X ≥ x), and NAN where there is no power law. ---- */

double web_eq8_exponent(const struct model *model);
double web_size_exponent(const struct model *model);
double web_eq12_exponent(const struct model *model);
double web_degree_exponent(const struct model *model);
double web_mean_degree(const struct model *model);

/* Cut off at 1, as in the paper's tables. */
double web_eq8(const struct model *model, double size);

/* For degrees below `count`, if Eq. 12 has an exponent. They are 1 and 0 below a new page's pro′·k. */
void web_eq12_and_13(const struct model *model, size_t count, double *at_least, double *density);

/* P(X ≥ x) for x below `count`, where X begins at `first` and grows in proportion to X + shift: the
 * Yule–Simon law. An exponent of NAN means that X does not grow. */
void yule_at_least(double exponent, size_t first, double shift, size_t count, double *at_least);

/* The most likely exponent of that law for the values from `first` on, given their measured shares. */
double yule_estimate(const double *at_least, size_t count, size_t first, double shift);

#endif
