/* Looking a few lines ahead for the true start of a table. */
#include "trace/preamble.h"

#include "trace/header.h"

enum { LINES_AHEAD = 20, COMMENT_BYTES_AHEAD = 4096 };

static struct dialect dialect_of(struct cells *scratch, struct accrete_text line)
{
    return (struct dialect){.separator = cells_find_separator(scratch, line)};
}

static size_t width_in(struct cells *row, struct accrete_text line, struct dialect dialect)
{
    return cells_split_line(row, line, dialect) ? row->count : 0;
}

static bool is_header(struct cells *row, struct accrete_text line, const struct columns *columns,
                      size_t positions[FIELD_COUNT])
{
    struct accrete_error unused;
    if (width_in(row, line, dialect_of(row, line)) < 2) return false;
    if (!columns_go_by_name(columns) && header_evidence(row) != HEADER_CERTAIN) return false;
    return header_locate(row, columns, positions, &unused) == ACCRETE_OK;
}

static bool has_given_name(struct cells *row, struct accrete_text line, const struct columns *columns)
{
    return columns_go_by_name(columns) && width_in(row, line, dialect_of(row, line)) > 1 &&
           header_has_given_name(row, columns);
}

static bool has_cell(const struct cells *row, size_t position)
{
    return position < row->count && row->text[position].length > 0;
}

static enum preamble judge_above_header(struct cells *row, struct accrete_text line,
                                        struct accrete_text header, const size_t positions[FIELD_COUNT])
{
    enum accrete_op op = ACCRETE_ADD_EDGE;
    struct accrete_error unused;
    if (!cells_split_line(row, line, dialect_of(row, header))) return PREAMBLE_DOUBTFUL;
    const bool has_op = has_cell(row, positions[FIELD_OP]) &&
                        field_read_op(row->text[positions[FIELD_OP]], &op, &unused) == ACCRETE_OK;
    const bool has_ends = has_cell(row, positions[FIELD_SRC]) && has_cell(row, positions[FIELD_DST]);
    /* An edge list may have been joined to a table with another separator. */
    const bool has_numbers =
        cells_split_line(row, line, dialect_of(row, line)) && cells_begin_with_numbers(row);
    return has_op || has_ends || has_numbers ? PREAMBLE_DOUBTFUL : PREAMBLE_TITLE;
}

/* With no header to go by, `My friends` above `ann,bob` still shows by its separator. */
static bool differs_from_next(struct cells *row, struct accrete_text line, struct accrete_text next)
{
    if (next.length > 1 && next.bytes[0] == '{' && next.bytes[1] == '"') return true;
    const struct dialect own = dialect_of(row, line), other = dialect_of(row, next);
    if (is_blank(own.separator) && is_blank(other.separator)) return false;
    return own.separator != other.separator && width_in(row, next, other) > 1 &&
           width_in(row, line, other) < 2;
}

enum preamble preamble_judge(struct accrete_text line, struct cursor sample, const struct columns *columns,
                             struct cells *scratch)
{
    size_t positions[FIELD_COUNT];
    if (is_header(scratch, line, columns, positions)) return PREAMBLE_NONE;
    struct accrete_text next;
    bool differs = false, named_below = false;
    for (size_t i = 0; i < LINES_AHEAD && sample_next_line(&sample, &next); i++) {
        if (i == 0) differs = differs_from_next(scratch, line, next);
        named_below |= has_given_name(scratch, next, columns);
        if (!is_header(scratch, next, columns, positions)) continue;
        const enum preamble result = judge_above_header(scratch, line, next, positions);
        /* A list of columns is how a user says that words such as `from to` are ids. */
        const bool is_listed = columns->width > 0 && is_blank(dialect_of(scratch, next).separator);
        return result == PREAMBLE_DOUBTFUL && is_listed ? PREAMBLE_NONE : result;
    }
    /* A header that lacks one of the given names is refused, and the message should be about it. */
    if (named_below && !has_given_name(scratch, line, columns)) return PREAMBLE_TITLE;
    return differs ? PREAMBLE_DOUBTFUL : PREAMBLE_NONE;
}

bool preamble_comment_could_be_row(struct accrete_text line, struct cursor sample, struct cells *scratch)
{
    struct accrete_text next;
    /* Each of many comments would otherwise scan all the others. */
    if (sample.end - sample.next > COMMENT_BYTES_AHEAD) sample.end = sample.next + COMMENT_BYTES_AHEAD;
    if (!sample_next_line(&sample, &next)) return false;
    const struct dialect dialect = dialect_of(scratch, next);
    if (is_blank(dialect.separator) || !could_be_row(line, dialect.separator)) return false;
    const size_t width = width_in(scratch, next, dialect);
    if (header_evidence(scratch) == HEADER_CERTAIN) return false;
    const bool next_is_words = cells_are_words(scratch);
    const struct accrete_text unmarked = {line.bytes + 1, line.length - 1};
    if (width_in(scratch, unmarked, dialect) != width || header_is_wholly_known(scratch, FIELD_GRAPH))
        return false;
    /* Words above numbers are the names of the columns. */
    return next_is_words || !cells_are_words(scratch);
}
