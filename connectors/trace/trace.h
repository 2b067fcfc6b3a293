/* Reading a trace: an edge list, CSV or JSON Lines, plain, gzip or zstd, from a file or a pipe. */
#ifndef ACCRETE_TRACE_TRACE_H
#define ACCRETE_TRACE_TRACE_H

#include "codec/input.h"

struct trace;

enum trace_step {
    TRACE_ITEM,
    TRACE_WAITING, /* A pipe had no whole record within the timeout, or only other graphs had any. */
    TRACE_END,
};

struct trace_entry {
    enum trace_step step;
    struct input_item item; /* Valid until the next call. */
    uint64_t line;          /* Where the item begins, from 1. */
};

/* `path` "-" is standard input. With `sort`, the whole input is read first and yielded in order of time;
 * events of equal time keep their order. Nothing is read before the first trace_next. The options' graph must
 * outlive the trace. */
enum accrete_status trace_open(const char *path, const struct input_options *options, bool sort,
                               struct trace **trace, struct accrete_error *error);
void trace_close(struct trace *trace);

/* Yield the next item, waiting at most `timeout_ms` for a pipe. A bad line is an item with a fault. The
 * call fails, naming the file and the line, if reading cannot go on: an I/O error, a cut-off archive,
 * or columns that cannot be told apart. */
enum accrete_status trace_next(struct trace *trace, int timeout_ms, struct trace_entry *entry,
                               struct accrete_error *error);

/* Call before the first trace_next. A last line that has no line break is then left unread if the file is
 * still being written: it grew while it was read, or it is fresh and open for writing. */
void trace_spare_cut_line(struct trace *trace);
bool trace_spared_cut_line(const struct trace *trace);

/* True if the latest item is the last of a file that does not end in a line break, so that it may have been
 * cut short. Never with `sort`. */
bool trace_item_may_be_cut(const struct trace *trace);

/* Once an item has been yielded: true if the trace names graphs, and no option reads or dismisses them. */
bool trace_mixes_graphs(const struct trace *trace);

/* The share of the input that has been yielded, 0 to 1, or −1 if its length is unknown. */
double trace_progress(const struct trace *trace);

/* True for a regular file that is named by its path, and so can be opened and read again. */
bool trace_is_rereadable(const struct trace *trace);

#endif
