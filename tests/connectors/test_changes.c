/* Changes print the same bytes directly and after a trip through either format. */
#include "transcript.h"

static void expect_printed(const struct accrete_change *change, const char *expected)
{
    struct record_encoder *printer = record_encoder_create(RECORD_JSON);
    struct buffer out = {0};
    record_encode_change(printer, change, &out);
    buffer_append(&out, "", 1);
    assert_string_equal(out.bytes, expected);
    buffer_free(&out);
    record_encoder_destroy(printer);
}

static void expect(struct accrete_change change, const char *expected)
{
    expect_printed(&change, expected);
    /* Input options must not touch changes. */
    struct record_decoder *decoder = make_decoder("time=ts", 1000);
    for (enum record_format format = RECORD_PROTOBUF; format <= RECORD_JSON; format++) {
        struct record_encoder *encoder = record_encoder_create(format);
        struct buffer wire = {0};
        record_encode_change(encoder, &change, &wire);
        struct accrete_change decoded;
        struct accrete_error error;
        assert_int_equal(record_decode_change(decoder, buffer_text(&wire), &decoded, &error), ACCRETE_OK);
        expect_printed(&decoded, expected);
        buffer_free(&wire);
        record_encoder_destroy(encoder);
    }
    record_decoder_destroy(decoder);
}

static void moves_print_as_documented(void **state)
{
    (void)state;
    const struct accrete_text nodes[] = {BYTES("7"), BYTES("東\"\\\n\1/")};
    struct accrete_change change = {.seq = 2, .event = 1, .time_us = 1700000000 * ACCRETE_MILLION};
    change.type = ACCRETE_MOVED;
    change.nodes = nodes;
    change.node_count = 2;
    change.to = 1;
    change.last = true;
    expect(change, "{\"seq\":2,\"event\":1,\"time\":1700000000,\"type\":\"moved\","
                   "\"nodes\":[\"7\",\"東\\\"\\\\\\n\\u0001/\"],\"from\":0,\"to\":1,\"last\":true}");

    change.time_us = ACCRETE_TIME_LIMIT_US - 1;
    change.node_count = 1;
    change.from = 2;
    change.by = BYTES("a");
    change.attraction = 1.0 / 30;
    change.last = false;
    expect(change, "{\"seq\":2,\"event\":1,\"time\":99999999999.999999,\"type\":\"moved\",\"nodes\":[\"7\"],"
                   "\"from\":2,\"to\":1,\"by\":\"a\",\"attraction\":0.0333333}");
}

static void the_lives_of_communities_print_as_documented(void **state)
{
    (void)state;
    struct accrete_change change = {.seq = 1, .event = 9, .type = ACCRETE_BORN, .community = 1, .size = 2};
    expect(change, "{\"seq\":1,\"event\":9,\"time\":0,\"type\":\"born\",\"community\":1,\"size\":2}");

    change.type = ACCRETE_SPLIT;
    change.parts = (const uint64_t[]){1, 3};
    change.part_count = 2;
    expect(
        change,
        "{\"seq\":1,\"event\":9,\"time\":0,\"type\":\"split\",\"community\":1,\"parts\":[1,3],\"size\":2}");

    change = (struct accrete_change){.seq = 8, .type = ACCRETE_MERGED, .community = 2, .into = 1, .size = 9};
    expect(change,
           "{\"seq\":8,\"event\":0,\"time\":0,\"type\":\"merged\",\"community\":2,\"into\":1,\"size\":9}");

    change = (struct accrete_change){.seq = 15, .time_us = -500000, .type = ACCRETE_DIED, .community = 3};
    expect(change, "{\"seq\":15,\"event\":0,\"time\":-0.5,\"type\":\"died\",\"community\":3,\"size\":0}");

    change = (struct accrete_change){.seq = UINT64_MAX, .type = ACCRETE_DIED, .community = 3};
    expect(change, "{\"seq\":18446744073709551615,\"event\":0,\"time\":0,\"type\":\"died\",\"community\":3,"
                   "\"size\":0}");
}

static void other_records_are_not_taken_for_changes(void **state)
{
    (void)state;
    const struct accrete_text values[] = {
        {NULL, 0},
        BYTES("[]"),
        BYTES("{\"src\":\"a\",\"dst\":\"b\"}"),
        BYTES("{\"type\":\"born\"}"),
        BYTES("{\"seq\":1,\"type\":\"grew\"}"),
        BYTES("{\"seq\":-1,\"type\":\"born\"}"),
        BYTES("{\"seq\":1,\"type\":\"moved\",\"nodes\":[[\"a\"]]}"),
        BYTES("{\"seq\":1,\"type\":\"moved\",\"nodes\":[\"\xff\"]}"),
        BYTES("{\"seq\":1,\"type\":\"moved\",\"by\":\"a\",\"attraction\":1e999}"),
        BYTES("{\"seq\":1.5,\"type\":\"born\"}"),
        BYTES("{\"seq\":18446744073709551617,\"type\":\"born\"}"),
        BYTES("{\"seq\":1,\"type\":\"born\",\"time\":1e11}"),
        BYTES("\022\001a\032\001b"),
        BYTES("\010\001\030\011"),
    };
    struct record_decoder *decoder = make_decoder(NULL, 0);
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        struct accrete_change change;
        struct accrete_error error;
        assert_int_equal(record_decode_change(decoder, values[i], &change, &error), ACCRETE_BAD_INPUT);
    }
    record_decoder_destroy(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_print_as_documented),
        cmocka_unit_test(the_lives_of_communities_print_as_documented),
        cmocka_unit_test(other_records_are_not_taken_for_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
