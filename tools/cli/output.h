/* Data on its way to stdout: buffered, and with write errors reported. One thread at a time. */
#ifndef ACCRETE_CLI_OUTPUT_H
#define ACCRETE_CLI_OUTPUT_H

#include "options.h"

/* Write out and empty `pending`. Fails if it ran out of memory or stdout refuses. */
enum accrete_status output_flush(struct buffer *pending, struct accrete_error *error);

/* The same for another open file, which messages call `name`. */
enum accrete_status output_flush_to(int descriptor, const char *name, struct buffer *pending,
                                    struct accrete_error *error);

/* As output_flush, but only once enough has gathered to be worth a write. */
enum accrete_status output_flush_if_full(struct buffer *pending, struct accrete_error *error);

/* Prints changes as JSON Lines. Finish with output_flush(&printer->pending). */
struct change_printer {
    struct record_encoder *encoder;
    struct change_filter filter;
    struct accrete_text graph; /* Unless empty, the field "graph" of the lines that follow. */
    struct buffer pending;
};

/* `filter` may be NULL. Call change_printer_close whatever this returns. */
enum accrete_status change_printer_open(struct change_printer *printer, const struct change_filter *filter,
                                        struct accrete_error *error);
void change_printer_close(struct change_printer *printer);

/* Print the change if the filter lets it through. The context is the printer. */
accrete_change_visitor change_printer_print;

#endif
