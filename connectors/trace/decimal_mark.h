/* Weights in a table with semicolons, which spreadsheets write where the decimal mark is a comma. */
#ifndef ACCRETE_TRACE_DECIMAL_MARK_H
#define ACCRETE_TRACE_DECIMAL_MARK_H

#include "codec/decimal.h"

/* Start it zeroed. */
struct decimal_mark {
    char mark; /* A point or a comma, once a weight has shown which. */
    char respelled[DECIMAL_MAX];
};

/* Point *weight at a copy with a decimal point, if its comma cannot be meant to group digits. BAD_INPUT for a
 * point among weights with commas, where it may group them. */
enum accrete_status decimal_mark_respell(struct decimal_mark *state, struct accrete_text *weight,
                                         struct accrete_error *error);

#endif
