/* Formats that are not traces, but that would be read as nonsense, or worse, as a plausible graph. */
#ifndef ACCRETE_TRACE_FOREIGN_H
#define ACCRETE_TRACE_FOREIGN_H

#include "accrete.h"

/* Judge the first bytes of a file, which hold at least its first line if that is not too long. BAD_INPUT
 * says what the file is and what to do. */
enum accrete_status foreign_check_opening(struct accrete_text opening, struct accrete_error *error);

/* Likewise for the first line that is not a comment. */
enum accrete_status foreign_check_line(struct accrete_text line, struct accrete_error *error);

#endif
