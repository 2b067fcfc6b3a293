/* Writing to stdout, and filtering and printing changes. */
#include "output.h"

#include "support/error.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { FLUSH_BYTES = 128 * 1024 };

enum accrete_status output_flush(struct buffer *pending, struct accrete_error *error)
{
    return output_flush_to(STDOUT_FILENO, "standard output", pending, error);
}

enum accrete_status output_flush_to(int descriptor, const char *name, struct buffer *pending,
                                    struct accrete_error *error)
{
    if (pending->failed) return error_no_memory(error);
    const size_t length = pending->length;
    pending->length = 0;
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(descriptor, pending->bytes + done, length - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) { /* The parent process left the pipe non-blocking. */
            (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return error_set(error, ACCRETE_FAILED, "cannot write to %s: %s", name, strerror(errno));
        }
    }
    return ACCRETE_OK;
}

enum accrete_status output_flush_if_full(struct buffer *pending, struct accrete_error *error)
{
    return pending->length < FLUSH_BYTES && !pending->failed ? ACCRETE_OK : output_flush(pending, error);
}

enum accrete_status change_printer_open(struct change_printer *printer, const struct change_filter *filter,
                                        struct accrete_error *error)
{
    *printer = (struct change_printer){.encoder = record_encoder_create(RECORD_JSON)};
    if (filter != NULL) printer->filter = *filter;
    return printer->encoder != NULL ? ACCRETE_OK : error_no_memory(error);
}

void change_printer_close(struct change_printer *printer)
{
    if (printer->encoder != NULL) record_encoder_destroy(printer->encoder);
    buffer_free(&printer->pending);
}

enum accrete_status change_printer_print(void *context, const struct accrete_change *change,
                                         struct accrete_error *error)
{
    struct change_printer *printer = context;
    if (!change_filter_passes(&printer->filter, change)) return ACCRETE_OK;
    record_encode_graph_change(printer->encoder, printer->graph, change, &printer->pending);
    buffer_append(&printer->pending, "\n", 1);
    return output_flush_if_full(&printer->pending, error);
}
