/* Reading a trace: an edge list, CSV or JSON Lines, plain, gzip or zstd, from a file or a pipe. */
#ifndef ACCRETE_TRACE_TRACE_H
#define ACCRETE_TRACE_TRACE_H

#include "codec/input.h"

struct trace;

enum trace_step {
    TRACE_ITEM,
    TRACE_WAITING, /* A pipe had no whole record within the timeout. */
    TRACE_END,
};

struct trace_entry {
    enum trace_step step;
    struct input_item item; /* Valid until the next call. */
    uint64_t line;          /* Where the item begins, from 1. */
};

/* `path` "-" is standard input. With `sort`, the whole input is read first and yielded in order of time;
 * events of equal time keep their order. Nothing is read before the first trace_next. */
enum accrete_status trace_open(const char *path, const struct input_options *options, bool sort,
                               struct trace **trace, struct accrete_error *error);
void trace_close(struct trace *trace);

/* Yield the next item, waiting at most `timeout_ms` for a pipe. A bad line is an item with a fault. The
 * call fails, naming the file and the line, if reading cannot go on: an I/O error, a cut-off archive,
 * or columns that cannot be told apart. */
enum accrete_status trace_next(struct trace *trace, int timeout_ms, struct trace_entry *entry,
                               struct accrete_error *error);

/* The share of the input that has been yielded, 0 to 1, or −1 if its length is unknown. */
double trace_progress(const struct trace *trace);

/* True for a regular file that is named by its path, and so can be opened and read again. */
bool trace_is_rereadable(const struct trace *trace);

#endif
