/* Stand-ins for the C library's memory and file functions. */
#include "fault.h"
#include "plan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved. */

void *malloc(size_t bytes)
{
    INTERPOSE(malloc, NULL, bytes);
}

void *calloc(size_t count, size_t bytes)
{
    INTERPOSE(calloc, NULL, count, bytes);
}

void *realloc(void *block, size_t bytes)
{
    INTERPOSE(realloc, NULL, block, bytes);
}

int posix_memalign(void **block, size_t alignment, size_t bytes)
{
    INTERPOSE(posix_memalign, ENOMEM, block, alignment, bytes);
}

char *strdup(const char *text)
{
    INTERPOSE(strdup, NULL, text);
}

static atomic_long mapped_bytes;

long fault_mapped_bytes(void)
{
    return mapped_bytes;
}

static void *count_mapping(void *block, long growth)
{
    if (block != MAP_FAILED) mapped_bytes += growth;
    return block;
}

static void *map(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    INTERPOSE(mmap, MAP_FAILED, address, bytes, protection, flags, file, offset);
}

static void *remap(void *block, size_t old_bytes, size_t new_bytes, int flags)
{
    INTERPOSE(mremap, MAP_FAILED, block, old_bytes, new_bytes, flags);
}

void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    return count_mapping(map(address, bytes, protection, flags, file, offset), (long)bytes);
}

/* MREMAP_FIXED, which takes a fifth argument, is not passed on. */
void *mremap(void *block, size_t old_bytes, size_t new_bytes, int flags, ...)
{
    if ((flags & MREMAP_FIXED) != 0) abort();
    return count_mapping(remap(block, old_bytes, new_bytes, flags), (long)new_bytes - (long)old_bytes);
}

int munmap(void *block, size_t bytes)
{
    if (block != NULL) mapped_bytes -= (long)bytes;
    return REAL(munmap)(block, bytes);
}

int fallocate(int file, int mode, off_t offset, off_t bytes)
{
    INTERPOSE(fallocate, -1, file, mode, offset, bytes);
}

int fdatasync(int file)
{
    INTERPOSE(fdatasync, -1, file);
}

int fsync(int file)
{
    INTERPOSE(fsync, -1, file);
}

int ftruncate(int file, off_t bytes)
{
    INTERPOSE(ftruncate, -1, file, bytes);
}

int renameat(int old_directory, const char *old_name, int new_directory, const char *new_name)
{
    INTERPOSE(renameat, -1, old_directory, old_name, new_directory, new_name);
}

int mkdir(const char *path, mode_t mode)
{
    INTERPOSE(mkdir, -1, path, mode);
}

static struct verdict before_write(const char *call, int file)
{
    struct stat status;
    if (file <= STDERR_FILENO || !fault_counts(call) || fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
        return (struct verdict){0};
    return fault_before(call);
}

static ssize_t after_write(struct verdict verdict, ssize_t written)
{
    fault_after(verdict);
    return written;
}

ssize_t write(int file, const void *bytes, size_t length)
{
    const struct verdict verdict = before_write("write", file);
    if (verdict.halve) return REAL(write)(file, bytes, (length + 1) / 2);
    return verdict.error != 0 ? -1 : after_write(verdict, REAL(write)(file, bytes, length));
}

ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset)
{
    const bool commits = fault_counts("store_commit") && (fcntl(file, F_GETFL) & O_DSYNC) != 0;
    const struct verdict verdict = before_write(commits ? "store_commit" : "pwrite", file);
    if (verdict.halve) return REAL(pwrite)(file, bytes, (length + 1) / 2, offset);
    return verdict.error != 0 ? -1 : after_write(verdict, REAL(pwrite)(file, bytes, length, offset));
}

ssize_t writev(int file, const struct iovec *parts, int count)
{
    const struct verdict verdict = before_write("writev", file);
    if (verdict.halve) return REAL(writev)(file, parts, (count + 1) / 2);
    return verdict.error != 0 ? -1 : after_write(verdict, REAL(writev)(file, parts, count));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
