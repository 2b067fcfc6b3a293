/* MatrixMarket and KONECT files, whose opening comment says what their columns are. */
#ifndef ACCRETE_TRACE_BANNER_H
#define ACCRETE_TRACE_BANNER_H

#include "codec/columns.h"
#include "trace/cells.h"

/* A zeroed banner is that of any other file. */
struct banner {
    enum { BANNER_NONE, BANNER_KONECT, BANNER_MATRIX } kind;
    bool bipartite;      /* Both sides are numbered from 1. */
    bool has_ratings;    /* The third column may be 0 or less, and that is no removal. */
    bool has_removals;   /* The third column is +1 or -1. */
    bool has_size;       /* A matrix's size line has been read. */
    size_t width;        /* The most cells in a row. */
    int64_t entries_due; /* By the size line, less those that were read. */
};

/* Show it each comment before the first row. BAD_INPUT for a kind of matrix that is not a graph. */
enum accrete_status banner_note(struct banner *banner, struct accrete_text line, struct cells *scratch,
                                struct accrete_error *error);

/* Take the first row of a matrix. */
enum accrete_status banner_read_size(struct banner *banner, const struct cells *row,
                                     struct accrete_error *error);

/* Find the fields. A list in `columns` overrides the banner, and a field may be ignored by name. */
enum accrete_status banner_locate(const struct banner *banner, const struct columns *columns,
                                  size_t positions[FIELD_COUNT], struct accrete_error *error);

static inline bool banner_removes(const struct banner *banner, const struct cells *row)
{
    return banner->has_removals && row->count > 2 && text_equal(row->text[2], text_of("-1"));
}

/* BAD_INPUT if a matrix has ended with another number of entries than it promised. */
enum accrete_status banner_check_end(const struct banner *banner, struct accrete_error *error);

#endif
