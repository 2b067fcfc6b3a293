/* What a long command says on stderr: a progress bar on a terminal, notes, and a summary at the end. */
#ifndef ACCRETE_CLI_PROGRESS_H
#define ACCRETE_CLI_PROGRESS_H

#include "accrete.h"

struct progress {
    bool visible;
    int64_t started_us, drawn_us;
    struct accrete_stats before; /* What the store already held. */
};

/* `engine` is NULL for a command that has none. With `prints_data`, there is no bar if stdout is the
 * terminal too, where the two would mix. */
struct progress progress_start(const struct accrete *engine, bool prints_data);

/* Redraw the bar, if it is due. `context` is the struct progress, so that this fits pipeline.report.
 * `share` is 0 to 1, or −1 if unknown. Without an engine, fill in stats->events alone. */
void progress_report(void *context, const struct accrete_stats *stats, double share);

/* Print the one-line summary in place of the bar. `skipped` counts input that was turned away, and
 * `skipped_as` says what became of it, as in "skipped" or "dead letters". */
void progress_summary(const struct progress *progress, const struct accrete *engine, uint64_t skipped,
                      const char *skipped_as);

/* Take the bar away, where no line takes its place. */
void progress_clear(void);

/* Seconds since progress_start. */
double progress_seconds(const struct progress *progress);

/* Print "accrete: ", the text and a newline, in place of the bar. Any thread may call this. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

/* Name the `count`th skipped line, unless there have been too many to read. `hint` may be empty. */
void note_skipped(uint64_t count, const char *trace, uint64_t line, const char *cause, const char *hint);

#endif
