/* How every stored input position begins: with numbers for its kind and its version, and then, in that of a
 * trace, for the bad lines that were passed over. The rest belongs to its source. */
#ifndef ACCRETE_PIPELINE_POSITION_H
#define ACCRETE_PIPELINE_POSITION_H

#include "support/buffer.h"

enum { POSITION_TRACE = 'T', POSITION_KAFKA = 'K' };

static inline uint64_t position_skipped(struct accrete_text position)
{
    struct cursor cursor = cursor_over(position);
    if (cursor_number(&cursor) != POSITION_TRACE) return 0;
    (void)cursor_number(&cursor);
    return cursor_number(&cursor);
}

#endif
