/* The entry point of every fuzz target, and their common checks. */
#include "fuzz.h"

#include "codec/record.h"
#include "engine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0) fuzz_one(data[0] % 64U, (struct accrete_text){(const char *)data + 1, size - 1});
    return 0;
}

void fuzz_fail(const char *file, int line, const char *claim, const char *detail)
{
    fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, claim, detail);
    abort();
}

void require_message(const char *message)
{
    REQUIRE(*message != '\0');
    for (const char *next = message; *next != '\0'; next++) {
        if ((unsigned char)*next < ' ') fuzz_fail(__FILE__, __LINE__, "no control characters", message);
    }
}

unsigned take_byte(struct accrete_text *input)
{
    if (input->length == 0) return 0;
    input->length--;
    return (unsigned char)*input->bytes++;
}

char *take_line(struct accrete_text *input)
{
    const char *start = input->bytes;
    size_t length = 0;
    while (input->length > 0 && take_byte(input) != '\n') length++;
    char *line = strndup(start, length);
    REQUIRE(line != NULL);
    return line;
}

int64_t time_unit_of(unsigned bits)
{
    static const int64_t units[] = {0, 1000000, 1000, 1};
    return units[bits % 4];
}

struct accrete *engine_of(unsigned bits)
{
    struct accrete_settings settings = accrete_default_settings();
    if (bits & 1U) settings.method = ACCRETE_PAPER;
    if (bits & 2U) settings.repeats = ACCRETE_SUM;
    if (bits & 4U) settings.window_us = 10 * ACCRETE_MILLION;
    settings.directed = (bits & 8U) != 0;
    settings.unweighted = (bits & 16U) != 0;
    struct accrete *engine = NULL;
    struct accrete_error error;
    REQUIRE_OK(accrete_create(&settings, &engine, &error), error);
    if (bits & 32U) engine_set_limits(engine, 4, 16);
    return engine;
}

struct path path_of(int descriptor)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "/dev/fd/%d", descriptor);
    return path;
}

int file_holding(struct accrete_text contents)
{
    const int file = memfd_create("fuzz", 0);
    REQUIRE(file >= 0 && write(file, contents.bytes, contents.length) == (ssize_t)contents.length);
    return file;
}

static void require_same_change(const struct accrete_change *a, const struct accrete_change *b)
{
    REQUIRE(a->seq == b->seq && a->event == b->event && a->time_us == b->time_us);
    REQUIRE(a->type == b->type && a->last == b->last);
    if (a->type == ACCRETE_MOVED) {
        REQUIRE(a->from == b->from && a->to == b->to && a->node_count == b->node_count);
        for (size_t i = 0; i < a->node_count; i++) REQUIRE(text_equal(a->nodes[i], b->nodes[i]));
        REQUIRE(text_equal(a->by, b->by));
        /* JSON keeps six digits. */
        REQUIRE(a->by.length == 0 || fabs(a->attraction - b->attraction) <= 1e-5 * fabs(a->attraction));
        return;
    }
    REQUIRE(a->community == b->community && a->size == b->size);
    REQUIRE(a->type != ACCRETE_MERGED || a->into == b->into);
    if (a->type != ACCRETE_SPLIT) return;
    REQUIRE(a->part_count == b->part_count);
    for (size_t i = 0; i < a->part_count; i++) REQUIRE(a->parts[i] == b->parts[i]);
}

enum accrete_status require_change_round_trip(void *context, const struct accrete_change *change,
                                              struct accrete_error *error)
{
    (void)context;
    struct record_decoder *decoder = NULL;
    REQUIRE_OK(record_decoder_create(&(struct input_options){0}, &decoder, error), *error);
    for (enum record_format format = RECORD_PROTOBUF; format <= RECORD_JSON; format++) {
        struct record_encoder *encoder = record_encoder_create(format);
        struct buffer value = {0};
        struct accrete_change copy;
        record_encode_change(encoder, change, &value);
        REQUIRE_OK(record_decode_change(decoder, buffer_text(&value), &copy, error), *error);
        require_same_change(change, &copy);
        buffer_free(&value);
        record_encoder_destroy(encoder);
    }
    record_decoder_destroy(decoder);
    return ACCRETE_OK;
}
