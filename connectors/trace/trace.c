/* A trace is a reader, with a chooser and a sorter behind it if asked for. Failures get their file and line
 * here. */
#include "trace/trace.h"

#include "support/error.h"
#include "trace/chooser.h"
#include "trace/reader.h"
#include "trace/sorter.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PASSED_AT_ONCE = 1 << 16 }; /* Events of other graphs, between two chances for the caller to stop. */

struct trace {
    char *name;
    bool is_stdin, reads_graphs;
    enum { TRACE_DIRECT, TRACE_GATHERING, TRACE_SORTED } mode;
    struct chooser chooser;
    struct sorter sorter;
    struct reader reader;
};

enum accrete_status trace_open(const char *path, const struct input_options *options, bool sort,
                               struct trace **trace, struct accrete_error *error)
{
    struct trace *made = calloc(1, sizeof *made);
    if (made == NULL) return error_no_memory(error);
    made->is_stdin = strcmp(path, "-") == 0;
    made->name = strdup(made->is_stdin ? "stdin" : path);
    made->reads_graphs = options->graph != NULL || options->graph_per_key;
    if (options->graph != NULL) made->chooser.wanted = text_of(options->graph);
    made->mode = sort ? TRACE_GATHERING : TRACE_DIRECT;
    enum accrete_status status = reader_open(&made->reader, path, options, sort, error);
    if (made->name == NULL) status = error_no_memory(error);
    if (status == ACCRETE_FAILED) error_format(error, "cannot open %s: %s", made->name, error->message);
    if (status != ACCRETE_OK) {
        trace_close(made);
        return status;
    }
    *trace = made;
    return ACCRETE_OK;
}

void trace_close(struct trace *trace)
{
    if (trace == NULL) return;
    reader_close(&trace->reader);
    sorter_free(&trace->sorter);
    free(trace->name);
    free(trace);
}

static enum accrete_status read_chosen(struct trace *trace, int timeout_ms, struct trace_entry *entry,
                                       struct accrete_error *error)
{
    for (size_t passed = 0; passed < PASSED_AT_ONCE; passed++, timeout_ms = 0) {
        TRY(reader_next(&trace->reader, timeout_ms, entry, error));
        if (entry->step == TRACE_END) {
            trace->reader.line = 0;
            return chooser_check_end(&trace->chooser, error);
        }
        if (entry->step == TRACE_WAITING || chooser_keeps(&trace->chooser, &entry->item)) return ACCRETE_OK;
    }
    entry->step = TRACE_WAITING;
    return ACCRETE_OK;
}

static enum accrete_status read_next(struct trace *trace, int timeout_ms, struct trace_entry *entry,
                                     struct accrete_error *error)
{
    const enum accrete_status status = trace->reads_graphs
                                           ? read_chosen(trace, timeout_ms, entry, error)
                                           : reader_next(&trace->reader, timeout_ms, entry, error);
    if (status == ACCRETE_OK) return ACCRETE_OK;
    if (trace->reader.line == 0) return error_set(error, status, "%s: %s", trace->name, error->message);
    return error_set(error, status, "%s:%" PRIu64 ": %s", trace->name, trace->reader.line, error->message);
}

enum accrete_status trace_next(struct trace *trace, int timeout_ms, struct trace_entry *entry,
                               struct accrete_error *error)
{
    if (trace->mode == TRACE_DIRECT) return read_next(trace, timeout_ms, entry, error);
    for (; trace->mode == TRACE_GATHERING; timeout_ms = 0) {
        TRY(read_next(trace, timeout_ms, entry, error));
        if (entry->step == TRACE_WAITING) return ACCRETE_OK;
        if (entry->step == TRACE_END ? !sorter_sort(&trace->sorter) : !sorter_add(&trace->sorter, entry))
            return error_set(error, ACCRETE_NO_MEMORY, "%s: too large to sort in memory", trace->name);
        if (entry->step == TRACE_END) trace->mode = TRACE_SORTED;
    }
    sorter_next(&trace->sorter, entry);
    return ACCRETE_OK;
}

void trace_spare_cut_line(struct trace *trace)
{
    trace->reader.spares_cut_line = trace_is_rereadable(trace);
}

bool trace_spared_cut_line(const struct trace *trace)
{
    return trace->reader.spared_cut_line;
}

bool trace_item_may_be_cut(const struct trace *trace)
{
    const struct stream *stream = &trace->reader.stream;
    return stream->ended && stream->start == stream->end && stream->end > 0 &&
           stream->bytes[stream->end - 1] != '\n' && trace->reader.pending_count == 0 &&
           trace->mode == TRACE_DIRECT;
}

bool trace_mixes_graphs(const struct trace *trace)
{
    const struct reader *reader = &trace->reader;
    return reader->columns.graph_unasked && (reader->layout.has_graph || reader->json.opened_with_graph);
}

double trace_progress(const struct trace *trace)
{
    if (trace->mode == TRACE_SORTED)
        return trace->sorter.count ? (double)trace->sorter.yielded / (double)trace->sorter.count : 1;
    return trace->mode == TRACE_DIRECT ? stream_progress(&trace->reader.stream) : -1;
}

bool trace_is_rereadable(const struct trace *trace)
{
    return trace->reader.stream.regular && !trace->is_stdin;
}
