/* Writes a draft beside the target, and renames it. */
#include "whole_file.h"

#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static enum accrete_status refuse(const struct whole_file *file, struct accrete_error *error)
{
    return error_set(error, ACCRETE_FAILED, "cannot write to %s: %s", file->destination.path,
                     strerror(errno));
}

static mode_t mode_of_a_new_file(void)
{
    const mode_t mask = umask(0);
    (void)umask(mask);
    return 0666U & ~mask;
}

enum accrete_status whole_file_open(struct whole_file *file, const char *path, struct accrete_error *error)
{
    struct destination *destination = &file->destination;
    *destination = (struct destination){.path = path};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (destination_is_stdout(destination) || *path == '\0' || (exists && !S_ISREG(old.st_mode)))
        return destination_open(destination, error);

    TRY(packer_create(path, &destination->packer, error));
    /* A link stays, and the file that it leads to is replaced. */
    if (exists ? access(path, W_OK) != 0 || realpath(path, file->target) == NULL : errno != ENOENT)
        return refuse(file, error);
    if (!exists) (void)snprintf(file->target, sizeof file->target, "%s", path);
    (void)snprintf(file->draft, sizeof file->draft, "%s.partial-XXXXXX", file->target);
    destination->descriptor = mkostemp(file->draft, O_CLOEXEC);
    destination->opened = destination->descriptor >= 0;
    if (!destination->opened) return refuse(file, error);
    /* Some file systems have no modes. */
    (void)fchmod(destination->descriptor, exists ? old.st_mode & 0777U : mode_of_a_new_file());
    return ACCRETE_OK;
}

enum accrete_status whole_file_close(struct whole_file *file, enum accrete_status status,
                                     struct accrete_error *error)
{
    struct destination *destination = &file->destination;
    if (!destination->opened || file->draft[0] == '\0') return destination_close(destination, status, error);
    if (status == ACCRETE_OK) status = destination_finish(destination, error);
    if (status == ACCRETE_OK && fsync(destination->descriptor) != 0) status = refuse(file, error);
    status = destination_close(destination, status, error);
    if (status == ACCRETE_OK && rename(file->draft, file->target) != 0) status = refuse(file, error);
    if (status != ACCRETE_OK) (void)unlink(file->draft);
    return status;
}
