/* Lines above the start of a table, such as a title, which must not be taken for its first row. */
#ifndef ACCRETE_TRACE_PREAMBLE_H
#define ACCRETE_TRACE_PREAMBLE_H

#include "codec/columns.h"
#include "trace/cells.h"

enum preamble {
    PREAMBLE_NONE,
    PREAMBLE_TITLE,    /* It cannot be a row of the table whose header follows. */
    PREAMBLE_DOUBTFUL, /* It could be an edge, but does not go with what follows. */
};

/* Judge a line by those in `sample`, which come after it. */
enum preamble preamble_judge(struct accrete_text line, struct cursor sample, const struct columns *columns,
                             struct cells *scratch);

/* True if a comment such as `#tag,7` could as well be the first row of the table in `sample`. */
bool preamble_comment_could_be_row(struct accrete_text line, struct cursor sample, struct cells *scratch);

#endif
