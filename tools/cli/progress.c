/* Drawing the progress bar, and the lines that take its place. */
#include "progress.h"

#include "pipeline/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 20, REDRAW_US = 100 * 1000, DEFAULT_COLUMNS = 80, LINE_BYTES = 2048, SKIPS_SHOWN = 10 };

#define ERASE_TO_END "\033[K"

static atomic_bool bar_is_showing;

struct progress progress_start(const struct accrete *engine, bool prints_data)
{
    const int64_t now_us = monotonic_us();
    return (struct progress){.visible = isatty(STDERR_FILENO) && !(prints_data && isatty(STDOUT_FILENO)),
                             .started_us = now_us,
                             .drawn_us = now_us,
                             .before = engine != NULL ? accrete_stats(engine) : (struct accrete_stats){0}};
}

double progress_seconds(const struct progress *progress)
{
    return (double)(monotonic_us() - progress->started_us) / 1e6;
}

static double rate_of(uint64_t events, double seconds)
{
    return (double)events / fmax(seconds, 1e-6);
}

static int terminal_columns(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
}

void progress_report(void *context, const struct accrete_stats *stats, double share)
{
    struct progress *progress = context;
    if (!progress->visible || monotonic_us() - progress->drawn_us < REDRAW_US) return;
    progress->drawn_us = monotonic_us();

    char bar[64] = "";
    if (share >= 0) {
        char cells[BAR_CELLS + 1] = "";
        for (int i = 0; i < BAR_CELLS; i++) cells[i] = i < (int)(share * BAR_CELLS) ? '#' : '-';
        (void)snprintf(bar, sizeof bar, "[%s] %3d%%  ", cells, (int)(share * 100));
    }
    char communities[64] = "";
    if (stats->nodes > 0)
        (void)snprintf(communities, sizeof communities, ", %" PRIu64 " communities", stats->communities);
    const uint64_t events = stats->events - progress->before.events;
    char line[LINE_BYTES];
    (void)snprintf(line, sizeof line, "%s%" PRIu64 " events, %.0f/s%s", bar, events,
                   rate_of(events, progress_seconds(progress)), communities);

    /* A line that wrapped could not be redrawn. */
    (void)fprintf(stderr, "\r%.*s" ERASE_TO_END, terminal_columns() - 1, line);
    atomic_store(&bar_is_showing, true);
}

void progress_clear(void)
{
    if (atomic_exchange(&bar_is_showing, false)) (void)fputs("\r" ERASE_TO_END, stderr);
}

void note(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *erase = atomic_exchange(&bar_is_showing, false) ? "\r" ERASE_TO_END : "";
    (void)fprintf(stderr, "%saccrete: %s\n", erase, line);
}

void note_skipped(uint64_t count, const char *trace, uint64_t line, const char *cause, const char *hint)
{
    if (count <= SKIPS_SHOWN) note("%s:%" PRIu64 ": skipped: %s%s", trace, line, cause, hint);
    if (count == SKIPS_SHOWN + 1) note("further bad lines are only counted");
}

void progress_summary(const struct progress *progress, const struct accrete *engine, uint64_t skipped,
                      const char *skipped_as)
{
    const double seconds = progress_seconds(progress);
    const struct accrete_stats stats = accrete_stats(engine);
    const uint64_t events = stats.events - progress->before.events;
    char turned_away[64] = "";
    if (skipped > 0) (void)snprintf(turned_away, sizeof turned_away, ", %" PRIu64 " %s", skipped, skipped_as);
    note("%" PRIu64 " events in %.2f s (%.0f/s), %" PRIu64 " changes%s; %" PRIu64 " nodes, %" PRIu64
         " edges, %" PRIu64 " communities, modularity %.4f",
         events, seconds, rate_of(events, seconds), stats.changes - progress->before.changes, turned_away,
         stats.nodes, stats.edges, stats.communities, accrete_modularity(engine));
}
