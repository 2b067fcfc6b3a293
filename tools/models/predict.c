/* Setting the equations and the measurements side by side. */
#include "models/predict.h"

#include "models/theory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SHOWN_MAX = 1000 }; /* The largest x of a chart with no measurement, unless the model starts higher. */

/* The share of the nodes, those of highest degree, that the exponent of the degrees is estimated from. */
#define TAIL_SHARE 0.01

/* The two views of one distribution. `exactly` may be NULL. */
struct charts {
    struct chart *exactly, *at_least;
};

struct curves {
    double *exactly, *at_least;
};

static size_t chart_count(struct sample sample, int64_t first_value)
{
    size_t largest = sample.count > 0 ? 20 : SHOWN_MAX;
    if (largest < 3 * (size_t)first_value) largest = 3 * (size_t)first_value;
    for (size_t i = 0; i < sample.count; i++)
        if (sample.values[i] > largest) largest = sample.values[i];
    return largest + 1;
}

static struct charts add_degree_charts(struct report *report, size_t first, size_t count)
{
    struct chart *exactly = report_add_chart(report, (struct chart){"degree", "Degrees", "degree", "degree",
                                                                    "share of nodes", first, .count = count});
    struct chart *at_least =
        report_add_chart(report, (struct chart){"degree_at_least", "Degrees, cumulative", "degree", "degree",
                                                "share with this degree or more", first, .count = count});
    return (struct charts){exactly, at_least};
}

static bool add_curves(struct charts charts, const char *key, const char *label, enum series_source source,
                       struct curves *curves)
{
    curves->at_least = chart_add_series(charts.at_least, key, label, source);
    curves->exactly = charts.exactly != NULL ? chart_add_series(charts.exactly, key, label, source) : NULL;
    return curves->at_least != NULL && (charts.exactly == NULL || curves->exactly != NULL);
}

/* Leaves `curves` as it is if there is no sample. */
static bool add_measured(struct charts charts, struct sample sample, struct curves *curves)
{
    if (sample.count == 0) return true;
    if (!add_curves(charts, "measured", "measured", SERIES_MEASURED, curves)) return false;
    for (size_t i = 0; i < sample.count; i++) curves->at_least[sample.values[i]]++;
    double above = 0;
    for (size_t x = charts.at_least->count; x-- > 0;) {
        if (curves->exactly != NULL) curves->exactly[x] = curves->at_least[x] / (double)sample.count;
        above += curves->at_least[x];
        curves->at_least[x] = above / (double)sample.count;
    }
    return true;
}

/* Kolmogorov–Smirnov: the widest gap between two cumulative distributions. `measured` ends below `count`. */
static double distance(const double *measured, const double *expected, size_t count)
{
    if (expected == NULL) return NAN;
    double widest = 0;
    for (size_t x = 0; x < count; x++) widest = fmax(widest, fabs(measured[x] - expected[x]));
    return widest;
}

static double sum_of(struct sample sample)
{
    double sum = 0;
    for (size_t i = 0; i < sample.count; i++) sum += sample.values[i];
    return sum;
}

/* ---- Evolving ---- */

static bool add_solution(struct charts charts, const char *key, const char *label, enum series_source source,
                         struct rates rates, const struct model *model, struct curves *curves)
{
    return add_curves(charts, key, label, source, curves) &&
           rates_solve(rates, (size_t)model->m, charts.exactly->count, curves->exactly, curves->at_least);
}

static bool add_eq14_and_15(struct charts charts, struct rates rates, struct curves *eq14)
{
    if (!add_curves(charts, "eq14", "Eq. 14", SERIES_PAPER, eq14)) return false;
    evolving_eq14(rates, charts.exactly->count, eq14->exactly, eq14->at_least);
    double *eq15 = chart_add_series(charts.exactly, "eq15", "Eq. 15", SERIES_PAPER);
    if (eq15 != NULL) evolving_eq15(rates, charts.exactly->count, eq15);
    return eq15 != NULL;
}

