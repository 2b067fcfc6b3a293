/* Fuzzes the small parsers. Decimals and dates are checked against the C library. */
#include "values.h"

#include "codec/decimal.h"
#include "codec/iso8601.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static void fuzz_decimal(struct accrete_text input)
{
    int64_t value = 0, again = 0;
    const enum decimal_result result = decimal_read(input, 6, &value);
    if (result == DECIMAL_NOT_A_NUMBER) return;
    char *text = take_line(&input);
    char *end = NULL;
    const long double expected = strtold(text, &end) * ACCRETE_MILLION;
    REQUIRE(*end == '\0');
    free(text);
    if (result == DECIMAL_TOO_LARGE) {
        REQUIRE(fabsl(expected) > 9e18L);
        return;
    }
    REQUIRE(fabsl(expected - (long double)value) <= 0.5L + 1e-15L * (1 + fabsl(expected)));
    char digits[DECIMAL_MAX];
    decimal_write_millionths(digits, value);
    REQUIRE(decimal_read(text_of(digits), 6, &again) == DECIMAL_OK && again == value);
}

static void fuzz_date(struct accrete_text input)
{
    int64_t time_us = 0;
    if (!iso8601_read(input, &time_us)) return;
    char *text = take_line(&input);
    struct tm date = {0};
    const char *rest = strptime(text, text[4] == '-' ? "%Y-%m" : "%Y%m", &date);
    if (rest != NULL) rest = strptime(rest + (*rest == '-'), "%d", &date);
    REQUIRE(rest != NULL);
    /* A time of day and a zone each move it by a day at most. */
    const int64_t slack = *rest == '\0' ? 0 : ACCRETE_MILLION * 86401 * 2;
    REQUIRE(llabs(time_us - timegm(&date) * ACCRETE_MILLION) <= slack);
    free(text);
}

void fuzz_one(unsigned variant, struct accrete_text input)
{
    static void (*const variants[])(struct accrete_text) = {
        fuzz_decimal, fuzz_date, fuzz_settings, fuzz_position, fuzz_mark, fuzz_change_log, fuzz_rows};
    variants[variant % (sizeof variants / sizeof *variants)](input);
}
