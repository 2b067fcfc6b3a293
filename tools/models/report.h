/* A prediction, ready to be shown: single figures, and charts of distributions. */
#ifndef ACCRETE_MODELS_REPORT_H
#define ACCRETE_MODELS_REPORT_H

#include "support/buffer.h"

enum { REPORT_FIGURES_MAX = 16, REPORT_CHARTS_MAX = 3, CHART_SERIES_MAX = 5, REPORT_TITLE_BYTES = 192 };

/* Throughout, `key` is for programs, `label` is for people, and NAN is a value that is not defined. */
struct figure {
    const char *key, *label;
    double value;
};

enum series_source { SERIES_MEASURED, SERIES_PROCESS, SERIES_PAPER };

struct series {
    const char *key, *label;
    enum series_source source;
    double *values; /* Owned; one for each x below the chart's count. */
};

struct chart {
    const char *key, *label;
    const char *x_key, *x_label, *y_label;
    size_t first, count; /* x runs from first to count − 1. */
    struct series series[CHART_SERIES_MAX];
    size_t series_count; /* At least 1 by the time it is written. */
};

/* A zeroed report is empty. */
struct report {
    char title[REPORT_TITLE_BYTES];
    struct figure figures[REPORT_FIGURES_MAX];
    struct chart charts[REPORT_CHARTS_MAX];
    size_t figure_count, chart_count;
};

void report_add_figure(struct report *report, const char *key, const char *label, double value);
struct chart *report_add_chart(struct report *report, struct chart chart);

/* The new series' values, all 0, or NULL if memory is short. */
double *chart_add_series(struct chart *chart, const char *key, const char *label, enum series_source source);
void report_free(struct report *report);

/* The x of the table row after the one for `x`: every value up to 20, and then round ones. */
size_t report_next_row(size_t x);

/* Append Markdown tables, or an SVG picture with a log-log plot of each chart. */
void report_write_tables(const struct report *report, struct buffer *out);
void report_write_plot(const struct report *report, struct buffer *out);

__attribute__((format(printf, 2, 3))) void report_print(struct buffer *out, const char *format, ...);

#endif