bool predict_evolving(const struct model *model, struct sample degrees, struct report *report)
{
    (void)snprintf(report->title, sizeof report->title,
                   "Evolving network: m = %" PRId64 ", c = %" PRId64 ", p = %g, %s removal", model->m,
                   model->c, model->p, model->removal == REMOVAL_LINK ? "link" : "pair");
    const size_t count = chart_count(degrees, model->m);
    const struct charts charts = add_degree_charts(report, 0, count);
    const struct rates rates = evolving_process_rates(model);
    struct rates paper = {0};
    const bool has_eq11 = evolving_paper_rates(model, &paper);

    struct curves measured = {0}, process = {0}, eq11 = {0}, eq14 = {0};
    if (!add_measured(charts, degrees, &measured) ||
        !add_solution(charts, "process", "process", SERIES_PROCESS, rates, model, &process) ||
        (has_eq11 && !add_solution(charts, "eq11", "Eq. 11", SERIES_PAPER, paper, model, &eq11)) ||
        (has_eq11 && model->p < 1 && !add_eq14_and_15(charts, paper, &eq14)))
        return false;

    report_add_figure(report, "eq15_exponent", "Exponent of P(k): Eq. 15",
                      model->p < 1 ? evolving_eq15_exponent(model) : NAN);
    report_add_figure(report, "process_exponent", "Exponent of P(k): the process", rates_exponent(rates));
    report_add_figure(report, "eq11_a", "A of Eq. 11", has_eq11 ? paper.gain_each : NAN);
    report_add_figure(report, "eq11_b", "B of Eq. 11", has_eq11 ? paper.gain_any : NAN);
    const double mean = 2 * (double)(model->m - (model->removal == REMOVAL_LINK ? model->c : 0));
    report_add_figure(report, "process_mean_degree", "Mean degree: the process", mean);
    if (measured.at_least == NULL) return true;

    report_add_figure(report, "measured_mean_degree", "Mean degree: measured",
                      sum_of(degrees) / (double)degrees.count);
    report_add_figure(report, "nodes", "Nodes", (double)degrees.count);
    report_add_figure(report, "process_distance", "Kolmogorov-Smirnov distance to the process",
                      distance(measured.at_least, process.at_least, count));
    report_add_figure(report, "eq11_distance", "Kolmogorov-Smirnov distance to Eq. 11",
                      distance(measured.at_least, eq11.at_least, count));
    report_add_figure(report, "eq14_distance", "Kolmogorov-Smirnov distance to Eq. 14",
                      distance(measured.at_least, eq14.at_least, count));
    return true;
}

/* ---- Web ---- */

static bool add_sizes(const struct model *model, struct sample sizes, struct report *report)
{
    const size_t count = chart_count(sizes, model->size), first = (size_t)model->size;
    struct chart *chart =
        report_add_chart(report, (struct chart){"size_at_least", "Community sizes, cumulative", "size",
                                                "pages", "share with this size or more", 1, .count = count});
    const struct charts charts = {.at_least = chart};
    struct curves measured = {0}, corrected = {0}, eq8 = {0};
    /* With no new communities, the first two share all the pages, and there is no law of sizes. */
    if (!add_measured(charts, sizes, &measured) ||
        (model->pro > 0 && !add_curves(charts, "corrected", "corrected", SERIES_PROCESS, &corrected)) ||
        !add_curves(charts, "eq8", "Eq. 8", SERIES_PAPER, &eq8))
        return false;
    if (model->pro > 0) yule_at_least(web_size_exponent(model), first, 0, count, corrected.at_least);
    eq8.at_least[0] = 1;
    for (size_t size = 1; size < count; size++) eq8.at_least[size] = web_eq8(model, (double)size);

    report_add_figure(report, "eq8_exponent", "Size exponent: Eq. 8", web_eq8_exponent(model));
    report_add_figure(report, "corrected_size_exponent", "Size exponent: corrected",
                      web_size_exponent(model));
    if (measured.at_least == NULL) return true;
    report_add_figure(report, "measured_size_exponent", "Size exponent: measured",
                      model->pro > 0 ? yule_estimate(measured.at_least, count, first, 0) : NAN);
    report_add_figure(report, "communities", "Communities", (double)sizes.count);
    report_add_figure(report, "corrected_size_distance", "Sizes: Kolmogorov-Smirnov distance to corrected",
                      distance(measured.at_least, corrected.at_least, count));
    report_add_figure(report, "eq8_distance", "Sizes: Kolmogorov-Smirnov distance to Eq. 8",
                      distance(measured.at_least, eq8.at_least, count));
    return true;
}

