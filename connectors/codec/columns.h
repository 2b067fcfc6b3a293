/* The value of --columns: where in the input each field of an event is found. */
#ifndef ACCRETE_CODEC_COLUMNS_H
#define ACCRETE_CODEC_COLUMNS_H

#include "codec/fields.h"
#include "codec/input.h"

#define COLUMN_NONE SIZE_MAX

struct columns {
    size_t width;                  /* How many positions were listed; 0 if fields go by name. */
    size_t positions[FIELD_COUNT]; /* By position: from 0, or COLUMN_NONE. */

    /* By name: a header name or JSON path. The field's own name unless mapped; empty if it is not read. */
    struct accrete_text names[FIELD_COUNT];
    bool mapped[FIELD_COUNT];
    bool graph_unasked; /* Graphs are not read, and --columns does not say to ignore them. */
    char *text;         /* Owned. Mapped names point into it. */
};

/* A bad --columns is BAD_SETTING. Call columns_free whatever the result. */
enum accrete_status columns_parse(const struct input_options *options, struct columns *columns,
                                  struct accrete_error *error);
void columns_free(struct columns *columns);

/* The fields before this one are read. */
static inline enum field columns_end(const struct columns *columns)
{
    return columns->names[FIELD_GRAPH].length > 0 ? FIELD_COUNT : FIELD_GRAPH;
}

static inline bool columns_go_by_name(const struct columns *columns)
{
    return columns->text != NULL && columns->width == 0;
}

#endif
