/* Decoded items as short text, so that a test can state the whole result that it expects.
 *
 * An event reads `a>b`, `-a>b`, `+a`, `-a`, `tick` or `drop`, after `graph/` if it has one, then `@time` and
 * `*weight` where they are not the defaults. A fault reads `!cause`, and a failure `FAILED message`. Items
 * are joined by " | ". */
#ifndef ACCRETE_TESTS_TRANSCRIPT_H
#define ACCRETE_TESTS_TRANSCRIPT_H

#include "codec/record.h"
#include "trace/trace.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A string literal that may hold NULs. */
#define BYTES(literal) ((struct accrete_text){(literal), sizeof(literal) - 1})

/* `*` is no wildcard, but "..." stands for any text. */
void assert_matches(const char *transcript, const char *pattern);

/* Each result is valid until the next call. */
const char *transcribe_item(const struct input_item *item);
const char *transcribe_record(struct record_decoder *decoder, struct accrete_text value);

struct reading {
    struct input_options options;
    bool sort;
    bool with_lines; /* Put `line:` before each item. */
};

const char *transcribe_file(struct accrete_text contents, struct reading reading);

struct record_decoder *make_decoder(const char *columns, int64_t time_unit_ns);
void append_repeated(struct buffer *buffer, const char *text, size_t times);

#endif
