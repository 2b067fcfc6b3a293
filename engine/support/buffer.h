/* A growing byte string, and a cursor that reads one back.
 *
 * Both fail stickily: after a failed allocation, or a read past the end, later calls do nothing, so the
 * caller checks `failed` once, at the end. A zeroed buffer is empty. Numbers are LEB128 varints.
 */
#ifndef ACCRETE_SUPPORT_BUFFER_H
#define ACCRETE_SUPPORT_BUFFER_H

#include "accrete.h"

#include <string.h>

enum { VARINT_MAX = 10 };

struct buffer {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

struct cursor {
    const char *next, *end;
    bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t extra);
void buffer_free(struct buffer *buffer);

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
}

/* Make room for `extra` more bytes after `length`. */
static inline bool buffer_reserve(struct buffer *buffer, size_t extra)
{
    return buffer->capacity - buffer->length > extra || buffer_grow(buffer, extra);
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0 || !buffer_reserve(buffer, length)) return;
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

/* Write at `out`, which has room for VARINT_MAX bytes, and return the end. */
static inline char *varint_write(char *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7) *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

static inline void buffer_put_number(struct buffer *buffer, uint64_t number)
{
    if (!buffer_reserve(buffer, VARINT_MAX)) return;
    buffer->length = (size_t)(varint_write(buffer->bytes + buffer->length, number) - buffer->bytes);
}

/* The bytes of a double in reverse, so that the zeros that end a short mantissa take no room. */
static inline uint64_t real_to_number(double real)
{
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return __builtin_bswap64(bits);
}

static inline double number_to_real(uint64_t number)
{
    const uint64_t bits = __builtin_bswap64(number);
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline void buffer_put_real(struct buffer *buffer, double real)
{
    buffer_put_number(buffer, real_to_number(real));
}

static inline void buffer_put_text(struct buffer *buffer, struct accrete_text text)
{
    buffer_put_number(buffer, text.length);
    buffer_append(buffer, text.bytes, text.length);
}

static inline struct accrete_text buffer_text(const struct buffer *buffer)
{
    return (struct accrete_text){buffer->bytes, buffer->length};
}

static inline struct accrete_text text_of(const char *string)
{
    return (struct accrete_text){string, strlen(string)};
}

static inline bool text_equal(struct accrete_text a, struct accrete_text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

/* For search trees, whose keys begin with a text that is not empty. */
static inline int text_order(const void *first, const void *second)
{
    const struct accrete_text *a = first;
    const struct accrete_text *b = second;
    if (a->length != b->length) return a->length < b->length ? -1 : 1;
    return memcmp(a->bytes, b->bytes, a->length);
}

static inline struct cursor cursor_over(struct accrete_text text)
{
    const char *start = text.length ? text.bytes : "";
    return (struct cursor){.next = start, .end = start + text.length};
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return !cursor->failed && cursor->next < cursor->end;
}

static inline uint64_t cursor_number(struct cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        const uint64_t byte = (unsigned char)*cursor->next++;
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80) return number;
    }
    cursor->failed = true;
    return 0;
}

static inline double cursor_real(struct cursor *cursor)
{
    return number_to_real(cursor_number(cursor));
}

static inline struct accrete_text cursor_text(struct cursor *cursor)
{
    uint64_t length = cursor_number(cursor);
    if (length > (uint64_t)(cursor->end - cursor->next)) {
        cursor->failed = true;
        length = 0;
    }
    cursor->next += length;
    return (struct accrete_text){cursor->next - length, length};
}

#endif
