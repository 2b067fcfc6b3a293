/* A file that a command was told to write, or stdout. A name that ends in .gz or .zst is compressed. */
#ifndef ACCRETE_CLI_DESTINATION_H
#define ACCRETE_CLI_DESTINATION_H

#include "trace/packer.h"

/* Set `path` and zero the rest. NULL and "-" are stdout. */
struct destination {
    const char *path;
    int descriptor;
    bool opened, emptied;
    struct packer *packer; /* NULL for plain text, and once finished. */
    struct buffer packed;
};

bool destination_is_stdout(const struct destination *destination);

/* An existing file keeps its contents until the first write, so a command that fails before loses nothing. */
enum accrete_status destination_open(struct destination *destination, struct accrete_error *error);

/* Whether writing would overwrite the regular file at `path`, which may be NULL. */
bool destination_overwrites(const struct destination *destination, const char *path);

/* Write out and empty `pending`. The context is the destination. */
enum accrete_status destination_write(void *context, struct buffer *pending, struct accrete_error *error);

/* Write the end of a compressed file. Closing does it too, so this is for those who sync in between. */
enum accrete_status destination_finish(struct destination *destination, struct accrete_error *error);

/* Returns `status`, or a failure to close if that was OK. */
enum accrete_status destination_close(struct destination *destination, enum accrete_status status,
                                      struct accrete_error *error);

#endif
