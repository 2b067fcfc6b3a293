/* Reading and unpacking. zlib's gzread would block on a live pipe until its buffer was full. */
#include "trace/stream.h"

#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zstd_errors.h>

enum { CHUNK = 128 << 10, GZIP_FIRST_BYTE = 0x1f, GZIP_WINDOW_BITS = 16 + MAX_WBITS, ZSTD_MAGIC_BYTES = 4 };
enum { AT_REST_SECONDS = 600 };

enum accrete_status stream_open(struct stream *stream, const char *path, struct accrete_error *error)
{
    /* O_NONBLOCK keeps a named pipe from blocking here until it has a writer. */
    *stream =
        (struct stream){.descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                             : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat facts;
    if (stream->descriptor < 0 || fstat(stream->descriptor, &facts) != 0)
        return error_set(error, ACCRETE_FAILED, "%s", strerror(errno));
    if (S_ISDIR(facts.st_mode)) return error_set(error, ACCRETE_FAILED, "%s", strerror(EISDIR));
    stream->regular = S_ISREG(facts.st_mode);
    stream->size = (uint64_t)facts.st_size;
    stream->bytes = malloc(INPUT_LINE_MAX + CHUNK);
    stream->raw = malloc(CHUNK);
    if (stream->bytes == NULL || stream->raw == NULL || inflateInit2(&stream->zlib, GZIP_WINDOW_BITS) != Z_OK)
        return error_no_memory(error);
    return ACCRETE_OK;
}

void stream_close(struct stream *stream)
{
    if (stream->descriptor >= 0) close(stream->descriptor);
    inflateEnd(&stream->zlib);
    ZSTD_freeDStream(stream->zstd);
    free(stream->bytes);
    free(stream->raw);
}

static bool agrees_with(const unsigned char *bytes, size_t length, const char *magic)
{
    return memcmp(bytes, magic, length < ZSTD_MAGIC_BYTES ? length : ZSTD_MAGIC_BYTES) == 0;
}

/* Both of zstd's openings start as text may, so a slow pipe can leave the question open for a while. The
 * second is the frame that pzstd puts first. */
static void recognise(struct stream *stream, size_t length, bool is_all)
{
    const bool like_zstd =
        agrees_with(stream->raw, length, "\x28\xb5\x2f\xfd") || agrees_with(stream->raw, length, "P*M\x18");
    if (like_zstd && length >= ZSTD_MAGIC_BYTES) {
        stream->coding = STREAM_ZSTD;
    } else if (!like_zstd || is_all) {
        stream->coding = length > 0 && stream->raw[0] == GZIP_FIRST_BYTE ? STREAM_GZIP : STREAM_PLAIN;
    }
}

static enum accrete_status read_raw(struct stream *stream, int timeout_ms, bool *waiting,
                                    struct accrete_error *error)
{
    struct pollfd source = {.fd = stream->descriptor, .events = POLLIN};
    const int ready = poll(&source, 1, timeout_ms);
    const size_t held = stream->coding == STREAM_UNREAD ? stream->raw_total : 0;
    const ssize_t length = ready > 0 ? read(stream->descriptor, stream->raw + held, CHUNK - held) : -1;
    if (length < 0) {
        *waiting = ready == 0 || errno == EINTR || errno == EAGAIN;
        return *waiting ? ACCRETE_OK : error_set(error, ACCRETE_FAILED, "cannot read: %s", strerror(errno));
    }
    if (length == 0 && stream->in_member) {
        return error_set(error, ACCRETE_BAD_INPUT, "the %s stream is cut off: the file is truncated",
                         stream->coding == STREAM_GZIP ? "gzip" : "zstd");
    }
    const size_t at_hand = held + (size_t)length;
    stream->ended = at_hand == 0;
    stream->raw_total += (uint64_t)length;
    if (stream->coding == STREAM_UNREAD) recognise(stream, at_hand, length == 0);
    stream->zlib.next_in = stream->raw;
    stream->zlib.avail_in = stream->coding == STREAM_UNREAD ? 0 : (uInt)at_hand;
    return ACCRETE_OK;
}

static enum accrete_status inflate_some(struct stream *stream, size_t *length, struct accrete_error *error)
{
    z_stream *zlib = &stream->zlib;
    if (!stream->in_member) {
        /* Like gzip itself, pass over zeros that pad a file to a block size. */
        for (; zlib->avail_in > 0 && *zlib->next_in == 0; zlib->avail_in--) zlib->next_in++;
        if (zlib->avail_in == 0) return ACCRETE_OK;
        inflateReset(zlib);
    }
    zlib->next_out = (Bytef *)stream->bytes + stream->end;
    zlib->avail_out = CHUNK;
    const int result = inflate(zlib, Z_SYNC_FLUSH);
    if (result == Z_MEM_ERROR) return error_no_memory(error);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        return error_set(error, ACCRETE_BAD_INPUT, "the gzip stream is damaged: %s",
                         zlib->msg ? zlib->msg : zError(result));
    }
    stream->in_member = result != Z_STREAM_END;
    stream->has_output = stream->in_member && zlib->avail_out == 0;
    *length = CHUNK - zlib->avail_out;
    return ACCRETE_OK;
}

