/* What the libFuzzer targets share. The first byte of an input chooses a variant by its low bits, so that
 * a seed can start with a letter: `@` is 0 and `A` is 1. */
#ifndef ACCRETE_TESTS_FUZZ_H
#define ACCRETE_TESTS_FUZZ_H

#include "support/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each target defines this. */
void fuzz_one(unsigned variant, struct accrete_text input);

_Noreturn void fuzz_fail(const char *file, int line, const char *claim, const char *detail);

#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim, ""))
#define REQUIRE_OK(call, error)                                                                              \
    ((call) == ACCRETE_OK ? (void)0 : fuzz_fail(__FILE__, __LINE__, #call, (error).message))

/* A message must say something, on one line, whatever the input held. */
void require_message(const char *message);

/* Take from the front of the input. A byte past its end is 0. The caller frees a line. */
unsigned take_byte(struct accrete_text *input);
char *take_line(struct accrete_text *input);

/* One of the values that input_options.time_unit_ns can have. */
int64_t time_unit_of(unsigned bits);

/* An engine whose method, direction, repeats, weighting, window and limits go by six bits. */
struct accrete *engine_of(unsigned bits);

struct path {
    char text[32];
};

struct path path_of(int descriptor);
int file_holding(struct accrete_text contents); /* In memory. The caller closes it. */

/* Write a change in both formats, and require each to read back the same. */
accrete_change_visitor require_change_round_trip;

#endif
