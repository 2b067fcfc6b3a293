/* Writing and reading decimal numbers. Every event and change passes here, so printf is avoided. */
#include "codec/decimal.h"

#include <stdio.h>
#include <string.h>

enum { POWER_MAX = 18, EXPONENT_MAX = 100000000 };

static const uint64_t POWERS[] = {1,
                                  10,
                                  100,
                                  1000,
                                  10000,
                                  100000,
                                  1000000,
                                  10000000,
                                  100000000,
                                  1000000000,
                                  10000000000,
                                  100000000000,
                                  1000000000000,
                                  10000000000000,
                                  100000000000000,
                                  1000000000000000,
                                  10000000000000000,
                                  100000000000000000,
                                  1000000000000000000,
                                  10000000000000000000U};

#define TEN_PAIRS(tens)                                                                                      \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char PAIRS[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4")
    TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

/* Exactly `width` digits, padded with zeros. Two at a time halves the chain of divisions. */
static void write_digits(char *out, uint64_t value, size_t width)
{
    out[width] = '\0';
    for (; width >= 2; width -= 2, value /= 100) memcpy(out + width - 2, PAIRS + 2 * (value % 100), 2);
    if (width == 1) out[0] = (char)('0' + value);
}

size_t decimal_write_whole(char *out, uint64_t value)
{
    /* 1233 / 4096 is about log10(2), which makes this the width, or one less. */
    size_t width = (size_t)(64 - __builtin_clzll(value | 1U)) * 1233 / 4096;
    width += (value | 1U) >= POWERS[width];
    write_digits(out, value, width);
    return width;
}

static inline size_t write_scaled(char *out, uint64_t value, size_t decimals)
{
    const size_t length = decimal_write_whole(out, value / POWERS[decimals]);
    uint64_t fraction = value % POWERS[decimals];
    if (fraction == 0) return length;
    for (; fraction % 10 == 0; fraction /= 10) decimals--;
    out[length] = '.';
    write_digits(out + length + 1, fraction, decimals);
    return length + 1 + decimals;
}

size_t decimal_write_millionths(char *out, int64_t value)
{
    if (value >= 0) return write_scaled(out, (uint64_t)value, 6);
    out[0] = '-';
    return 1 + write_scaled(out + 1, 0 - (uint64_t)value, 6);
}

size_t decimal_write_rounded(char *out, double value)
{
    const bool needs_no_exponent = value >= 1e-4 && value < 999999;
    if (!needs_no_exponent) return (size_t)snprintf(out, DECIMAL_MAX, "%.6g", value);
    size_t decimals = 0;
    while (value * (double)POWERS[decimals] < 1e5) decimals++;
    const double half_up = value * (double)POWERS[decimals] + 0.5;
    return write_scaled(out, (uint64_t)half_up, decimals);
}

static bool take_sign(const char **next, const char *end)
{
    if (*next == end || (**next != '-' && **next != '+')) return false;
    return *(*next)++ == '-';
}

static const char *skip_digits(const char *next, const char *end)
{
    while (next < end && decimal_is_digit(*next)) next++;
    return next;
}

/* What follows the digits must be nothing, or an exponent. */
static bool read_exponent(const char *next, const char *end, int64_t *exponent)
{
    if (next == end) return true;
    if (*next != 'e' && *next != 'E') return false;
    next++;
    const bool negative = take_sign(&next, end);
    if (next == end || skip_digits(next, end) != end) return false;
    for (; next < end && *exponent < EXPONENT_MAX; next++) *exponent = *exponent * 10 + (*next - '0');
    if (negative) *exponent = -*exponent;
    return true;
}

/* The number made of the first `kept` digits, rounded by the one after them. Above INT64_MAX if too large. */
static uint64_t round_digits(const char *next, const char *end, int64_t kept)
{
    uint64_t sum = 0;
    for (; next < end && kept >= 0; next++) {
        if (*next == '.') continue;
        if (kept-- == 0) return sum + (*next >= '5');
        if (sum >= POWERS[POWER_MAX]) return UINT64_MAX;
        sum = sum * 10 + (uint64_t)(*next - '0');
    }
    if (sum == 0 || kept <= 0) return sum;
    return kept > POWER_MAX || __builtin_mul_overflow(sum, POWERS[kept], &sum) ? UINT64_MAX : sum;
}

/* Most times and weights are a few digits and perhaps a point, with nothing to round. One pass reads those.
 */
static bool read_exactly(struct accrete_text text, int scale, int64_t *value)
{
    if (text.length > POWER_MAX || !decimal_is_digit(text.bytes[0])) return false;
    int64_t digits = 0;
    size_t at = 0;
    for (; at < text.length && decimal_is_digit(text.bytes[at]); at++)
        digits = digits * 10 + (text.bytes[at] - '0');
    if (at < text.length && text.bytes[at] == '.') {
        for (at++; at < text.length && decimal_is_digit(text.bytes[at]); at++, scale--)
            digits = digits * 10 + (text.bytes[at] - '0');
    }
    return at == text.length && scale >= 0 && scale <= POWER_MAX &&
           !__builtin_mul_overflow(digits, (int64_t)POWERS[scale], value);
}

enum decimal_result decimal_read(struct accrete_text text, int scale, int64_t *value)
{
    if (text.length == 0) return DECIMAL_NOT_A_NUMBER;
    if (read_exactly(text, scale, value)) return DECIMAL_OK;
    const char *start = text.bytes;
    const char *end = start + text.length;
    const bool negative = take_sign(&start, end);
    const char *point = skip_digits(start, end);
    const char *after = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    const bool has_digits = point > start || after - point > 1;
    int64_t exponent = 0;
    if (!has_digits || !read_exponent(after, end, &exponent)) return DECIMAL_NOT_A_NUMBER;

    const uint64_t size = round_digits(start, after, (point - start) + exponent + scale);
    *value = size > INT64_MAX ? INT64_MAX : (int64_t)size;
    if (negative) *value = -*value;
    return size > INT64_MAX ? DECIMAL_TOO_LARGE : DECIMAL_OK;
}
