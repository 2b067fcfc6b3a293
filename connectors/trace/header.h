/* Recognising a header, and finding the fields in it. */
#ifndef ACCRETE_TRACE_HEADER_H
#define ACCRETE_TRACE_HEADER_H

#include "codec/columns.h"
#include "trace/cells.h"

enum header_evidence {
    HEADER_NONE,
    HEADER_POSSIBLE, /* Names such as `u v`, which could as well be ids. */
    HEADER_LIKELY,   /* Some of the usual names, but not enough to go by. */
    HEADER_CERTAIN,
};

enum header_evidence header_evidence(const struct cells *row);

/* True if every cell is a known name, and src and dst are among them. The fields before `end` are known. */
bool header_is_wholly_known(const struct cells *row, enum field end);

/* True if a cell has one of the names that `columns` gives. */
bool header_has_given_name(const struct cells *row, const struct columns *columns);

/* True if a cell is called `graph`, and `columns` does not give it to another field. */
bool header_has_graph(const struct cells *row, const struct columns *columns);

/* Find each field, under the name that `columns` gives it or else under a usual one. BAD_INPUT if a needed
 * one is missing or two columns could be the same field. */
enum accrete_status header_locate(const struct cells *row, const struct columns *columns,
                                  size_t positions[FIELD_COUNT], struct accrete_error *error);

#endif
