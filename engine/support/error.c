#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum { QUOTED_BYTES_MAX = 60 };

void error_format(struct accrete_error *error, const char *format, ...)
{
    struct accrete_error fresh;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    memcpy(error->message, fresh.message, strlen(fresh.message) + 1);
}

static bool is_visible(utf8proc_int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);
    return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
           category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

struct quoted quote(struct accrete_text text)
{
    struct quoted quoted = {"'"};
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.bytes;
    size_t in = 0;
    size_t out = 1;
    while (in < text.length && in < QUOTED_BYTES_MAX) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t width =
            utf8proc_iterate(bytes + in, (utf8proc_ssize_t)(text.length - in), &code);
        if (width > 0 && is_visible(code)) {
            memcpy(quoted.text + out, bytes + in, (size_t)width);
            in += (size_t)width;
            out += (size_t)width;
        } else {
            out += (size_t)snprintf(quoted.text + out, sizeof quoted.text - out, "\\x%02x", bytes[in++]);
        }
    }
    (void)snprintf(quoted.text + out, sizeof quoted.text - out, "%s'", in < text.length ? "..." : "");
    return quoted;
}
