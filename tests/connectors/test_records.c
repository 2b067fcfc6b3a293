/* Events as Kafka records. Protobuf is spelled out in bytes, so that a changed field number fails here. */
#include "transcript.h"

#include <math.h>
#include <stdlib.h>

#define EDGE "\022\001a\032\001b"
#define GOOD "{\"src\":\"a\",\"dst\":\"b\"}"

static int set_up(void **state)
{
    *state = make_decoder(NULL, 0);
    return 0;
}

static int tear_down(void **state)
{
    record_decoder_destroy(*state);
    return 0;
}

/* JSON is written here with ' for ". */
static void expect_json(struct record_decoder *decoder, const char *json, const char *pattern)
{
    char text[512];
    size_t length = 0;
    for (; json[length] != '\0'; length++) text[length] = (char)(json[length] == '\'' ? '"' : json[length]);
    assert_matches(transcribe_record(decoder, (struct accrete_text){text, length}), pattern);
}

static void json_comes_alone_or_in_batches(void **state)
{
    expect_json(*state, "\xef\xbb\xbf\n {'op':'add_edge','src':'a','dst':'b','time':5,'weight':2}\n",
                "a>b@5*2");
    expect_json(*state, "[{'op':'add_node','node':'c'},{'op':'REMOVE_NODE','node':'c'}]", "+c | -c");
    expect_json(*state, "{'events':[{'op':'tick','time':'1970-01-01T00:01Z'}," GOOD "]}", "tick@60 | a>b");
    expect_json(*state, GOOD "\n{'op':'remove_edge','src':'a','dst':'b','weight':0}", "a>b | -a>b");
    expect_json(*state, "[]", "");
    expect_json(*state, "{'x':{'src':'no'},'events':[1],'src':'a','dst':'b','time':null,'y':'\\ud800'}",
                "a>b");
    expect_json(*state, "[" GOOD ",{'src':'a'},7,{'op':'x'}," GOOD "]",
                "a>b | !...dst... | !...must be a JSON object... | !unknown op 'x'... | a>b");
}

static void json_ids_come_back_intact_or_are_refused(void **state)
{
    expect_json(*state, "{'src':7,'dst':'007'}", "7>007");
    expect_json(*state, "{'src':9007199254740993,'dst':18446744073709551615}",
                "9007199254740993>18446744073709551615");
    expect_json(*state, "{'src':'東京\\u00e9\\ud83d\\ude00','dst':'\\\\u0000\\'\\\\'}", "東京é😀>\\u0000\"\\");
    expect_json(*state, "{'src':1.0,'dst':'b'}", "!src must be a string or an integer");
    expect_json(*state, "{'src':'a','dst':['b']}", "!dst must be a string or an integer");
    expect_json(*state, "{'src':'a\\u0000b','dst':'b'}", "!src holds a NUL...");
    expect_json(*state, "{'src':'\\'\\ud800','dst':'b'}", "!src holds...surrogate...");
    expect_json(*state, "{'src':'\\ud800\\u0041','dst':'b'}", "!src holds...surrogate...");
    expect_json(*state, "{'src':'\\udc00','dst':'b'}", "!src holds...surrogate...");
    expect_json(*state, "[{'src':'\xff','dst':'b'}," GOOD "]", "!...UTF-8... | a>b");
}

static void a_bad_record_leaves_the_next_alone(void **state)
{
    static const char *const cases[][2] = {
        {"", "!the record is empty"},
        {"{'src':'a','ds", "!bad JSON: it is cut off"},
        {"[" GOOD ",", "!bad JSON: it is cut off"},
        {GOOD " 'x}", "!bad JSON: other text follows its end"},
        {GOOD "12", "!bad JSON: other text follows its end"},
        {"{'src':'a','dst':'b','weight':NaN}", "!bad JSON near byte...:NaN}'..."},
        {"{'source':'a','target':'b'}", "!...--columns..."},
        {"not an event", "!neither JSON nor...'not an event'"},
    };
    assert_matches(transcribe_record(*state, (struct accrete_text){NULL, 0}), "");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_json(*state, cases[i][0], cases[i][1]);
        expect_json(*state, GOOD, "a>b");
    }
}

