/* The rules that tell JSON Lines, tables with a header and bare edge lists apart. Where a wrong guess would
 * give a wrong graph without any error, they refuse to guess. */
#include "trace/layout.h"

#include "codec/decimal.h"
#include "support/error.h"
#include "trace/foreign.h"
#include "trace/header.h"
#include "trace/preamble.h"

#include <ctype.h>

enum { ROWS_SAMPLED = 100 };

/* The start of a table. `row` holds the cells of `line`. */
struct opening {
    struct accrete_text line;
    struct cells *row;
    struct cursor sample;
};

void layout_free(struct layout *layout)
{
    buffer_free(&layout->header);
    buffer_free(&layout->comment);
}

enum accrete_status layout_note_comment(struct layout *layout, struct accrete_text line, struct cursor sample,
                                        struct cells *cells, struct accrete_error *error)
{
    const struct accrete_text unmarked = {line.bytes + 1, line.length - 1};
    if (layout->settled) {
        /* Files that were joined together repeat the comment that names their columns. */
        const char separator = layout->dialect.separator;
        layout->is_doubtful = layout->kind == LAYOUT_TABLE && !is_blank(separator) &&
                              could_be_row(line, separator) &&
                              !text_equal(unmarked, buffer_text(&layout->comment));
        return ACCRETE_OK;
    }
    layout->comment.length = 0;
    buffer_append(&layout->comment, unmarked.bytes, unmarked.length);
    layout->is_doubtful = preamble_comment_could_be_row(line, sample, cells);
    return banner_note(&layout->banner, line, cells, error);
}

/* A bracket alone is not enough: ids such as {0A1B-...} and [::1] open with one. */
static bool is_json(struct accrete_text line)
{
    struct cursor cursor = cursor_over(line);
    while (cursor_has_more(&cursor) && is_blank(*cursor.next)) cursor.next++;
    const char opener = *cursor.next++;
    if (opener != '{' && opener != '[') return false;
    while (cursor_has_more(&cursor) && is_blank(*cursor.next)) cursor.next++;
    if (!cursor_has_more(&cursor) || strchr("\"'{}[]", *cursor.next)) return true;
    const char *closer = memchr(line.bytes, opener == '{' ? '}' : ']', line.length);
    return closer == NULL || closer == cursor.end - 1;
}

static size_t count_numeric_ids(const struct cells *row, const size_t positions[FIELD_COUNT])
{
    size_t count = 0;
    for (enum field field = FIELD_SRC; field <= FIELD_DST; field++)
        count += positions[field] < row->count && decimal_is_number(row->text[positions[field]]);
    return count;
}

/* True if the first line has words where the rows below have only numbers. */
static bool stands_out(const struct layout *layout, const struct opening *opening)
{
    if (count_numeric_ids(opening->row, layout->positions) > 0) return false;
    struct cursor sample = opening->sample;
    size_t rows = 0;
    bool numeric = true;
    for (; numeric && rows < ROWS_SAMPLED && cells_split_next(opening->row, &sample, layout->dialect); rows++)
        numeric = count_numeric_ids(opening->row, layout->positions) == 2;
    cells_split_line(opening->row, opening->line, layout->dialect);
    return numeric && rows >= (layout->dialect.separator == ' ' ? 2 : 1);
}

/* Leaves the names in `row` if the comment above the first line holds one for each of its cells. */
static bool comment_names_columns(const struct layout *layout, const struct columns *columns,
                                  const struct opening *opening)
{
    if (layout->comment.length == 0) return false;
    const size_t width = opening->row->count;
    const struct accrete_text comment = buffer_text(&layout->comment);
    const struct dialect dialect = {.separator = cells_find_separator(opening->row, comment)};
    if (cells_split_line(opening->row, comment, dialect) && opening->row->count >= width &&
        header_is_wholly_known(opening->row, columns_end(columns)))
        return true;
    cells_split_line(opening->row, opening->line, layout->dialect);
    return false;
}

static enum accrete_status use_names(struct layout *layout, const struct columns *columns,
                                     const struct cells *row, struct accrete_error *error)
{
    layout->width = row->count;
    layout->has_graph = header_has_graph(row, columns);
    return header_locate(row, columns, layout->positions, error);
}

static enum accrete_status use_header(struct layout *layout, const struct columns *columns,
                                      const struct opening *opening, struct accrete_error *error)
{
    buffer_append(&layout->header, opening->line.bytes, opening->line.length);
    if (layout->header.failed) return error_no_memory(error);
    if (columns->width > 0) return ACCRETE_OK;
    const enum accrete_status status = use_names(layout, columns, opening->row, error);
    if (status != ACCRETE_OK)
        error_format(error, "%s (it reads %s)", error->message, quote(opening->line).text);
    return status;
}

static enum accrete_status use_bare_columns(struct layout *layout, const struct opening *opening,
                                            struct accrete_error *error)
{
    if (!is_blank(layout->dialect.separator) && cells_are_words(opening->row)) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "%s could be a header or an edge; pass --columns src=NAME,dst=NAME if it is a "
                         "header, or --columns src,dst if it is an edge",
                         quote(opening->line).text);
    }
    layout->dialect.skips_empty = layout->dialect.separator == '\t';
    cells_split_line(opening->row, opening->line, layout->dialect);
    const size_t count = opening->row->count;
    enum accrete_op op = ACCRETE_ADD_EDGE;
    if (count > 2 && field_read_op(opening->row->text[0], &op, error) == ACCRETE_OK) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "there is no header, and the first column is an op; name the columns, as in "
                         "--columns op,src,dst,time");
    }
    if (count > 3) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "there are %zu columns and no header; name them, as in --columns src,dst,-,time "
                         "(- skips one) or --columns src,dst,weight,time",
                         count);
    }
    layout->width = count;
    if (count < 3) return ACCRETE_OK;
    layout->positions[FIELD_TIME] = 2;
    return time_guess_start(&layout->guess, opening->row, opening->sample, layout->dialect, error);
}

