/* Running the decoders and writing down what they yield. */
#include "transcript.h"

#include "codec/decimal.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct buffer transcript;

void assert_matches(const char *transcript_text, const char *pattern)
{
    const char *text = transcript_text;
    const char *piece = pattern;
    bool matches = true;
    for (const char *gap = NULL; matches && (gap = strstr(piece, "...")) != NULL; piece = gap + 3) {
        const size_t length = (size_t)(gap - piece);
        const char *found = memmem(text, strlen(text), piece, length);
        matches = found != NULL && (piece != pattern || found == text);
        if (matches) text = found + length;
    }
    if (piece != pattern && strlen(text) > strlen(piece)) text += strlen(text) - strlen(piece);
    if (!matches || strcmp(text, piece) != 0) fail_msg("got\n%.600s\nexpected\n%s", transcript_text, pattern);
}

static void put(const char *text)
{
    buffer_append(&transcript, text, strlen(text));
}

static void put_number(const char *mark, int64_t millionths)
{
    char digits[DECIMAL_MAX];
    decimal_write_millionths(digits, millionths);
    put(mark);
    put(digits);
}

static void put_item(const struct input_item *item)
{
    static const char *const marks[] = {"", "-", "+", "-", "tick", "drop"};
    const struct accrete_event *event = &item->event;
    struct accrete_error error;
    /* A user sees the engine's check as part of decoding. */
    if (item->fault != NULL || accrete_event_check(event, &error) != ACCRETE_OK) {
        put("!");
        put(item->fault ? item->fault : error.message);
        return;
    }
    buffer_append(&transcript, item->graph.bytes, item->graph.length);
    if (item->graph.length > 0) put("/");
    put(marks[event->op]);
    buffer_append(&transcript, event->src.bytes, event->src.length);
    if (event->dst.length > 0) put(">");
    buffer_append(&transcript, event->dst.bytes, event->dst.length);
    if (event->time_us != ACCRETE_NO_TIME) put_number("@", event->time_us);
    if (event->weight != ACCRETE_MILLION) put_number("*", event->weight);
}

static void separate(void)
{
    if (transcript.length > 0) put(" | ");
}

static const char *finish(void)
{
    buffer_append(&transcript, "", 1);
    assert_false(transcript.failed);
    transcript.length = 0;
    return transcript.bytes;
}

const char *transcribe_item(const struct input_item *item)
{
    put_item(item);
    return finish();
}

const char *transcribe_record(struct record_decoder *decoder, struct accrete_text value)
{
    const struct input_item *items = NULL;
    size_t count = 0;
    struct accrete_error error;
    assert_int_equal(record_decode(decoder, value, &items, &count, &error), ACCRETE_OK);
    for (size_t i = 0; i < count; i++) {
        separate();
        put_item(&items[i]);
    }
    return finish();
}

const char *transcribe_file(struct accrete_text contents, struct reading reading)
{
    const int file = memfd_create("trace", 0);
    assert_int_equal(write(file, contents.bytes, contents.length), contents.length);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);

    struct trace *trace = NULL;
    struct accrete_error error;
    struct trace_entry entry;
    enum accrete_status status = trace_open(path, &reading.options, reading.sort, &trace, &error);
    while (status == ACCRETE_OK && (status = trace_next(trace, 0, &entry, &error)) == ACCRETE_OK &&
           entry.step != TRACE_END) {
        assert_int_equal(entry.step, TRACE_ITEM);
        separate();
        if (reading.with_lines) {
            put_number("", (int64_t)entry.line * ACCRETE_MILLION);
            put(":");
        }
        put_item(&entry.item);
    }
    if (status == ACCRETE_OK) {
        assert_true(trace_progress(trace) > 0.999 && trace_progress(trace) <= 1);
    } else {
        separate();
        put("FAILED ");
        put(error.message);
    }
    trace_close(trace);
    close(file);
    return finish();
}

struct record_decoder *make_decoder(const char *columns, int64_t time_unit_ns)
{
    struct record_decoder *decoder = NULL;
    struct accrete_error error;
    const struct input_options options = {.columns = columns, .time_unit_ns = time_unit_ns};
    assert_int_equal(record_decoder_create(&options, &decoder, &error), ACCRETE_OK);
    return decoder;
}

void append_repeated(struct buffer *buffer, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++) buffer_append(buffer, text, strlen(text));
}
