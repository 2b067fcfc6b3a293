/* Filling in an accrete_error. */
#ifndef ACCRETE_SUPPORT_ERROR_H
#define ACCRETE_SUPPORT_ERROR_H

#include "accrete.h"

/* The arguments may point into the message that is being replaced, to put a place in front of a cause. */
__attribute__((format(printf, 2, 3))) void error_format(struct accrete_error *error, const char *format, ...);

/* Write the message and yield `status`. A macro, so that static analysis sees which status comes back. */
#define error_set(error, status, ...) (error_format((error), __VA_ARGS__), (status))
#define error_no_memory(error) error_set((error), ACCRETE_NO_MEMORY, "out of memory")

/* Return a failed call's status from the calling function. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const enum accrete_status tried = (call);                                                            \
        if (tried != ACCRETE_OK) return tried;                                                               \
    } while (0)

struct quoted {
    char text[272];
};

/* Users' text made safe for a message: in quotes, cut if long, and with control characters and broken
 * UTF-8 escaped. Use as `quote(text).text`. */
struct quoted quote(struct accrete_text text);

#endif