static void columns_map_paths_and_positions(void **state)
{
    (void)state;
    struct record_decoder *decoder = make_decoder("src=payer.id, dst=to.1.id,time=meta.ts,op=-", 1000000);
    expect_json(decoder, "{'op':'c','payer':{'id':1},'to':[{},{'id':2}],'meta.ts':1500,'weight':3}",
                "1>2@1.5*3");
    expect_json(decoder, "{'payer':1,'to':[{},{'id':2}]}", "!...src...");
    record_decoder_destroy(decoder);

    decoder = make_decoder("src,dst,-,time", 0);
    expect_json(decoder, "['a','b',{'x':1},9,'more']", "a>b@9");
    expect_json(decoder, "[[1,2],[3,4,0,5]]", "1>2 | 3>4@5");
    expect_json(decoder, GOOD, "!--columns lists positions...");
    record_decoder_destroy(decoder);

    static const char *const bad[] = {"", "src", "src,dst,src", "src,dst,when", "src=a,dst", "src=a,src=b"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        struct accrete_error error;
        const struct input_options options = {.columns = bad[i]};
        assert_int_equal(record_decoder_create(&options, &decoder, &error), ACCRETE_BAD_SETTING);
        assert_matches(error.message, "--columns...");
    }
}

static void protobuf_comes_bare_or_framed(void **state)
{
    const struct {
        struct accrete_text value;
        const char *pattern;
    } cases[] = {
        {BYTES(EDGE), "a>b"},
        {BYTES("\010\002\042\001c\060\000"), "+c@0"},
        {BYTES("\172\006" EDGE "\172\000\172\010\010\001" EDGE), "a>b | !...src... | -a>b"},
        {BYTES("\240\001\005" EDGE), "a>b"},
        {BYTES("\240\001\005\172\006" EDGE), "a>b"},
        {BYTES("\0\0\0\0\173\0" EDGE), "a>b"},
        {BYTES("\0\0\0\0\7\2\2\172\006" EDGE), "a>b"},
        {BYTES("\0\0\0\0\7\4\2\200\1" EDGE), "a>b"},
        {BYTES("\1ghijklmnopqrstuv\0" EDGE), "a>b"},
        {BYTES("\0\0\0\0\7" GOOD), "a>b"},
        {BYTES("\0\0\0\0\7"), "!...framing..."},
        {BYTES("\0\0\0\0\7\376\377\377\377\17\2"), "!...framing..."},
        {BYTES(EDGE "\172\006" EDGE), "!...both Event and EventBatch"},
        {BYTES("\010\011" EDGE), "!unknown op number 9"},
        {BYTES("\022\005a"), "!...valid protobuf..."},
        {BYTES("\022\003a\0b\032\001b"), "!...NUL..."},
        {BYTES("\022\001\377\032\001b"), "!...UTF-8..."},
        {BYTES(EDGE "\100\000"), "!weight_millionths must be positive..."},
        {BYTES(EDGE "\060\200\200\200\200\200\200\200\200\200\001"), "!time_us is 10^11 seconds or more..."},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_matches(transcribe_record(*state, cases[i].value), cases[i].pattern);
}

static const char *with_double(struct record_decoder *decoder, char field, double value)
{
    char bytes[sizeof EDGE + sizeof value] = EDGE;
    bytes[sizeof EDGE - 1] = (char)(field << 3 | 1);
    memcpy(bytes + sizeof EDGE, &value, sizeof value);
    return transcribe_record(decoder, (struct accrete_text){bytes, sizeof bytes});
}

static void protobuf_doubles_follow_the_rules_of_text(void **state)
{
    assert_matches(with_double(*state, 7, 19.99), "a>b*19.99");
    assert_matches(with_double(*state, 7, 1e12), "a>b*1000000000000");
    assert_matches(with_double(*state, 7, 0), "!...is 0...");
    assert_matches(with_double(*state, 7, -1), "!...negative...");
    assert_matches(with_double(*state, 7, NAN), "!...not a finite number");
    assert_matches(with_double(*state, 7, INFINITY), "!...not a finite number");
    assert_matches(with_double(*state, 7, 1e308), "!...too large...");
    assert_matches(with_double(*state, 5, 1700000000.123456), "a>b@1700000000.123456");
    assert_matches(with_double(*state, 5, 1700000000123), "!...--time-unit...");
    assert_matches(with_double(*state, 5, NAN), "!time...");
    struct record_decoder *in_ms = make_decoder(NULL, 1000000);
    assert_matches(with_double(in_ms, 5, 1700000000123), "a>b@1700000000.123");
    record_decoder_destroy(in_ms);
}

static void events_survive_both_formats_exactly(void **state)
{
    struct buffer url = {0};
    append_repeated(&url, "https://example.org/", 30);
    const struct accrete_event events[] = {
        {ACCRETE_ADD_EDGE, BYTES("7"), BYTES("007"), ACCRETE_TIME_LIMIT_US - 1, ACCRETE_WEIGHT_MAX - 1},
        {ACCRETE_ADD_EDGE, buffer_text(&url), BYTES("Ω \"\\\n\1"), 0, 1},
        {ACCRETE_REMOVE_EDGE, BYTES("{"), BYTES("18446744073709551615"), -1, ACCRETE_MILLION},
        {ACCRETE_ADD_NODE, BYTES("c"), BYTES(""), ACCRETE_NO_TIME, ACCRETE_MILLION},
        {ACCRETE_REMOVE_NODE, BYTES("c"), BYTES(""), 5, ACCRETE_MILLION},
        {ACCRETE_TICK, BYTES(""), BYTES(""), 0, ACCRETE_MILLION},
        {ACCRETE_DROP_GRAPH, BYTES(""), BYTES(""), 7, ACCRETE_MILLION},
        {ACCRETE_DROP_GRAPH, BYTES(""), BYTES(""), ACCRETE_NO_TIME, ACCRETE_MILLION},
    };
    const size_t total = sizeof events / sizeof *events;
    for (enum record_format format = RECORD_PROTOBUF; format <= RECORD_JSON; format++) {
        struct record_encoder *encoder = record_encoder_create(format);
        for (size_t first = 0; first < total; first++) {
            struct buffer out = {0};
            record_encode_events(encoder, events + first, total - first, &out);
            const struct input_item *items = NULL;
            size_t count = 0;
            struct accrete_error error;
            assert_int_equal(record_decode(*state, buffer_text(&out), &items, &count, &error), ACCRETE_OK);
            assert_int_equal(count, total - first);
            for (size_t i = 0; i < count; i++) {
                const struct accrete_event *got = &items[i].event, *sent = &events[first + i];
                assert_null(items[i].fault);
                assert_true(got->op == sent->op && got->time_us == sent->time_us &&
                            got->weight == sent->weight);
                assert_true(text_equal(got->src, sent->src) && text_equal(got->dst, sent->dst));
            }
            buffer_free(&out);
        }
        record_encoder_destroy(encoder);
    }
    buffer_free(&url);
}

static const char *repeated(struct record_decoder *decoder, const char *text, size_t times)
{
    struct buffer value = {0};
    append_repeated(&value, text, times);
    const char *transcript = transcribe_record(decoder, buffer_text(&value));
    buffer_free(&value);
    return transcript;
}

static void limits_are_named(void **state)
{
    assert_matches(repeated(*state, "[", INPUT_DEPTH_MAX), "!bad JSON: it is cut off");
    assert_matches(repeated(*state, "[", INPUT_DEPTH_MAX + 1), "!...limit of 64 levels");
    assert_matches(repeated(*state, " ", INPUT_RECORD_MAX + 1), "!...limit of 8 MiB");
    assert_matches(repeated(*state, GOOD, INPUT_BATCH_MAX), "a>b | ... | a>b");
    assert_matches(repeated(*state, GOOD, INPUT_BATCH_MAX + 1), "!...limit of 200000 events");
    assert_matches(repeated(*state, "\172\006" EDGE, INPUT_BATCH_MAX), "a>b | ... | a>b");
    assert_matches(repeated(*state, "\172\006" EDGE, INPUT_BATCH_MAX + 1), "!...limit of 200000 events");
    assert_matches(repeated(*state, "\172\002\010\004", INPUT_RECORD_MAX / 4), "!...96 MiB once decoded");
}

static void no_damaged_byte_upsets_the_decoder(void **state)
{
    const struct accrete_text samples[] = {
        BYTES("[{\"src\":\"\\ud83d\\ude00\\\"\",\"dst\":1,\"time\":\"2023-11-14T22:13:20.5+01:00\"}]"),
        BYTES("\0\0\0\0\7\2\2\172\017" EDGE "\071\0\0\0\0\0\0\370\077"),
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        for (size_t trial = 0; trial < samples[i].length * 256; trial++) {
            /* An exact allocation lets the address sanitizer see a read past the end. */
            const size_t length = trial % 2 ? samples[i].length : trial / 256 + 1;
            char *copy = malloc(length);
            assert_non_null(copy);
            memcpy(copy, samples[i].bytes, length);
            copy[trial / 256] = (char)trial;
            transcribe_record(*state, (struct accrete_text){copy, length});
            free(copy);
            expect_json(*state, GOOD, "a>b");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_comes_alone_or_in_batches),
        cmocka_unit_test(json_ids_come_back_intact_or_are_refused),
        cmocka_unit_test(a_bad_record_leaves_the_next_alone),
        cmocka_unit_test(columns_map_paths_and_positions),
        cmocka_unit_test(protobuf_comes_bare_or_framed),
        cmocka_unit_test(protobuf_doubles_follow_the_rules_of_text),
        cmocka_unit_test(events_survive_both_formats_exactly),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(no_damaged_byte_upsets_the_decoder),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