static enum accrete_status unpack_zstd(struct stream *stream, size_t *length, struct accrete_error *error)
{
    if (stream->zstd == NULL) stream->zstd = ZSTD_createDStream();
    if (stream->zstd == NULL) return error_no_memory(error);
    ZSTD_inBuffer in = {stream->zlib.next_in, stream->zlib.avail_in, 0};
    ZSTD_outBuffer out = {stream->bytes + stream->end, CHUNK, 0};
    const size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return error_no_memory(error);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the zstd window is over the limit of 128 MiB; pipe it in: zstd -dc --long=31 FILE "
                         "| accrete replay -");
    }
    if (ZSTD_isError(result))
        return error_set(error, ACCRETE_BAD_INPUT, "the zstd stream is damaged: %s",
                         ZSTD_getErrorName(result));
    stream->zlib.next_in += in.pos;
    stream->zlib.avail_in -= (uInt)in.pos;
    stream->in_member = result != 0;
    stream->has_output = stream->in_member && out.pos == out.size;
    *length = out.pos;
    return ACCRETE_OK;
}

/* Excel for the Mac has saved CSV with carriage returns alone. Within quotes one may be data. */
static void mend_line_ends(struct stream *stream, size_t first_new)
{
    if (stream->first_line == LINE_ENDS_IN_NEWLINE) return;
    size_t from = stream->first_line == LINE_ENDS_IN_RETURN ? first_new : 0;
    for (size_t i = first_new; i < stream->end && stream->first_line < LINE_ENDS_IN_NEWLINE; i++) {
        const char byte = stream->bytes[i];
        if (byte == '\n')
            stream->first_line = LINE_ENDS_IN_NEWLINE;
        else if (stream->first_line == LINE_AFTER_RETURN && byte != '\r')
            stream->first_line = LINE_ENDS_IN_RETURN;
        else if (byte == '"')
            stream->first_line = stream->first_line == LINE_QUOTED ? LINE_UNQUOTED : LINE_QUOTED;
        else if (byte == '\r' && stream->first_line == LINE_UNQUOTED)
            stream->first_line = LINE_AFTER_RETURN;
    }
    if (stream->first_line != LINE_ENDS_IN_RETURN) return;
    for (; from < stream->end; from++) {
        if (stream->bytes[from] == '\r') stream->bytes[from] = '\n';
    }
}

enum accrete_status stream_fill(struct stream *stream, int timeout_ms, bool *waiting,
                                struct accrete_error *error)
{
    memmove(stream->bytes, stream->bytes + stream->start, stream->end - stream->start);
    stream->end -= stream->start;
    stream->start = 0;
    if (stream->zlib.avail_in == 0 && !stream->has_output) TRY(read_raw(stream, timeout_ms, waiting, error));
    if (*waiting || stream->ended) return ACCRETE_OK;

    size_t length = 0;
    if (stream->coding == STREAM_GZIP) {
        TRY(inflate_some(stream, &length, error));
    } else if (stream->coding == STREAM_ZSTD) {
        TRY(unpack_zstd(stream, &length, error));
    } else {
        length = stream->zlib.avail_in;
        memcpy(stream->bytes + stream->end, stream->raw, length);
        stream->zlib.avail_in = 0;
    }
    stream->end += length;
    stream->window_total += length;
    mend_line_ends(stream, stream->end - length);
    return ACCRETE_OK;
}

/* The kernel refuses a read lease while any process has the file open for writing. */
static bool has_writer(int descriptor)
{
    /* A writer that comes during the lease raises a signal, and the default one would end the process. */
    if (fcntl(descriptor, F_SETSIG, SIGURG) != 0) return false;
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
    (void)fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
}

bool stream_is_growing(const struct stream *stream)
{
    /* In this order, a writer that finishes meanwhile still shows in the size. */
    const bool is_held = has_writer(stream->descriptor);
    struct stat facts;
    if (fstat(stream->descriptor, &facts) != 0) return false;
    /* Network file systems may refuse every lease, so a refusal counts only for a file that is fresh. */
    return (uint64_t)facts.st_size != stream->size ||
           (is_held && time(NULL) - facts.st_mtime < AT_REST_SECONDS);
}

double stream_progress(const struct stream *stream)
{
    if (!stream->regular) return -1;
    if (stream->window_total == 0) return stream->ended ? 1 : 0;
    const uint64_t size = stream->size > stream->raw_total ? stream->size : stream->raw_total;
    const double raw_share = (double)(stream->raw_total - stream->zlib.avail_in) / (double)size;
    return raw_share * (1 - (double)(stream->end - stream->start) / (double)stream->window_total);
}
