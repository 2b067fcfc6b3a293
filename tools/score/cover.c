/* Reading a list of memberships. Lines and cells follow the same rules as those of a trace. */
#include "score/cover.h"

#include "support/error.h"
#include "trace/cells.h"
#include "trace/foreign.h"
#include "trace/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

/* The names that make a first row a header, the better ones first. */
static const char *const node_names[] = {"node", "node_id", "nodeid", "id", "vertex", "name", "member", NULL};
static const char *const community_names[] = {
    "community", "community_id", "cluster",          "group", "class",
    "module",    "partition",    "modularity_class", "label", NULL};

struct listing {
    struct stream stream;
    struct buffer text; /* The whole file. */
    uint64_t line;      /* 0 until the file has been read. */
    struct dialect dialect;
    struct accrete_text header;
    size_t width, node_column, community_column; /* The width is 0 before the first row. */
    struct cells cells;
};

uint32_t cover_number(struct names *names, struct accrete_text id)
{
    const uint32_t hash = names_hash(names, id);
    const uint32_t known = names_find(names, id, hash);
    if (known != 0) return known;
    names_add(names, (uint32_t)names->count + 1, id, hash);
    return (uint32_t)names->count;
}

static enum accrete_status load(struct listing *listing, struct accrete_error *error)
{
    struct stream *stream = &listing->stream;
    size_t unbroken = 0; /* Bytes since the last line break, so that an endless line is refused early. */
    while (!stream->ended && unbroken <= INPUT_LINE_MAX) {
        bool waiting = false;
        TRY(stream_fill(stream, -1, &waiting, error));
        const struct accrete_text window = stream_window(stream);
        buffer_append(&listing->text, window.bytes, window.length);
        if (listing->text.failed) return error_no_memory(error);
        unbroken = memchr(window.bytes, '\n', window.length) != NULL ? 0 : unbroken + window.length;
        stream->start = stream->end;
    }
    return foreign_check_opening(buffer_text(&listing->text), error);
}

static size_t find_column(const struct cells *row, const char *const *names)
{
    for (; *names != NULL; names++)
        for (size_t i = 0; i < row->count; i++)
            if (row->text[i].length == strlen(*names) &&
                strncasecmp(row->text[i].bytes, *names, strlen(*names)) == 0)
                return i;
    return row->count;
}

static void read_layout(struct listing *listing, struct accrete_text line)
{
    const struct cells *row = &listing->cells;
    const size_t node = find_column(row, node_names), community = find_column(row, community_names);
    const bool is_header = node < row->count && community < row->count;
    listing->width = is_header ? row->count : 2;
    listing->node_column = is_header ? node : 0;
    listing->community_column = is_header ? community : 1;
    if (is_header) listing->header = line;
    if (is_header && row->count > 2) listing->dialect.skips_empty = false;
}

static enum accrete_status read_row(struct cover *cover, const struct listing *listing,
                                    struct accrete_text line, struct accrete_error *error)
{
    const struct cells *row = &listing->cells;
    if (row->count > listing->width)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "%s has %zu columns, not %zu (a node in several communities takes a line for each)",
                         quote(line).text, row->count, listing->width);
    if (listing->node_column >= row->count || row->text[listing->node_column].length == 0 ||
        listing->community_column >= row->count || row->text[listing->community_column].length == 0)
        return error_set(error, ACCRETE_BAD_INPUT, "expected a node and its community, not %s",
                         quote(line).text);

    const struct accrete_text node = row->text[listing->node_column],
                              label = row->text[listing->community_column];
    struct accrete_event as_event = {.op = ACCRETE_ADD_NODE, .src = node, .time_us = ACCRETE_NO_TIME};
    TRY(accrete_event_check(&as_event, error));
    if (label.length > ACCRETE_ID_MAX)
        return error_set(error, ACCRETE_BAD_INPUT, "the community's name is over %d bytes", ACCRETE_ID_MAX);
    const struct couple membership = {cover_number(&cover->nodes, node),
                                      cover_number(&cover->communities, label)};
    list_push(&cover->memory, cover->memberships, membership);
    return ACCRETE_OK;
}

