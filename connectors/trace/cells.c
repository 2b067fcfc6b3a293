/* Splitting lines into cells. This is the inner loop of reading a trace. */
#include "trace/cells.h"

#include "codec/decimal.h"

#include <ctype.h>

static const char *skip_padding(const char *next, const char *end, char separator)
{
    while (next < end && (*next == ' ' || (*next == '\t' && separator != '\t'))) next++;
    return next;
}

/* The space in 2023-11-14 22:13:20 must not cut the time of day off. */
static bool is_date_before_time(const char *start, const char *next, const char *end)
{
    return next - start == 10 && start[4] == '-' && start[7] == '-' && end - next > 3 && next[3] == ':';
}

static const char *find_blank(const char *next, const char *end)
{
    while (next < end && !is_blank(*next)) next++;
    return next;
}

static const char *take_plain(const char *start, const char *end, char separator, struct accrete_text *cell)
{
    const char *next = start;
    if (separator == ' ') {
        next = find_blank(start, end);
        if (is_date_before_time(start, next, end)) next = find_blank(next + 1, end);
    } else {
        while (next < end && *next != separator) next++;
    }
    const char *last = next;
    while (last > start && is_blank(last[-1])) last--;
    *cell = (struct accrete_text){start, (size_t)(last - start)};
    return next;
}

/* Copy the cell that opens at `next` to `out`, and return what follows its closing quote, or NULL. */
static const char *take_quoted(const char *next, const char *limit, char *out, struct accrete_text *cell)
{
    size_t length = 0;
    for (next++; next < limit; next++) {
        if (*next == '"' && (++next == limit || *next != '"')) {
            *cell = (struct accrete_text){out, length};
            return next;
        }
        out[length++] = *next;
    }
    return NULL;
}

static const char *find_line_end(const char *next, const char *limit)
{
    const char *newline = memchr(next, '\n', (size_t)(limit - next));
    const char *end = newline ? newline : limit;
    while (end > next && end[-1] == '\r') end--;
    return end;
}

enum cells_result cells_split(struct cells *cells, struct accrete_text line, const char *limit,
                              struct dialect dialect)
{
    const char *next = line.bytes;
    const char *end = next + line.length;
    char separator = dialect.separator;
    if (dialect.skips_empty && memchr(next, '\t', line.length) == NULL) separator = ' ';
    char *unquoted = cells->unquoted;
    cells->count = 0;
    for (size_t index = 0; index < CELLS_MAX;) {
        struct accrete_text *cell = &cells->text[index];
        next = skip_padding(next, end, separator);
        if (next < end && *next == '"') {
            const char *after = take_quoted(next, limit, unquoted, cell);
            if (after == NULL) return CELLS_OPEN_QUOTE;
            unquoted += cell->length;
            if (after > end) end = find_line_end(after, limit);
            next = separator == ' ' ? after : skip_padding(after, end, separator);
            if (next < end && *next != separator && !is_blank(*next)) return CELLS_TEXT_AFTER_QUOTE;
        } else {
            next = take_plain(next, end, separator, cell);
        }
        if (cell->length > 0) cells->count = index + 1;
        if (cell->length > 0 || !dialect.skips_empty) index++;
        if (next++ == end) {
            cells->end = end;
            return CELLS_OK;
        }
    }
    return CELLS_TOO_MANY;
}

bool sample_next_line(struct cursor *sample, struct accrete_text *line)
{
    while (cursor_has_more(sample)) {
        const char *newline = memchr(sample->next, '\n', (size_t)(sample->end - sample->next));
        if (newline == NULL) return false;
        *line = line_between(sample->next, newline);
        sample->next = newline + 1;
        if (line->length > 0 && line->length <= INPUT_LINE_MAX && !opens_as_comment(*line)) return true;
    }
    return false;
}

bool cells_split_next(struct cells *cells, struct cursor *sample, struct dialect dialect)
{
    for (struct accrete_text line; sample_next_line(sample, &line);) {
        if (cells_split_line(cells, line, dialect) && cells->count > 0) return true;
    }
    return false;
}

bool cells_are_words(const struct cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        const struct accrete_text cell = cells->text[i];
        if (cell.length == 0) continue;
        const unsigned char first = (unsigned char)cell.bytes[0];
        const bool is_letter = isalpha(first) || first == '_' || first >= 0x80;
        if (!is_letter || memchr(cell.bytes, '@', cell.length)) return false;
    }
    return true;
}

bool cells_begin_with_numbers(const struct cells *cells)
{
    return cells->count > 1 && decimal_is_number(cells->text[0]) && decimal_is_number(cells->text[1]);
}

static bool holds_only_numbers(struct cells *cells, struct accrete_text line)
{
    if (!cells_split_line(cells, line, (struct dialect){.separator = ' '})) return false;
    for (size_t i = 0; i < cells->count; i++) {
        if (!decimal_is_number(cells->text[i])) return false;
    }
    return true;
}

char cells_find_separator(struct cells *cells, struct accrete_text line)
{
    size_t commas = 0, semicolons = 0, tabs = 0, spaces = 0;
    bool quoted = false;
    char previous = '\t';
    for (size_t i = 0; i < line.length; previous = line.bytes[i++]) {
        const char byte = line.bytes[i];
        if (byte == '"') quoted = !quoted;
        if (quoted) continue;
        if (byte == '{' && previous == ' ') break; /* NetworkX's attributes, whose commas do not count. */
        commas += byte == ',';
        semicolons += byte == ';';
        tabs += byte == '\t' && previous != ',' && previous != '\t';
        spaces += byte == ' ';
    }
    /* Between tabs a space is part of a name, unless there are no names. */
    if (tabs > 0) return spaces > 0 && holds_only_numbers(cells, line) ? ' ' : '\t';
    if (semicolons > commas) return ';';
    return commas > 0 ? ',' : ' ';
}