/* A short row may just have absent values if the file has ops, or if the row ends in empty cells. */
static enum accrete_status check_listed_width(const struct columns *columns, const struct opening *opening,
                                              struct accrete_error *error)
{
    const struct accrete_text line = opening->line;
    const bool ends_empty = opening->row->count > 0 && strchr(",;\t", line.bytes[line.length - 1]);
    if (opening->row->count >= columns->width || ends_empty || columns->positions[FIELD_OP] != COLUMN_NONE)
        return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "--columns lists %zu columns, but %s has %zu", columns->width,
                     quote(line).text, opening->row->count);
}

static enum accrete_status decide_table(struct layout *layout, const struct columns *columns,
                                        const struct opening *opening, struct accrete_error *error)
{
    memcpy(layout->positions, columns->positions, sizeof layout->positions);
    layout->width = CELLS_MAX;
    if (columns->width == 0) {
        layout->positions[FIELD_SRC] = 0;
        layout->positions[FIELD_DST] = 1;
    }
    layout->dialect.separator = layout->announced;
    if (!layout->announced) layout->dialect.separator = cells_find_separator(opening->row, opening->line);
    const enum cells_result split =
        cells_split(opening->row, opening->line, opening->line.bytes + opening->line.length, layout->dialect);
    if (split != CELLS_OK && columns->width == 0) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "cannot tell the columns from a first line with an open quote, or with over %d "
                         "cells; name them, as in --columns src,dst",
                         CELLS_MAX);
    }
    if (split != CELLS_OK) return ACCRETE_OK;
    /* A lone word, such as a title, is reported as a bad line and says nothing about the others. */
    layout->settled = opening->row->count > 1 || columns->width > 0;
    if (!layout->settled) return ACCRETE_OK;

    const enum header_evidence evidence = header_evidence(opening->row);
    if (columns_go_by_name(columns) || evidence == HEADER_CERTAIN)
        return use_header(layout, columns, opening, error);
    const bool differs = stands_out(layout, opening);
    if ((differs && evidence == HEADER_POSSIBLE) || (evidence == HEADER_LIKELY && columns->width > 0))
        return use_header(layout, columns, opening, error);
    if (differs || evidence == HEADER_LIKELY) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "%s looks like a header, but its names are not known; pass --columns "
                         "src=NAME,dst=NAME, or if it is an edge, put a header with src and dst above it",
                         quote(opening->line).text);
    }
    if (columns->width > 0) return check_listed_width(columns, opening, error);
    if (comment_names_columns(layout, columns, opening))
        return use_names(layout, columns, opening->row, error);
    return use_bare_columns(layout, opening, error);
}

static enum accrete_status decide_by_banner(struct layout *layout, const struct columns *columns,
                                            const struct opening *opening, struct accrete_error *error)
{
    struct banner *banner = &layout->banner;
    layout->dialect = (struct dialect){.separator = ' '};
    cells_split_line(opening->row, opening->line, layout->dialect);
    if (banner->kind == BANNER_MATRIX && !banner->has_size)
        return banner_read_size(banner, opening->row, error);
    layout->kind = LAYOUT_TABLE;
    layout->settled = true;
    layout->width = columns->width > 0 ? CELLS_MAX : banner->width;
    TRY(banner_locate(banner, columns, layout->positions, error));
    return columns->width > 0 ? check_listed_width(columns, opening, error) : ACCRETE_OK;
}

/* Excel reads this line to learn the separator, so exports that are meant for it have one. */
static bool announces_separator(struct accrete_text line)
{
    return line.length == 5 && memcmp(line.bytes, "sep=", 4) == 0 && ispunct((unsigned char)line.bytes[4]) &&
           line.bytes[4] != '"' && !is_comment_mark(line.bytes[4]);
}

/* Spreadsheets save an empty row as its separators. */
static bool is_empty_row(struct accrete_text line)
{
    size_t i = 0;
    while (i < line.length && (line.bytes[i] == ',' || line.bytes[i] == ';')) i++;
    return i == line.length;
}

enum accrete_status layout_decide(struct layout *layout, const struct columns *columns,
                                  struct accrete_text line, struct cursor sample, struct cells *cells,
                                  struct accrete_error *error)
{
    if (layout->comment.failed) return error_no_memory(error);
    const struct opening opening = {line, cells, sample};
    layout->kind = LAYOUT_UNKNOWN;
    if (layout->banner.kind != BANNER_NONE) return decide_by_banner(layout, columns, &opening, error);
    if (is_empty_row(line)) return ACCRETE_OK;
    if (announces_separator(line)) {
        layout->announced = line.bytes[4];
        return ACCRETE_OK;
    }
    TRY(foreign_check_line(line, error));
    if (is_json(line)) {
        layout->kind = LAYOUT_JSON;
        layout->settled = true;
        return ACCRETE_OK;
    }
    const enum preamble preamble =
        layout->announced ? PREAMBLE_NONE : preamble_judge(line, sample, columns, cells);
    layout->is_doubtful = preamble == PREAMBLE_DOUBTFUL;
    if (preamble != PREAMBLE_NONE) return ACCRETE_OK;
    layout->kind = LAYOUT_TABLE;
    layout->settled = true;
    return decide_table(layout, columns, &opening, error);
}
