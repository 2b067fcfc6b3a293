/* Numbers, dates and weights as text. */
#include "transcript.h"

#include "codec/decimal.h"
#include "codec/fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

static void millionths_are_written_shortest_and_read_back(void **state)
{
    (void)state;
    static const struct {
        int64_t value;
        const char *text;
    } cases[] = {{0, "0"},
                 {1, "0.000001"},
                 {-500000, "-0.5"},
                 {100000000, "100"},
                 {1289241911728360, "1289241911.72836"},
                 {INT64_MIN, "-9223372036854.775808"}};
    char text[DECIMAL_MAX];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(decimal_write_millionths(text, cases[i].value), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
    decimal_write_whole(text, UINT64_MAX);
    assert_string_equal(text, "18446744073709551615");

    uint64_t seed = 1;
    for (unsigned i = 0; i < 20000; i++) {
        const int64_t value = (int64_t)(next_random(&seed) >> (1 + i % 63)) * (i % 2 ? 1 : -1);
        int64_t read = 0;
        decimal_write_millionths(text, value);
        assert_int_equal(decimal_read(text_of(text), 6, &read), DECIMAL_OK);
        assert_int_equal(read, value);
    }
}

static void rounding_agrees_with_printf_and_is_stable(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        const double mantissa = i < 40 ? 9.999997 : 1 + 9 * ldexp((double)(next_random(&seed) >> 11), -53);
        const double value = mantissa * pow(10, i % 20 - 8);
        char text[DECIMAL_MAX], expected[DECIMAL_MAX];
        snprintf(expected, sizeof expected, "%.6g", value);
        decimal_write_rounded(text, value);
        assert_string_equal(text, expected);
        decimal_write_rounded(text, strtod(expected, NULL));
        assert_string_equal(text, expected);
    }
}

static const char *read_field(enum field field, const char *text, int64_t unit_ns)
{
    struct accrete_text fields[FIELD_COUNT] = {[FIELD_SRC] = {"a", 1}, [FIELD_DST] = {"b", 1}};
    fields[field] = text_of(text);
    struct accrete_error error;
    struct input_item item = {0};
    if (fields_to_event(fields, unit_ns, &item.event, &error) != ACCRETE_OK) item.fault = error.message;
    return transcribe_item(&item);
}

static void weights_are_exact_or_refused_with_the_reason(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"999999999999.999999", "a>b*999999999999.999999"},
        {"1e12", "a>b*1000000000000"},
        {"+.5", "a>b*0.5"},
        {"25E-1", "a>b*2.5"},
        {"0.0000005", "a>b*0.000001"},
        {"0.30000000000000004", "a>b*0.3"},
        {"000000000000000000000000002.", "a>b*2"},
        {"0", "!weight '0' is 0...positive..."},
        {"4.9e-7", "!...rounds to 0..."},
        {"1e-99999999999999999999", "!...rounds to 0..."},
        {"-1", "!weight '-1' is negative..."},
        {"NaN", "!...not a finite number"},
        {"inf", "!...not a finite number"},
        {"1e308", "!...too large...10^12"},
        {"1000000000000.000001", "!...too large..."},
        {"18446744073709.551617", "!...too large..."},
        {"1,5", "!...has a comma..."},
        {"0x10", "!...not a finite number"},
        {"1e", "!...not a finite number"},
        {".", "!...not a finite number"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_matches(read_field(FIELD_WEIGHT, cases[i][0], 0), cases[i][1]);
}

static void times_are_numbers_or_dates(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1.7e9", "a>b@1700000000"},
        {"-1.25", "a>b@-1.25"},
        {"99999999999.999999", "a>b@99999999999.999999"},
        {"100000000000", "!...--time-unit..."},
        {"-1e30", "!...--time-unit..."},
        {"2023-11-14T22:13:20Z", "a>b@1700000000"},
        {"2023-11-14 22:13:20", "a>b@1700000000"},
        {"2023-11-15T03:43:20.123456+05:30", "a>b@1700000000.123456"},
        {"2023-11-14 14:13:20 -0800", "a>b@1700000000"},
        {"2023-11-14 22:13:20 UTC", "a>b@1700000000"},
        {"20231114T221320Z", "a>b@1700000000"},
        {"2023-11-14T23:13+01", "a>b@1699999980"},
        {"2024-02-29", "a>b@1709164800"},
        {"1969-12-31T23:59:59.5Z", "a>b@-0.5"},
        {"2023-02-29", "!...ISO 8601..."},
        {"2023-11-14T25:00", "!...ISO 8601..."},
        {"2023-11-14 22:13:20 PST", "!...ISO 8601..."},
        {"11/14/2023", "!...ISO 8601..."},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_matches(read_field(FIELD_TIME, cases[i][0], 0), cases[i][1]);
}

static void the_time_unit_scales_numbers_only(void **state)
{
    (void)state;
    assert_matches(read_field(FIELD_TIME, "1700000000123", 1000000), "a>b@1700000000.123");
    assert_matches(read_field(FIELD_TIME, "1700000000123456", 1000), "a>b@1700000000.123456");
    assert_matches(read_field(FIELD_TIME, "1700000000123456789", 1), "a>b@1700000000.123457");
    assert_matches(read_field(FIELD_TIME, "2023-11-14T22:13:20Z", 1), "a>b@1700000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(millionths_are_written_shortest_and_read_back),
        cmocka_unit_test(rounding_agrees_with_printf_and_is_stable),
        cmocka_unit_test(weights_are_exact_or_refused_with_the_reason),
        cmocka_unit_test(times_are_numbers_or_dates),
        cmocka_unit_test(the_time_unit_scales_numbers_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
