/* Cutting a stream into lines, and turning each into items by the layout. */
#include "trace/reader.h"

#include "support/error.h"
#include "trace/foreign.h"

/* What came of the line at the start of the window. */
enum outcome { OUTCOME_NOTHING, OUTCOME_ITEM, OUTCOME_NEEDS_BYTES };

enum accrete_status reader_open(struct reader *reader, const char *path, const struct input_options *options,
                                bool sort, struct accrete_error *error)
{
    reader->line = 1;
    reader->time_unit_ns = reader->json.time_unit_ns = options->time_unit_ns;
    reader->json.columns = &reader->columns;
    reader->layout.guess.order_expected = !sort && options->time_unit_ns == 0;
    reader->stream.descriptor = -1;
    TRY(columns_parse(options, &reader->columns, error));
    return stream_open(&reader->stream, path, error);
}

void reader_close(struct reader *reader)
{
    stream_close(&reader->stream);
    columns_free(&reader->columns);
    layout_free(&reader->layout);
    json_reader_free(&reader->json);
    item_list_free(&reader->list);
}

/* Move the window past a line that ends at `end`, which is a newline or the end of the window. */
static void pass_line(struct reader *reader, const char *end)
{
    struct stream *stream = &reader->stream;
    stream->start = (size_t)(end - stream->bytes);
    if (stream->start < stream->end) stream->start++;
    reader->line++;
}

static const char *find_newline(const struct stream *stream, const char *from)
{
    const char *end = stream->bytes + stream->end;
    const char *newline = memchr(from, '\n', (size_t)(end - from));
    return newline ? newline : end;
}

static enum outcome yield_fault(struct reader *reader, struct input_item *item)
{
    *item = (struct input_item){.event.time_us = ACCRETE_NO_TIME, .fault = reader->fault.message};
    return OUTCOME_ITEM;
}

static enum outcome yield_doubtful(struct reader *reader, struct accrete_text line, struct input_item *item)
{
    error_format(&reader->fault, "%s could be %s", quote(line).text,
                 opens_as_comment(line)
                     ? "a comment or an edge; put a space after the mark of a comment, or else "
                       "quote the id or add a header"
                     : "a title or an edge, and does not go with the lines below; if it is a "
                       "title, put '# ' before it");
    return yield_fault(reader, item);
}

static const char *width_source(const struct layout *layout)
{
    if (layout->banner.kind != BANNER_NONE) return "this format";
    return layout->header.length ? "the header" : "the first line";
}

static enum accrete_status row_to_event(struct reader *reader, struct accrete_text line,
                                        struct input_item *item)
{
    const struct layout *layout = &reader->layout;
    const struct cells *row = &reader->cells;
    if (row->count > layout->width) {
        return error_set(&reader->fault, ACCRETE_BAD_INPUT, "%s has %zu columns, but %s has %zu",
                         quote(line).text, row->count, width_source(layout), layout->width);
    }
    struct accrete_text fields[FIELD_COUNT];
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++) {
        const size_t position = layout->positions[field];
        fields[field] = position < row->count ? row->text[position] : (struct accrete_text){"", 0};
    }
    item->graph = fields[FIELD_GRAPH];
    if (banner_removes(&layout->banner, row)) fields[FIELD_OP] = OP_NAMES[ACCRETE_REMOVE_EDGE];
    if (layout->dialect.separator == ';')
        TRY(decimal_mark_respell(&reader->decimal_mark, &fields[FIELD_WEIGHT], &reader->fault));
    const enum accrete_status status =
        fields_to_event(fields, reader->time_unit_ns, &item->event, &reader->fault);
    if (status != ACCRETE_OK && row->count == 1)
        error_format(&reader->fault, "%s: %s has only one column", reader->fault.message, quote(line).text);
    return status;
}

