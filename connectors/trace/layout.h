/* Working out from the start of a trace what its format is and what its columns mean. */
#ifndef ACCRETE_TRACE_LAYOUT_H
#define ACCRETE_TRACE_LAYOUT_H

#include "codec/columns.h"
#include "trace/banner.h"
#include "trace/guess.h"

struct layout {
    enum { LAYOUT_UNKNOWN, LAYOUT_JSON, LAYOUT_TABLE } kind;
    bool settled; /* Until then, the next line that is not a comment decides afresh. */
    struct dialect dialect;
    size_t positions[FIELD_COUNT];
    size_t width;          /* A row with more cells is bad. */
    struct buffer header;  /* Its line, if there is one. */
    struct buffer comment; /* The last one before the first row, without its mark. It may name the columns. */
    struct banner banner;
    char announced;   /* The separator that a line such as `sep=;` has named, or 0. */
    bool is_doubtful; /* Of the line that was last shown: it is to be reported as bad. */
    bool has_graph;   /* The header has such a column, be it read or not. */
    struct time_guess guess;
};

/* Zero the layout, set guess.order_expected, and show it each comment. */
enum accrete_status layout_note_comment(struct layout *layout, struct accrete_text line, struct cursor sample,
                                        struct cells *cells, struct accrete_error *error);

/* Decide by the first line that is not a comment, and by `sample`, the bytes at hand after it. `cells` is
 * for scratch. If the columns are ambiguous, BAD_INPUT says what to pass. An empty row, a title or a
 * size line decides nothing, and leaves the kind unknown. */
enum accrete_status layout_decide(struct layout *layout, const struct columns *columns,
                                  struct accrete_text line, struct cursor sample, struct cells *cells,
                                  struct accrete_error *error);

void layout_free(struct layout *layout);

#endif
