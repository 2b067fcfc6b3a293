/* A report's charts as log-log plots, side by side in one SVG picture. All its text is the program's own. */
#include "models/report.h"

#include <math.h>

/* In pixels. A panel holds a frame, with its labels around it. */
enum { PANEL_WIDTH = 440, HEIGHT = 440, LEFT = 72, TOP = 62, FRAME_WIDTH = 345, FRAME_HEIGHT = 300 };
enum { DECADES_MAX = 12, LEGEND_ENTRY_WIDTH = 84, DOT_SPACING = 3 };

/* Both axes span whole powers of ten: x from 10^0 to 10^right, and y from 10^−depth to 10^0. */
struct axes {
    int right, depth;
};

struct pen {
    const char *colour, *dashes;
};

static double place_x(struct axes axes, double x)
{
    return FRAME_WIDTH * log10(x) / axes.right;
}

static double place_y(struct axes axes, double y)
{
    return FRAME_HEIGHT * -log10(y) / axes.depth;
}

/* Deep enough for all that was measured or, with no measurement, for the theory. */
static struct axes fit_axes(const struct chart *chart)
{
    const bool measured = chart->series[0].source == SERIES_MEASURED;
    double least = 1;
    for (size_t s = 0; s < (measured ? 1 : chart->series_count); s++)
        for (size_t x = 1; x < chart->count; x++)
            if (chart->series[s].values[x] > 0) least = fmin(least, chart->series[s].values[x]);
    return (struct axes){(int)ceil(log10((double)chart->count - 1)),
                         (int)fmin(DECADES_MAX, ceil(-log10(least)) + 1)};
}

static void write_power(struct buffer *out, double x, double y, const char *anchor, int power)
{
    report_print(
        out, "<text x='%.1f' y='%.1f' text-anchor='%s'>10<tspan dy='-5' font-size='9'>%d</tspan></text>\n", x,
        y, anchor, power);
}

static void write_frame(const struct chart *chart, struct axes axes, struct buffer *out)
{
    for (int power = 0; power <= axes.right; power++) {
        const double x = place_x(axes, pow(10, power));
        report_print(out, "<path d='M%.1f 0V%d' stroke='#e2e2e2'/>\n", x, FRAME_HEIGHT);
        write_power(out, x, FRAME_HEIGHT + 19, "middle", power);
    }
    for (int power = 0; power <= axes.depth; power++) {
        const double y = place_y(axes, pow(10, -power));
        report_print(out, "<path d='M0 %.1fH%d' stroke='#e2e2e2'/>\n", y, FRAME_WIDTH);
        write_power(out, -7, y + 5, "end", -power);
    }
    report_print(out, "<rect width='%d' height='%d' fill='none' stroke='#555'/>\n", FRAME_WIDTH,
                 FRAME_HEIGHT);
    report_print(out, "<text x='%d' y='-12' text-anchor='middle' font-weight='bold'>%s</text>\n",
                 FRAME_WIDTH / 2, chart->label);
    report_print(out, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", FRAME_WIDTH / 2,
                 FRAME_HEIGHT + 37, chart->x_label);
    report_print(out, "<text transform='translate(-48 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
                 FRAME_HEIGHT / 2, chart->y_label);
}

/* A measured point is a stroke of no length, which round caps turn into a dot. */
static void open_path(enum series_source source, struct pen pen, struct buffer *out)
{
    report_print(out, "<path fill='none' stroke='%s' stroke-dasharray='%s' %s d='", pen.colour, pen.dashes,
                 source == SERIES_MEASURED ? "stroke-width='5' stroke-linecap='round'"
                                           : "stroke-width='1.6'");
}

/* Points that would fall on the one before are left out, which keeps the file small at any degree. */
static void write_points(const struct chart *chart, const struct series *series, struct axes axes,
                         struct buffer *out)
{
    const bool dots = series->source == SERIES_MEASURED;
    double last_x = -FRAME_WIDTH, last_y = 0;
    bool joined = false;
    for (size_t i = 1; i < chart->count; i++) {
        const double value = series->values[i];
        if (!(value > 0 && isfinite(value))) {
            joined = false;
            continue;
        }
        const double x = place_x(axes, (double)i), y = place_y(axes, value);
        if (hypot(x - last_x, y - last_y) < DOT_SPACING) continue;
        report_print(out, "%c%.1f %.1f%s", joined ? 'L' : 'M', x, y, dots ? "h0" : "");
        joined = !dots;
        last_x = x;
        last_y = y;
    }
}

static void write_series(const struct chart *chart, struct axes axes, struct buffer *out)
{
    /* Okabe and Ito's colours, which stay apart for colour-blind readers. */
    static const struct pen pens[] = {[SERIES_MEASURED] = {"#56b4e9", "none"},
                                      [SERIES_PROCESS] = {"#000", "none"},
                                      [SERIES_PAPER] = {"#d55e00", "7 3"},
                                      {"#009e73", "2 2"},
                                      {"#cc79a7", "9 3 2 3"}};
    size_t from_paper = 0;
    for (size_t s = 0; s < chart->series_count; s++) {
        const struct series *series = &chart->series[s];
        const struct pen pen = pens[series->source + (series->source == SERIES_PAPER ? from_paper++ : 0)];
        report_print(out, "<g clip-path='url(#frame)'>");
        open_path(series->source, pen, out);
        write_points(chart, series, axes, out);
        report_print(out, "'/></g>\n");

        const int x =
            FRAME_WIDTH / 2 - LEFT / 4 + (2 * (int)s - (int)chart->series_count) * LEGEND_ENTRY_WIDTH / 2;
        const int y = FRAME_HEIGHT + 58;
        open_path(series->source, pen, out);
        report_print(out, series->source == SERIES_MEASURED ? "M%d %dm14 0h0'/>" : "M%d %dh18'/>", x, y);
        report_print(out, "<text x='%d' y='%d' font-size='11'>%s</text>\n", x + 22, y + 4, series->label);
    }
}

void report_write_plot(const struct report *report, struct buffer *out)
{
    const size_t width = PANEL_WIDTH * report->chart_count;
    report_print(out,
                 "<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%d' viewBox='0 0 %zu %d' "
                 "font-family='sans-serif' font-size='12'>\n<title>%s</title>\n",
                 width, HEIGHT, width, HEIGHT, report->title);
    report_print(out, "<clipPath id='frame'><rect x='-3' y='-3' width='%d' height='%d'/></clipPath>\n",
                 FRAME_WIDTH + 6, FRAME_HEIGHT + 3);
    report_print(out, "<rect width='100%%' height='100%%' fill='#fff'/>\n");
    report_print(out, "<text x='50%%' y='22' text-anchor='middle' font-size='14'>%s</text>\n", report->title);
    for (size_t c = 0; c < report->chart_count; c++) {
        const struct axes axes = fit_axes(&report->charts[c]);
        report_print(out, "<g transform='translate(%zu %d)'>\n", PANEL_WIDTH * c + LEFT, TOP);
        write_frame(&report->charts[c], axes, out);
        write_series(&report->charts[c], axes, out);
        report_print(out, "</g>\n");
    }
    report_print(out, "</svg>\n");
}
