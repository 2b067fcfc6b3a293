/* Where a trace's bytes come from: gzip, zstd, live pipes, and input larger than the reader's window. */
#include "transcript.h"

#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

static void append_gzipped(struct buffer *out, struct accrete_text text)
{
    z_stream zlib = {.next_in = (Bytef *)text.bytes, .avail_in = (uInt)text.length};
    assert_int_equal(deflateInit2(&zlib, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    zlib.avail_out = (uInt)deflateBound(&zlib, text.length);
    assert_true(buffer_reserve(out, zlib.avail_out));
    zlib.next_out = (Bytef *)out->bytes + out->length;
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    out->length += zlib.total_out;
    deflateEnd(&zlib);
}

static void gzip_members_are_joined_and_damage_is_an_error(void **state)
{
    (void)state;
    const struct reading plain = {0};
    struct buffer file = {0};
    append_gzipped(&file, text_of("1 2\n3 4"));
    const size_t first = file.length;
    append_gzipped(&file, text_of("4\n5 6"));
    assert_matches(transcribe_file(buffer_text(&file), plain), "1>2 | 3>44 | 5>6");
    for (size_t length = first + 1; length < file.length; length++)
        assert_matches(transcribe_file((struct accrete_text){file.bytes, length}, plain),
                       "1>2 | ...truncated");
    buffer_append(&file, "\0\0\0", 3);
    assert_matches(transcribe_file(buffer_text(&file), plain), "1>2 | 3>44 | 5>6");
    file.bytes[first - 6] ^= 1;
    assert_matches(transcribe_file(buffer_text(&file), plain), "FAILED ...damaged...");
    buffer_free(&file);
}

static void append_zstd(struct buffer *out, struct accrete_text text)
{
    const size_t room = ZSTD_compressBound(text.length);
    assert_true(buffer_reserve(out, room));
    out->length += ZSTD_compress(out->bytes + out->length, room, text.bytes, text.length, 1);
}

static void zstd_frames_are_joined_and_damage_is_an_error(void **state)
{
    (void)state;
    const struct reading plain = {0};
    struct buffer file = {0};
    buffer_append(&file, "P*M\x18\1\0\0\0x", 9);
    append_zstd(&file, text_of("1 2\n3 4"));
    const size_t first = file.length;
    append_zstd(&file, text_of("4\n5 6"));
    assert_matches(transcribe_file(buffer_text(&file), plain), "1>2 | 3>44 | 5>6");
    for (size_t length = first + 1; length < file.length; length++)
        assert_matches(transcribe_file((struct accrete_text){file.bytes, length}, plain),
                       "1>2 | ...truncated");
    file.bytes[first] ^= 0x40;
    assert_matches(transcribe_file(buffer_text(&file), plain), "1>2 | FAILED ...zstd stream is damaged...");
    assert_matches(transcribe_file(BYTES("\x28\xb5\x2f\xfd\0\xa0\0\0\0"), plain), "FAILED ...--long=31...");
    assert_matches(transcribe_file(BYTES("( )"), plain), "(>)");
    assert_matches(transcribe_file(BYTES("P*"), plain), "!...'P*' has only one column");
    buffer_free(&file);
}

static void rows_may_straddle_any_read(void **state)
{
    (void)state;
    struct buffer file = {0}, zipped = {0}, expected = {0};
    append_repeated(&file, "src,dst\n", 1);
    append_repeated(&file, "\"a\nb\",cd\r\ne,fg\n", 150000);
    append_gzipped(&zipped, buffer_text(&file));
    append_repeated(&expected, "a\nb>cd | e>fg | ", 150000);
    expected.bytes[expected.length - 3] = '\0';
    assert_true(strcmp(transcribe_file(buffer_text(&file), (struct reading){0}), expected.bytes) == 0);
    assert_true(strcmp(transcribe_file(buffer_text(&zipped), (struct reading){0}), expected.bytes) == 0);
    buffer_clear(&zipped);
    append_zstd(&zipped, buffer_text(&file));
    assert_true(strcmp(transcribe_file(buffer_text(&zipped), (struct reading){0}), expected.bytes) == 0);
    buffer_free(&file);
    buffer_free(&zipped);
    buffer_free(&expected);
}

static void expect_long(const char *before, const char *unit, size_t times, const char *after,
                        const char *pattern)
{
    struct buffer file = {0};
    append_repeated(&file, before, 1);
    append_repeated(&file, unit, times);
    append_repeated(&file, after, 1);
    assert_matches(transcribe_file(buffer_text(&file), (struct reading){.with_lines = true}), pattern);
    buffer_free(&file);
}

static void a_line_over_a_limit_is_one_fault(void **state)
{
    (void)state;
    expect_long("a b\nc", " ", INPUT_LINE_MAX - 2, "d\ne f", "1:a>b | 2:c>d | 3:e>f");
    expect_long("a b\nc", " ", INPUT_LINE_MAX - 1, "d\ne f", "1:a>b | 2:!...limit of 1 MiB | 3:e>f");
    expect_long("", "xyz", INPUT_LINE_MAX, "\na b\n", "1:!the line is over the limit of 1 MiB | 2:a>b");
    expect_long("a b\n", "xyz", INPUT_LINE_MAX, "", "1:a>b | 2:!the line is over the limit of 1 MiB");
    expect_long("1,2\n", "x,", 5000, "\nc,d", "1:1>2 | 2:!...limit of 4096 columns | 3:c>d");
    expect_long("1,2\n\"c,d\n", "\n", 2 * (size_t)INPUT_LINE_MAX, "e,f",
                "1:1>2 | 2:!...never closed... | 2097155:e>f");
}

/* Write to the pipe, and see what the trace then yields without waiting. */
static const char *feed(struct trace *trace, int pipe_end, const char *text)
{
    static struct accrete_error error;
    struct trace_entry entry;
    if (*text != '\0') assert_int_equal(write(pipe_end, text, strlen(text)), strlen(text));
    if (trace_next(trace, 0, &entry, &error) != ACCRETE_OK) return error.message;
    if (entry.step == TRACE_ITEM) return transcribe_item(&entry.item);
    return entry.step == TRACE_WAITING ? "waiting" : "end";
}

static struct trace *open_piped(bool sort, int *pipe_end)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    *pipe_end = ends[1];
    struct trace *trace = NULL;
    struct accrete_error error;
    assert_int_equal(trace_open("-", &(struct input_options){0}, sort, &trace, &error), ACCRETE_OK);
    assert_false(trace_is_rereadable(trace));
    assert_true(trace_progress(trace) < 0);
    return trace;
}

static void a_pipe_yields_each_line_as_it_comes(void **state)
{
    (void)state;
    int end = -1;
    struct trace *trace = open_piped(false, &end);
    assert_matches(feed(trace, end, ""), "waiting");
    assert_matches(feed(trace, end, "a b"), "waiting");
    assert_matches(feed(trace, end, " 1\n"), "a>b@1");
    assert_matches(feed(trace, end, "\"c\n"), "waiting");
    assert_matches(feed(trace, end, "\" d 2\n"), "c\n>d@2");
    assert_matches(feed(trace, end, "e f 0.5\n"), "stdin:4: ...--columns src,dst,weight...");
    close(end);
    trace_close(trace);
}

static void zstd_is_recognised_on_a_slow_pipe(void **state)
{
    (void)state;
    int end = -1;
    struct buffer file = {0};
    append_zstd(&file, text_of("a b\n"));
    struct trace *trace = open_piped(false, &end);
    for (size_t i = 0; i < file.length; i++) {
        assert_int_equal(write(end, &file.bytes[i], 1), 1);
        assert_matches(feed(trace, end, ""), i + 1 < file.length ? "waiting" : "a>b");
    }
    close(end);
    assert_matches(feed(trace, end, ""), "end");
    trace_close(trace);
    buffer_free(&file);
}

static void a_sorted_pipe_waits_for_its_end(void **state)
{
    (void)state;
    int end = -1;
    struct trace *trace = open_piped(true, &end);
    assert_matches(feed(trace, end, "a b 2\nc d 1"), "waiting");
    close(end);
    assert_matches(feed(trace, end, ""), "c>d@1");
    assert_matches(feed(trace, end, ""), "a>b@2");
    assert_matches(feed(trace, end, ""), "end");
    trace_close(trace);
}

static void a_wrong_path_is_named(void **state)
{
    (void)state;
    struct trace *trace = NULL;
    struct accrete_error error;
    const struct input_options options = {0};
    assert_int_equal(trace_open("no-such-trace", &options, false, &trace, &error), ACCRETE_FAILED);
    assert_matches(error.message, "cannot open no-such-trace: No such file...");
    assert_int_equal(trace_open(".", &options, false, &trace, &error), ACCRETE_FAILED);
    assert_matches(error.message, "...directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_members_are_joined_and_damage_is_an_error),
        cmocka_unit_test(zstd_frames_are_joined_and_damage_is_an_error),
        cmocka_unit_test(zstd_is_recognised_on_a_slow_pipe),
        cmocka_unit_test(rows_may_straddle_any_read),
        cmocka_unit_test(a_line_over_a_limit_is_one_fault),
        cmocka_unit_test(a_pipe_yields_each_line_as_it_comes),
        cmocka_unit_test(a_sorted_pipe_waits_for_its_end),
        cmocka_unit_test(a_wrong_path_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