static bool add_corrected_degrees(const struct model *model, struct charts charts, struct curves *curves)
{
    const double exponent = web_degree_exponent(model);
    if (isnan(exponent)) return true;
    if (!add_curves(charts, "corrected", "corrected", SERIES_PROCESS, curves)) return false;
    const size_t first = (size_t)model->links, count = charts.exactly->count;
    yule_at_least(exponent, first, model->lambda, count, curves->at_least);
    for (size_t x = first; x < count; x++)
        curves->exactly[x] = curves->at_least[x] * exponent / ((double)x + model->lambda + exponent);
    return true;
}

static bool add_eq12_and_13(const struct model *model, struct charts charts, struct curves *curves)
{
    if (isnan(web_eq12_exponent(model))) return true;
    curves->at_least = chart_add_series(charts.at_least, "eq12", "Eq. 12", SERIES_PAPER);
    curves->exactly = chart_add_series(charts.exactly, "eq13", "Eq. 13", SERIES_PAPER);
    if (curves->at_least == NULL || curves->exactly == NULL) return false;
    web_eq12_and_13(model, charts.exactly->count, curves->at_least, curves->exactly);
    return true;
}

static bool add_degrees(const struct model *model, struct sample degrees, struct report *report)
{
    const size_t count = chart_count(degrees, model->links);
    const struct charts charts = add_degree_charts(report, 1, count);
    struct curves measured = {0}, corrected = {0}, paper = {0};
    if (!add_measured(charts, degrees, &measured) || !add_corrected_degrees(model, charts, &corrected) ||
        !add_eq12_and_13(model, charts, &paper))
        return false;
    /* No law applies and nothing was measured, so the two charts are empty. */
    if (charts.at_least->series_count == 0) report->chart_count -= 2;

    report_add_figure(report, "eq12_exponent", "Degree exponent: Eq. 12", web_eq12_exponent(model));
    report_add_figure(report, "corrected_degree_exponent", "Degree exponent: corrected",
                      web_degree_exponent(model));
    if (measured.at_least != NULL) {
        size_t tail = 0;
        while (tail + 1 < count && measured.at_least[tail + 1] >= TAIL_SHARE) tail++;
        report_add_figure(report, "measured_degree_exponent", "Degree exponent: measured on the top 1%",
                          yule_estimate(measured.at_least, count, tail, model->lambda));
        report_add_figure(report, "nodes", "Pages", (double)degrees.count);
        report_add_figure(report, "corrected_degree_distance",
                          "Degrees: Kolmogorov-Smirnov distance to corrected",
                          distance(measured.at_least, corrected.at_least, count));
        report_add_figure(report, "eq12_distance", "Degrees: Kolmogorov-Smirnov distance to Eq. 12",
                          distance(measured.at_least, paper.at_least, count));
        report_add_figure(report, "measured_mean_degree", "Mean degree: measured",
                          sum_of(degrees) / (double)degrees.count);
    }
    report_add_figure(report, "mean_degree", "Mean degree: expected, as put into Eq. 12",
                      web_mean_degree(model));
    return true;
}

bool predict_web(const struct model *model, struct sample degrees, struct sample sizes, struct report *report)
{
    struct model run = *model;
    if (sizes.count > 0) {
        /* Each step brought either a community of `size` pages or one page. */
        const int64_t communities = (int64_t)sizes.count;
        run.steps = communities - WEB_FIRST_COMMUNITIES + (int64_t)sum_of(sizes) - communities * run.size;
        if (run.steps < 0) run.steps = 0;
    }
    (void)snprintf(report->title, sizeof report->title,
                   "Web communities: pro = %g, pro-inside = %g, links = %" PRId64 ", size = %" PRId64
                   ", lambda = %g, steps = %" PRId64,
                   run.pro, run.pro_inside, run.links, run.size, run.lambda, run.steps);
    return add_sizes(&run, sizes, report) && add_degrees(&run, degrees, report);
}
