/* A destination that gets its name only once it is complete. */
#ifndef ACCRETE_CLI_WHOLE_FILE_H
#define ACCRETE_CLI_WHOLE_FILE_H

#include "destination.h"

#include <limits.h>

/* A zeroed one counts as closed. */
struct whole_file {
    struct destination destination;
    char target[PATH_MAX];
    char draft[PATH_MAX + sizeof ".partial-XXXXXX"]; /* Empty for stdout, a pipe or a device. */
};

/* Call it before starting threads. Close the file whatever this returns. */
enum accrete_status whole_file_open(struct whole_file *file, const char *path, struct accrete_error *error);

/* If `status` is OK, sync the file and give it its name. If not, remove it, and leave any older file of that
 * name as it was. Returns `status`, or its own failure. */
enum accrete_status whole_file_close(struct whole_file *file, enum accrete_status status,
                                     struct accrete_error *error);

#endif
