/* Decimal text to and from scaled integers, without the rounding errors of a double in between. */
#ifndef ACCRETE_CODEC_DECIMAL_H
#define ACCRETE_CODEC_DECIMAL_H

#include "accrete.h"

enum { DECIMAL_MAX = 32 };

/* Each writer needs DECIMAL_MAX bytes at `out`, ends the text with NUL and returns its length. */
size_t decimal_write_whole(char *out, uint64_t value);

/* The shortest exact text of value / 10^6, with no exponent. */
size_t decimal_write_millionths(char *out, int64_t value);

/* A finite value to 6 significant digits, in the form of %g. */
size_t decimal_write_rounded(char *out, double value);

enum decimal_result { DECIMAL_OK, DECIMAL_NOT_A_NUMBER, DECIMAL_TOO_LARGE };

/* Read text such as 12, -0.5 or 1.5e3, multiplied by 10^scale and rounded half away from zero. A value
 * that is too large is set to ±INT64_MAX. */
enum decimal_result decimal_read(struct accrete_text text, int scale, int64_t *value);

static inline bool decimal_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool decimal_is_number(struct accrete_text text)
{
    int64_t value = 0;
    return decimal_read(text, 0, &value) != DECIMAL_NOT_A_NUMBER;
}

#endif
