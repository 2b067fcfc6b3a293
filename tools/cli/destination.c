/* Opening, writing and closing an output file. */
#include "destination.h"

#include "output.h"
#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static enum accrete_status refuse(const struct destination *destination, struct accrete_error *error)
{
    return error_set(error, ACCRETE_FAILED, "cannot write to %s: %s", destination->path, strerror(errno));
}

bool destination_is_stdout(const struct destination *destination)
{
    return destination->path == NULL || strcmp(destination->path, "-") == 0;
}

enum accrete_status destination_open(struct destination *destination, struct accrete_error *error)
{
    destination->descriptor = STDOUT_FILENO;
    if (destination_is_stdout(destination)) return ACCRETE_OK;
    TRY(packer_create(destination->path, &destination->packer, error));
    destination->descriptor = open(destination->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    destination->opened = destination->descriptor >= 0;
    if (!destination->opened) return refuse(destination, error);
    return ACCRETE_OK;
}

bool destination_overwrites(const struct destination *destination, const char *path)
{
    struct stat own, other;
    return path != NULL && fstat(destination->descriptor, &own) == 0 && S_ISREG(own.st_mode) &&
           stat(path, &other) == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

static enum accrete_status write_out(struct destination *destination, struct buffer *bytes,
                                     struct accrete_error *error)
{
    /* EINVAL: it is a pipe or a device, and has no length. */
    if (!destination->emptied && ftruncate(destination->descriptor, 0) != 0 && errno != EINVAL)
        return refuse(destination, error);
    destination->emptied = true;
    return output_flush_to(destination->descriptor, destination->path, bytes, error);
}

enum accrete_status destination_write(void *context, struct buffer *pending, struct accrete_error *error)
{
    struct destination *destination = context;
    if (!destination->opened) return output_flush(pending, error);
    if (destination->packer == NULL) return write_out(destination, pending, error);
    if (pending->failed) return error_no_memory(error);
    packer_pack(destination->packer, buffer_text(pending), false, &destination->packed);
    pending->length = 0;
    return write_out(destination, &destination->packed, error);
}

enum accrete_status destination_finish(struct destination *destination, struct accrete_error *error)
{
    if (destination->packer == NULL) return ACCRETE_OK;
    packer_pack(destination->packer, text_of(""), true, &destination->packed);
    packer_destroy(destination->packer);
    destination->packer = NULL;
    return write_out(destination, &destination->packed, error);
}

enum accrete_status destination_close(struct destination *destination, enum accrete_status status,
                                      struct accrete_error *error)
{
    /* After a failure the end is left off, so that readers see that the file is cut short. */
    if (status == ACCRETE_OK) status = destination_finish(destination, error);
    packer_destroy(destination->packer);
    buffer_free(&destination->packed);
    if (destination->opened && close(destination->descriptor) != 0 && status == ACCRETE_OK)
        return refuse(destination, error);
    return status;
}
