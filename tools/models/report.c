/* Building a report, and writing it as Markdown tables. */
#include "models/report.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELL_COLUMNS = 11, LABEL_COLUMNS = 52 };

void report_add_figure(struct report *report, const char *key, const char *label, double value)
{
    assert(report->figure_count < REPORT_FIGURES_MAX);
    report->figures[report->figure_count++] = (struct figure){key, label, value};
}

struct chart *report_add_chart(struct report *report, struct chart chart)
{
    assert(report->chart_count < REPORT_CHARTS_MAX);
    report->charts[report->chart_count] = chart;
    return &report->charts[report->chart_count++];
}

double *chart_add_series(struct chart *chart, const char *key, const char *label, enum series_source source)
{
    assert(chart->series_count < CHART_SERIES_MAX);
    double *values = calloc(chart->count, sizeof *values);
    if (values != NULL) chart->series[chart->series_count++] = (struct series){key, label, source, values};
    return values;
}

void report_free(struct report *report)
{
    for (size_t c = 0; c < report->chart_count; c++)
        for (size_t s = 0; s < report->charts[c].series_count; s++) free(report->charts[c].series[s].values);
}

size_t report_next_row(size_t x)
{
    if (x < 20) return x + 1;
    size_t unit = 10;
    while (10 * unit <= x) unit *= 10;
    static const size_t multiples[] = {2, 3, 5, 7};
    for (size_t i = 0; i < sizeof multiples / sizeof *multiples; i++)
        if (multiples[i] * unit > x) return multiples[i] * unit;
    return 10 * unit;
}

void report_print(struct buffer *out, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        out->failed = true;
        return;
    }
    buffer_append(out, text, (size_t)length);
    free(text);
}

static void write_cell(struct buffer *out, double value)
{
    if (!isfinite(value))
        report_print(out, " %*s |", CELL_COLUMNS, "-");
    else
        report_print(out, value == floor(value) && value < 1e11 ? " %*.0f |" : " %*.5g |", CELL_COLUMNS,
                     value);
}

static void write_rule(struct buffer *out, int columns, const char *end)
{
    buffer_append(out, " ", 1);
    for (int i = 1; i < columns; i++) buffer_append(out, "-", 1);
    report_print(out, "%s |", end);
}

static void write_chart(const struct chart *chart, struct buffer *out)
{
    report_print(out, "\n%s: %s\n\n| %*s |", chart->label, chart->y_label, CELL_COLUMNS, chart->x_key);
    for (size_t s = 0; s < chart->series_count; s++)
        report_print(out, " %*s |", CELL_COLUMNS, chart->series[s].label);
    report_print(out, "\n|");
    for (size_t s = 0; s <= chart->series_count; s++) write_rule(out, CELL_COLUMNS, ":");
    for (size_t x = chart->first; x < chart->count; x = report_next_row(x)) {
        report_print(out, "\n| %*zu |", CELL_COLUMNS, x);
        for (size_t s = 0; s < chart->series_count; s++) write_cell(out, chart->series[s].values[x]);
    }
    report_print(out, "\n");
}

void report_write_tables(const struct report *report, struct buffer *out)
{
    report_print(out, "%s\n\n| %-*s | %*s |\n|", report->title, LABEL_COLUMNS, "Figure", CELL_COLUMNS,
                 "Value");
    write_rule(out, LABEL_COLUMNS, "-");
    write_rule(out, CELL_COLUMNS, ":");
    for (size_t f = 0; f < report->figure_count; f++) {
        report_print(out, "\n| %-*s |", LABEL_COLUMNS, report->figures[f].label);
        write_cell(out, report->figures[f].value);
    }
    report_print(out, "\n");
    for (size_t c = 0; c < report->chart_count; c++) write_chart(&report->charts[c], out);
}
