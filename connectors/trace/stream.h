/* A sliding window on the bytes of a file or pipe, which are unpacked if they are gzip or zstd. */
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
    uint64_t size, raw_total, window_total;
};

/* Call stream_close whatever the result. Messages give the cause alone. */
enum accrete_status stream_open(struct stream *stream, const char *path, struct accrete_error *error);
void stream_close(struct stream *stream);

/* Extend a window of at most INPUT_LINE_MAX bytes, which may move, or find that the stream has ended. Sets
 * *waiting instead if a pipe stays empty for `timeout_ms`. */
enum accrete_status stream_fill(struct stream *stream, int timeout_ms, bool *waiting,
                                struct accrete_error *error);

/* The share that lies before the window, or −1 for a pipe. */
double stream_progress(const struct stream *stream);

static inline struct accrete_text stream_window(const struct stream *stream)
{
    return (struct accrete_text){stream->bytes + stream->start, stream->end - stream->start};
}

#endif
