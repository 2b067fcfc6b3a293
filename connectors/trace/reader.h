/* The items of a trace, in the order of its lines. */
#ifndef ACCRETE_TRACE_READER_H
#define ACCRETE_TRACE_READER_H

#include "codec/json_read.h"
#include "trace/decimal_mark.h"
#include "trace/layout.h"
#include "trace/stream.h"
#include "trace/trace.h"

/* Over a megabyte, and it must not move. */
struct reader {
    struct stream stream;
    struct columns columns;
    int64_t time_unit_ns;
    struct layout layout;
    struct decimal_mark decimal_mark;
    uint64_t line;   /* The one at the start of the window. 0 once a failure concerns no line. */
    bool discarding; /* The window starts inside a line that was too long. */
    bool spares_cut_line, spared_cut_line; /* See trace_spare_cut_line. */
    struct accrete_error fault;

    struct json_reader json;
    struct item_list list;
    const struct input_item *pending; /* What is left of the last line of JSON. */
    size_t pending_count;

    struct cells cells;
};

/* `reader` starts zeroed, and needs reader_close whatever the result. Messages give the cause alone. */
enum accrete_status reader_open(struct reader *reader, const char *path, const struct input_options *options,
                                bool sort, struct accrete_error *error);
void reader_close(struct reader *reader);

/* As trace_next. */
enum accrete_status reader_next(struct reader *reader, int timeout_ms, struct trace_entry *entry,
                                struct accrete_error *error);

#endif
