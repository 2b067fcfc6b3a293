/* Telling whether a trace starts with what a store has already consumed, so that nothing is applied twice.
 *
 * Parsed items are compared, not bytes: compressing a file, or changing its comments or line ends, leaves
 * it the same trace.
 */
#ifndef ACCRETE_CLI_RESUME_H
#define ACCRETE_CLI_RESUME_H

#include "options.h"
#include "trace/trace.h"

#include <stdatomic.h>

/* Stands for a sequence of items. Zeroed, it is the empty one. */
struct fingerprint {
    uint64_t count, hash;
};

struct trace_position {
    struct fingerprint all;    /* Everything that the store has consumed. */
    struct fingerprint latest; /* The part of that which came from the latest input. */
    uint64_t skipped;          /* Bad lines that were passed over. */
};

uint64_t item_digest(const struct input_item *item);
void fingerprint_extend(struct fingerprint *fingerprint, uint64_t digest);

void trace_position_write(const struct trace_position *position, struct buffer *out);

/* A new store gives a zeroed position, and one that was fed from Kafka is refused. */
enum accrete_status trace_position_read(const struct accrete_store *store, const char *directory,
                                        struct trace_position *position, struct accrete_error *error);

/* Move a trace that was just opened to its first new item, opening it again if need be, and make
 * position->latest stand for the items before that one. Refuses other input unless --append allows it.
 * Once `stop` is set it returns OK early, and the trace must not be applied. */
enum accrete_status resume_trace(struct trace **trace, struct trace_position *position,
                                 const struct options *options, const atomic_bool *stop,
                                 struct accrete_error *error);

#endif
