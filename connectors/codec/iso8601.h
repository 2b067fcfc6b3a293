/* Dates in ISO 8601. strptime knows no fractions of a second, and lets 30 February pass. */
#ifndef ACCRETE_CODEC_ISO8601_H
#define ACCRETE_CODEC_ISO8601_H

#include "accrete.h"

/* Read 2023-11-14, then optionally T or a space and 22:13[:20[.5]], then optionally Z, UTC, +01, +0100 or
 * +01:00. No zone means UTC, so that the result does not depend on the machine. */
bool iso8601_read(struct accrete_text text, int64_t *time_us);

#endif
