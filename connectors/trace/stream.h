/* A sliding window on the bytes of a file or pipe, which are unpacked if they are gzip or zstd. If the first
 * line ends in a carriage return alone, every carriage return is shown as a newline. */
#ifndef ACCRETE_TRACE_STREAM_H
#define ACCRETE_TRACE_STREAM_H

#include "codec/input.h"

#include <zlib.h>
#include <zstd.h>

struct stream {
    char *bytes;
    size_t start, end; /* The window. The caller advances `start`. */
    bool ended;        /* Nothing will come after `end`. */

    int descriptor;
    bool regular;
    enum { STREAM_UNREAD, STREAM_PLAIN, STREAM_GZIP, STREAM_ZSTD } coding;
    unsigned char *raw;
    z_stream zlib; /* Its input fields track `raw` whatever the coding. */
    ZSTD_DStream *zstd;
    bool in_member;  /* A gzip member or zstd frame has begun and not ended. */
    bool has_output; /* The library may hold bytes that did not fit. */
    /* The first three are places within the first line, and the last two are what it was found to end in. */
    enum {
        LINE_UNQUOTED,
        LINE_QUOTED,
        LINE_AFTER_RETURN,
        LINE_ENDS_IN_NEWLINE,
        LINE_ENDS_IN_RETURN
    } first_line;
    uint64_t size, raw_total, window_total;
};

/* Call stream_close whatever the result. Messages give the cause alone. */
enum accrete_status stream_open(struct stream *stream, const char *path, struct accrete_error *error);
void stream_close(struct stream *stream);

/* Extend a window of at most INPUT_LINE_MAX bytes, which may move, or find that the stream has ended. Sets
 * *waiting instead if a pipe stays empty for `timeout_ms`. */
enum accrete_status stream_fill(struct stream *stream, int timeout_ms, bool *waiting,
                                struct accrete_error *error);

/* Of a regular file that was read to its end: whether there are signs that more is being written. */
bool stream_is_growing(const struct stream *stream);

/* The share that lies before the window, or −1 for a pipe. */
double stream_progress(const struct stream *stream);

static inline struct accrete_text stream_window(const struct stream *stream)
{
    return (struct accrete_text){stream->bytes + stream->start, stream->end - stream->start};
}

#endif
