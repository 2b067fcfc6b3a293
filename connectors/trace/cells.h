/* Lines of a table, and the cells that they split into. */
#ifndef ACCRETE_TRACE_CELLS_H
#define ACCRETE_TRACE_CELLS_H

#include "codec/input.h"
#include "support/buffer.h"

enum { CELLS_MAX = 4096 };

struct dialect {
    char separator;   /* A space stands for any run of spaces and tabs. */
    bool skips_empty; /* Tabs may be doubled to align columns. */
};

struct cells {
    struct accrete_text text[CELLS_MAX]; /* They borrow from the line, or from `unquoted`. */
    size_t count;                        /* Without the empty cells at the end. */
    const char *end;                     /* After the last cell; past the line if a cell has line breaks. */
    char unquoted[INPUT_LINE_MAX];
};

enum cells_result { CELLS_OK, CELLS_OPEN_QUOTE, CELLS_TEXT_AFTER_QUOTE, CELLS_TOO_MANY };

/* Split a line, with quoting as in RFC 4180, and drop the blanks around each cell. Quotes may carry the row
 * on as far as `limit`, which ends a line and is at most INPUT_LINE_MAX bytes on. */
enum cells_result cells_split(struct cells *cells, struct accrete_text line, const char *limit,
                              struct dialect dialect);

static inline bool cells_split_line(struct cells *cells, struct accrete_text line, struct dialect dialect)
{
    return cells_split(cells, line, line.bytes + line.length, dialect) == CELLS_OK;
}

/* Take the next whole line in `sample` that is not empty or a comment. False if there is none. */
bool sample_next_line(struct cursor *sample, struct accrete_text *line);

/* Split the next row of whole lines in `sample` that is not a comment or broken. False if there is none. */
bool cells_split_next(struct cells *cells, struct cursor *sample, struct dialect dialect);

/* The separator that a first line most likely has. It overwrites `cells`. */
char cells_find_separator(struct cells *cells, struct accrete_text line);

/* True if each cell that is not empty could be the name of a column: it starts with a letter, and is
 * no email address. */
bool cells_are_words(const struct cells *cells);

/* True if the first two cells are numbers. */
bool cells_begin_with_numbers(const struct cells *cells);

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_comment_mark(char byte)
{
    return byte == '#' || byte == '%';
}

/* Of a line that is not empty. */
static inline bool opens_as_comment(struct accrete_text line)
{
    return is_comment_mark(line.bytes[0]) || (line.length > 2 && memcmp(line.bytes, "// ", 3) == 0);
}

/* Of such a line. CSV has no comments, and nothing makes a writer quote the id in `#tag,alice`. */
static inline bool could_be_row(struct accrete_text line, char separator)
{
    return separator != ' ' && is_comment_mark(line.bytes[0]) && memchr(line.bytes, separator, line.length) &&
           !is_blank(line.bytes[1]) && !is_comment_mark(line.bytes[1]);
}

/* A header shows that the file is CSV. */
static inline bool line_is_comment(struct accrete_text line, struct dialect dialect, bool under_header)
{
    return opens_as_comment(line) && !(under_header && could_be_row(line, dialect.separator));
}

/* The text from `start` to `end` without carriage returns at its end, leading spaces or a byte order mark,
 * which files that were joined together have in the middle too. Empty if only blanks are left. */
static inline struct accrete_text line_between(const char *start, const char *end)
{
    while (end > start && end[-1] == '\r') end--;
    if (end - start >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0) start += 3;
    while (start < end && *start == ' ') start++;
    const char *visible = start;
    while (visible < end && is_blank(*visible)) visible++;
    if (visible == end || is_comment_mark(*visible)) start = visible;
    return (struct accrete_text){start, (size_t)(end - start)};
}

#endif