/* Split a row whose quotes carry it past its first line, as far as the whole lines at hand allow. */
static enum cells_result split_across_lines(struct reader *reader, struct accrete_text line, bool *may_close)
{
    const struct stream *stream = &reader->stream;
    const struct accrete_text window = stream_window(stream);
    const bool at_limit = window.length > INPUT_LINE_MAX;
    const char *limit = stream->ended && !at_limit
                            ? window.bytes + window.length
                            : memrchr(window.bytes, '\n', at_limit ? INPUT_LINE_MAX + 1 : window.length);
    *may_close = !stream->ended && !at_limit;
    return cells_split(&reader->cells, line, limit, reader->layout.dialect);
}

static enum outcome yield_unsplit(struct reader *reader, enum cells_result result, struct input_item *item)
{
    if (result == CELLS_TOO_MANY) {
        error_format(&reader->fault, "the line is over the limit of %d columns", CELLS_MAX);
    } else {
        error_format(&reader->fault, "%s; a quote within a quoted cell is written twice",
                     result == CELLS_OPEN_QUOTE ? "a quote is never closed" : "text follows a closing quote");
    }
    return yield_fault(reader, item);
}

static enum accrete_status read_row(struct reader *reader, struct accrete_text line, const char *end,
                                    struct input_item *item, enum outcome *outcome,
                                    struct accrete_error *error)
{
    struct layout *layout = &reader->layout;
    enum cells_result result = cells_split(&reader->cells, line, line.bytes + line.length, layout->dialect);
    if (result == CELLS_OPEN_QUOTE) {
        bool may_close = false;
        result = split_across_lines(reader, line, &may_close);
        if (result == CELLS_OPEN_QUOTE && may_close) {
            *outcome = OUTCOME_NEEDS_BYTES;
            return ACCRETE_OK;
        }
        for (; result == CELLS_OK && end < reader->cells.end; end = find_newline(&reader->stream, end + 1))
            reader->line++;
    }
    layout->banner.entries_due--;
    if (result != CELLS_OK) {
        /* Only this line is given up, so that a stray quote does not swallow the good ones after it. */
        *outcome = yield_unsplit(reader, result, item);
    } else if (reader->cells.count > 0) {
        if (layout->guess.active) TRY(time_guess_follow(&layout->guess, &reader->cells, error));
        item->fault = NULL;
        *outcome = row_to_event(reader, line, item) == ACCRETE_OK ? OUTCOME_ITEM : yield_fault(reader, item);
    }
    pass_line(reader, end);
    return ACCRETE_OK;
}

static enum accrete_status read_json(struct reader *reader, struct accrete_text line,
                                     struct accrete_error *error)
{
    item_list_clear(&reader->list);
    const enum accrete_status status = json_read_events(&reader->json, line, &reader->list, error);
    return item_list_finish(&reader->list, status, &reader->pending, &reader->pending_count, error);
}

static enum accrete_status read_whole_line(struct reader *reader, const char *end, struct input_item *item,
                                           enum outcome *outcome, struct accrete_error *error)
{
    struct layout *layout = &reader->layout;
    const struct accrete_text window = stream_window(&reader->stream);
    const struct accrete_text line = line_between(window.bytes, end);
    const bool has_data =
        line.length > 0 && !line_is_comment(line, layout->dialect, layout->header.length > 0);
    if (line.length > 0 && !(has_data && layout->settled)) {
        const struct cursor sample = {.next = end, .end = window.bytes + window.length};
        layout->is_doubtful = false;
        TRY(has_data ? layout_decide(layout, &reader->columns, line, sample, &reader->cells, error)
                     : layout_note_comment(layout, line, sample, &reader->cells, error));
        if (layout->is_doubtful) *outcome = yield_doubtful(reader, line, item);
    }
    /* The header is skipped wherever it stands, since files that were joined together repeat it. */
    if (has_data && layout->kind == LAYOUT_TABLE && !text_equal(line, buffer_text(&layout->header)))
        return read_row(reader, line, end, item, outcome, error);
    if (has_data && layout->kind == LAYOUT_JSON) TRY(read_json(reader, line, error));
    pass_line(reader, end);
    return ACCRETE_OK;
}

