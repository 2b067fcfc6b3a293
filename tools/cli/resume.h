/* Telling whether a trace starts with what a store has already consumed, so that nothing is applied twice.
 *
 * Parsed items are compared, not bytes: compressing a file, or changing its comments or line ends, leaves
 * it the same trace.
 */
#ifndef ACCRETE_CLI_RESUME_H
#define ACCRETE_CLI_RESUME_H

#include "options.h"
#include "pipeline/batch.h"
#include "trace/trace.h"

#include <stdatomic.h>

/* Stands for a sequence of items. Zeroed, it is the empty one. */
struct fingerprint {
    uint64_t count, hash;
};

/* What came of a last line that had no line break, and so may have been read half-written. */
enum cut { CUT_NONE, CUT_SKIPPED, CUT_APPLIED };

struct trace_position {
    struct fingerprint all;    /* Everything that the store has consumed. */
    struct fingerprint latest; /* The part of that which came from the latest input. */
    uint64_t skipped;          /* Bad lines that were passed over. */
    enum cut cut;              /* Of the last item. */
    uint64_t hash_before_cut;  /* Of `latest` without that item. */
};

/* An item reaches a position in two steps, so that the usual case costs the engine's thread nothing.
 * The reading thread stamps each item, on a copy of the position that runs ahead. */
uint64_t trace_position_stamp(struct trace_position *ahead, const struct input_item *item);

/* The engine's thread then advances by the stamps, which are the details of the origins. */
void trace_position_advance(struct trace_position *position, const struct batch_origin *origins,
                            size_t count);

void trace_position_write(const struct trace_position *position, struct buffer *out);

/* A new store gives a zeroed position, and one that was fed from Kafka is refused. */
enum accrete_status trace_position_read(const struct accrete_store *store, const char *directory,
                                        struct trace_position *position, struct accrete_error *error);

/* Open the trace that the options name. With a store, a line that is still being written is left for a later
 * run, since an event cannot be taken back. */
enum accrete_status open_resumable(const struct options *options, struct trace **trace,
                                   struct accrete_error *error);

/* Move a trace that was just opened to its first new item, opening it again if need be, and make
 * position->latest stand for the items before that one. Refuses other input unless --append allows it.
 * Once `stop` is set it returns OK early, and the trace must not be applied. */
enum accrete_status resume_trace(struct trace **trace, struct trace_position *position,
                                 const struct options *options, const atomic_bool *stop,
                                 struct accrete_error *error);

#endif