static const char *end_of_line(const char *from, const char *end)
{
    const char *newline = memchr(from, '\n', (size_t)(end - from));
    return newline != NULL ? newline : end;
}

/* Read the row that starts at rest->next, and move on past it. */
static enum accrete_status read_line(struct cover *cover, struct listing *listing, struct cursor *rest,
                                     struct accrete_error *error)
{
    const char *start = rest->next, *end = end_of_line(start, rest->end);
    if (end - start > INPUT_LINE_MAX)
        return error_set(error, ACCRETE_BAD_INPUT, "the line is over the limit of %d MiB",
                         INPUT_LINE_MAX >> 20);
    const struct accrete_text line = line_between(start, end);
    if (line.length > 0 && !line_is_comment(line, listing->dialect, listing->header.length > 0)) {
        if (listing->width == 0) {
            TRY(foreign_check_line(line, error));
            const char separator = cells_find_separator(&listing->cells, line);
            listing->dialect = (struct dialect){separator, .skips_empty = separator == '\t'};
        }
        const char *limit = rest->end - start > INPUT_LINE_MAX ? start + INPUT_LINE_MAX : rest->end;
        if (cells_split(&listing->cells, line, limit, listing->dialect) != CELLS_OK)
            return error_set(error, ACCRETE_BAD_INPUT, "%s has a stray quote, or too many columns",
                             quote(line).text);
        if (listing->cells.count > 0 && listing->width == 0) read_layout(listing, line);
        if (listing->cells.count > 0 && !text_equal(line, listing->header))
            TRY(read_row(cover, listing, line, error));
        for (; end < listing->cells.end; end = end_of_line(end + 1, rest->end)) listing->line++;
    }
    rest->next = end < rest->end ? end + 1 : end;
    return ACCRETE_OK;
}

static void index_memberships(struct cover *cover)
{
    struct couple *all = cover->memberships.items;
    if (all != NULL) qsort(all, cover->memberships.count, sizeof *all, couple_order);
    list_extend(&cover->memory, cover->starts, cover->nodes.count + 2);
    list_extend(&cover->memory, cover->sizes, cover->communities.count);
    uint32_t kept = 0;
    for (size_t i = 0; all != NULL && i < cover->memberships.count; i++) {
        if (kept > 0 && couple_order(&all[kept - 1], &all[i]) == 0) continue;
        all[kept++] = all[i];
        cover->starts.items[all[i].first + 1] = kept;
        cover->sizes.items[all[i].second - 1]++;
    }
    cover->memberships.count = kept;
}

static enum accrete_status parse(struct cover *cover, struct listing *listing, struct accrete_error *error)
{
    names_init(&cover->nodes, &cover->memory);
    names_init(&cover->communities, &cover->memory);
    for (struct cursor rest = cursor_over(buffer_text(&listing->text)); cursor_has_more(&rest);) {
        listing->line++;
        TRY(read_line(cover, listing, &rest, error));
    }
    index_memberships(cover);
    return ACCRETE_OK;
}

static enum accrete_status read_listing(struct cover *cover, struct listing *listing, const char *path,
                                        struct accrete_error *error)
{
    TRY(stream_open(&listing->stream, path, error));
    TRY(load(listing, error));
    if (setjmp(cover->memory.escape) != 0) return error_no_memory(error);
    return parse(cover, listing, error);
}

enum accrete_status cover_read(struct cover *cover, const char *path, struct accrete_error *error)
{
    struct listing *listing = calloc(1, sizeof *listing);
    if (listing == NULL) return error_no_memory(error);
    const enum accrete_status status = read_listing(cover, listing, path, error);
    const char *name = strcmp(path, "-") == 0 ? "stdin" : path;
    if (status != ACCRETE_OK && listing->line > 0)
        error_format(error, "%s:%" PRIu64 ": %s", name, listing->line, error->message);
    else if (status != ACCRETE_OK)
        error_format(error, "%s: %s", name, error->message);
    stream_close(&listing->stream);
    buffer_free(&listing->text);
    free(listing);
    return status;
}

void cover_free(struct cover *cover)
{
    names_free(&cover->nodes);
    names_free(&cover->communities);
    list_free(cover->memberships);
    list_free(cover->starts);
    list_free(cover->sizes);
}