static enum accrete_status read_line(struct reader *reader, struct input_item *item, enum outcome *outcome,
                                     struct accrete_error *error)
{
    struct stream *stream = &reader->stream;
    const struct accrete_text window = stream_window(stream);
    const char *end = find_newline(stream, window.bytes);
    const bool is_whole = end < window.bytes + window.length || stream->ended;
    const bool too_long = end - window.bytes > INPUT_LINE_MAX;
    if (reader->discarding) {
        reader->discarding = !is_whole;
        if (is_whole) {
            pass_line(reader, end);
            return ACCRETE_OK;
        }
        stream->start = stream->end;
    }
    if (!is_whole && (!too_long || reader->discarding)) {
        *outcome = OUTCOME_NEEDS_BYTES;
        return ACCRETE_OK;
    }
    if (reader->line == 1) TRY(foreign_check_opening(window, error));
    if (!too_long) return read_whole_line(reader, end, item, outcome, error);

    error_format(&reader->fault, "the line is over the limit of %d MiB", INPUT_LINE_MAX >> 20);
    reader->discarding = true;
    *outcome = yield_fault(reader, item);
    return ACCRETE_OK;
}

/* One event may lack a mapped field, but a path that none has is a slip that would go unnoticed. */
static enum accrete_status check_paths_were_found(struct reader *reader, struct accrete_error *error)
{
    const struct columns *columns = &reader->columns;
    for (enum field field = FIELD_OP; field < FIELD_COUNT && reader->layout.kind == LAYOUT_JSON; field++) {
        if (!columns->mapped[field] || columns->names[field].length == 0 || reader->json.found[field])
            continue;
        return error_set(error, ACCRETE_BAD_INPUT, "no event has %s, which --columns names as %s",
                         quote(columns->names[field]).text, FIELD_NAMES[field].bytes);
    }
    return ACCRETE_OK;
}

static enum accrete_status check_end(struct reader *reader, struct accrete_error *error)
{
    enum accrete_status status = check_paths_were_found(reader, error);
    if (status == ACCRETE_OK) status = banner_check_end(&reader->layout.banner, error);
    if (status != ACCRETE_OK) reader->line = 0;
    return status;
}

/* Take back what follows the last line break, if its writer has yet to finish it. */
static void spare_cut_line(struct reader *reader)
{
    struct stream *stream = &reader->stream;
    const struct accrete_text window = stream_window(stream);
    if (window.length == 0 || window.bytes[window.length - 1] == '\n' || !stream_is_growing(stream)) return;
    const char *newline = memrchr(window.bytes, '\n', window.length);
    stream->end = newline ? (size_t)(newline + 1 - stream->bytes) : stream->start;
    reader->spared_cut_line = true;
}

enum accrete_status reader_next(struct reader *reader, int timeout_ms, struct trace_entry *entry,
                                struct accrete_error *error)
{
    entry->step = TRACE_ITEM;
    while (reader->pending_count == 0) {
        entry->line = reader->line;
        if (reader->stream.ended && reader->stream.start == reader->stream.end) {
            entry->step = TRACE_END;
            return check_end(reader, error);
        }
        enum outcome outcome = OUTCOME_NOTHING;
        TRY(read_line(reader, &entry->item, &outcome, error));
        if (outcome == OUTCOME_ITEM) return ACCRETE_OK;
        if (outcome == OUTCOME_NOTHING) continue;

        bool waiting = false;
        TRY(stream_fill(&reader->stream, timeout_ms, &waiting, error));
        if (reader->stream.ended && reader->spares_cut_line) spare_cut_line(reader);
        timeout_ms = 0;
        /* A pipe may never end its long line, and the caller must still get the chance to stop. */
        if (waiting || (reader->discarding && !reader->stream.regular)) {
            entry->step = TRACE_WAITING;
            return ACCRETE_OK;
        }
    }
    entry->item = *reader->pending++;
    entry->line = reader->line - 1;
    reader->pending_count--;
    return ACCRETE_OK;
}
