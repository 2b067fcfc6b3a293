#include "support/buffer.h"

#include <stdlib.h>

bool buffer_grow(struct buffer *buffer, size_t extra)
{
    if (!buffer->failed && extra < SIZE_MAX / 4 - buffer->length) {
        const size_t capacity = 2 * (buffer->length + extra) + 64;
        char *grown = realloc(buffer->bytes, capacity);
        if (grown != NULL) {
            buffer->bytes = grown;
            buffer->capacity = capacity;
            return true;
        }
    }
    buffer->failed = true;
    return false;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
