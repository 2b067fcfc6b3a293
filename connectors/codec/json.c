/* Collecting yajl's callbacks into an array of values, and finding values in it. */
#include "codec/json.h"

#include "codec/decimal.h"
#include "support/error.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

enum { EXCERPT_BYTES = 16 }; /* On each side of a syntax error. */

static size_t value_count(const struct json_parser *parser)
{
    return parser->values.length / sizeof(struct json_value);
}

static inline int add(struct json_parser *parser, enum json_type type, struct accrete_text text)
{
    if (!buffer_reserve(&parser->values, sizeof(struct json_value))) return false;
    *(struct json_value *)(parser->values.bytes + parser->values.length) = (struct json_value){text, type, 1};
    parser->values.length += sizeof(struct json_value);
    return true;
}

static int on_null(void *parser)
{
    return add(parser, JSON_NULL, text_of(""));
}

static int on_boolean(void *parser, int truth)
{
    return add(parser, truth ? JSON_TRUE : JSON_FALSE, text_of(""));
}

static int on_number(void *parser, const char *bytes, size_t length)
{
    return add(parser, JSON_NUMBER, (struct accrete_text){bytes, length});
}

/* yajl turns half of a surrogate pair into '?' or into another character, which could make two ids one.
 * So look at the escapes of the string that ends at `close`. yajl has checked their syntax. */
static bool escapes_are_sound(const char *close)
{
    const char *next = close - 1;
    while (*next != '"' || next[-1] == '\\') next--;
    bool needs_low = false;
    for (next++; next < close; next++) {
        unsigned long unit = ' ';
        if (*next == '\\' && next[1] == 'u') {
            const char digits[] = {next[2], next[3], next[4], next[5], '\0'};
            unit = strtoul(digits, NULL, 16);
            next += 5;
        } else if (*next == '\\') {
            next++;
        }
        if (unit == 0 || needs_low != ((unit & 0xfc00) == 0xdc00)) return false;
        needs_low = (unit & 0xfc00) == 0xd800;
    }
    return !needs_low;
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
    struct json_parser *parser = context;
    const bool lies_in_input = (uintptr_t)bytes - (uintptr_t)parser->input.bytes < parser->input.length;
    if (lies_in_input) return add(parser, JSON_STRING, (struct accrete_text){(const char *)bytes, length});

    if (!escapes_are_sound(parser->input.bytes + yajl_get_bytes_consumed(parser->handle) - 1))
        return add(parser, JSON_BROKEN_STRING, text_of(""));
    const char *copy = parser->unescaped.bytes + parser->unescaped.length;
    buffer_append(&parser->unescaped, bytes, length);
    return add(parser, JSON_STRING, (struct accrete_text){copy, length});
}

static int open_value(struct json_parser *parser, enum json_type type)
{
    if (parser->depth > INPUT_DEPTH_MAX) return false;
    parser->open[parser->depth++] = value_count(parser);
    return add(parser, type, text_of(""));
}

static int on_object(void *parser)
{
    return open_value(parser, JSON_OBJECT);
}

static int on_array(void *parser)
{
    return open_value(parser, JSON_ARRAY);
}

static int on_close(void *context)
{
    struct json_parser *parser = context;
    const size_t index = parser->open[--parser->depth];
    ((struct json_value *)parser->values.bytes)[index].span = (uint32_t)(value_count(parser) - index);
    if (parser->depth == 1) parser->parsed = yajl_get_bytes_consumed(parser->handle);
    return true;
}

static bool start_yajl(struct json_parser *parser)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_string,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    yajl_alloc_funcs functions = json_memory_functions(&parser->memory);
    parser->handle = yajl_alloc(&callbacks, &functions, parser);
    /* The first lets one handle serve record after record. The second leaves UTF-8 to the engine's check,
     * which refuses only the event at fault and not its whole batch. */
    return parser->handle != NULL && yajl_config(parser->handle, yajl_allow_multiple_values, 1) &&
           yajl_config(parser->handle, yajl_dont_validate_strings, 1);
}

static void stop_yajl(struct json_parser *parser)
{
    json_memory_free(&parser->memory);
    parser->handle = NULL;
}

void json_parser_free(struct json_parser *parser)
{
    stop_yajl(parser);
    buffer_free(&parser->values);
    buffer_free(&parser->unescaped);
}

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static struct accrete_text trimmed(struct accrete_text text)
{
    size_t start = text.length >= 3 && memcmp(text.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (start < text.length && is_space(text.bytes[start])) start++;
    while (start < text.length && is_space(text.bytes[text.length - 1])) text.length--;
    return start < text.length ? (struct accrete_text){text.bytes + start, text.length - start} : text_of("");
}

bool json_is_next(struct accrete_text text)
{
    text = trimmed(text);
    return text.length > 0 && (text.bytes[0] == '{' || text.bytes[0] == '[');
}

static enum accrete_status explain(struct json_parser *parser, yajl_status status,
                                   struct accrete_error *error)
{
    if (parser->values.failed) return error_no_memory(error);
    if (status == yajl_status_client_canceled) {
        return error_set(error, ACCRETE_BAD_INPUT, "the JSON is nested deeper than the limit of %d levels",
                         INPUT_DEPTH_MAX);
    }
    if (status == yajl_status_ok) {
        return error_set(error, ACCRETE_BAD_INPUT, "bad JSON: %s",
                         parser->depth > 1 ? "it is cut off" : "other text follows its end");
    }
    unsigned char *message = yajl_get_error(parser->handle, 0, NULL, 0);
    if (message == NULL) return error_no_memory(error);
    const size_t at = yajl_get_bytes_consumed(parser->handle);
    const size_t start = at > EXCERPT_BYTES ? at - EXCERPT_BYTES : 0;
    const size_t end = at + EXCERPT_BYTES < parser->input.length ? at + EXCERPT_BYTES : parser->input.length;
    error_format(error, "bad JSON near byte %zu, in %s: %.*s", at,
                 quote((struct accrete_text){parser->input.bytes + start, end - start}).text,
                 (int)strcspn((char *)message, "\n"), (char *)message);
    yajl_free_error(parser->handle, message);
    return ACCRETE_BAD_INPUT;
}

static enum accrete_status run_yajl(struct json_parser *parser, struct accrete_error *error)
{
    if (setjmp(parser->memory.escape) != 0) return error_no_memory(error);
    if (parser->handle == NULL && !start_yajl(parser)) return error_no_memory(error);
    const yajl_status status =
        yajl_parse(parser->handle, (const unsigned char *)parser->input.bytes, parser->input.length);
    if (status == yajl_status_ok && parser->parsed == parser->input.length) return ACCRETE_OK;
    return explain(parser, status, error);
}

enum accrete_status json_parse(struct json_parser *parser, struct accrete_text text,
                               const struct json_value **all, struct accrete_error *error)
{
    if (!json_is_next(text))
        return error_set(error, ACCRETE_BAD_INPUT, "expected a JSON object, not %s", quote(text).text);
    parser->input = trimmed(text);
    parser->depth = parser->parsed = parser->values.length = parser->unescaped.length = 0;
    /* Unescaping never lengthens text, so with this much room the copies never move. */
    if (!buffer_reserve(&parser->unescaped, text.length) || !on_array(parser)) return error_no_memory(error);

    const enum accrete_status status = run_yajl(parser, error);
    if (status != ACCRETE_OK) {
        stop_yajl(parser); /* Or the next record would be read as the rest of this one. */
        return status;
    }
    on_close(parser);
    *all = (const struct json_value *)parser->values.bytes;
    return ACCRETE_OK;
}

const struct json_value *json_element(const struct json_value *array, size_t index)
{
    for (const struct json_value *value = array + 1; value < json_after(array); value = json_after(value)) {
        if (index-- == 0) return value;
    }
    return NULL;
}

void json_find_members(const struct json_value *object, const struct accrete_text *keys, size_t count,
                       const struct json_value **values)
{
    for (const struct json_value *key = object + 1; key < json_after(object); key = json_after(key + 1)) {
        const struct accrete_text text = key->text;
        for (size_t i = 0; i < count; i++) {
            if (text.length != keys[i].length) continue;
            /* Keys are too short to be worth a call to memcmp. */
            size_t same = 0;
            while (same < text.length && text.bytes[same] == keys[i].bytes[same]) same++;
            if (same < text.length) continue;
            values[i] = key + 1;
            break;
        }
    }
}

/* Follow the longest key that begins `path`, since a key may hold dots itself. */
static const struct json_value *step_into_object(const struct json_value *object, struct accrete_text path,
                                                 size_t *used)
{
    const struct json_value *found = NULL;
    for (const struct json_value *key = object + 1; key < json_after(object); key = json_after(key + 1)) {
        const size_t length = key->text.length;
        const bool fits = length == path.length || (length < path.length && path.bytes[length] == '.');
        if (fits && length >= *used && memcmp(key->text.bytes, path.bytes, length) == 0) {
            found = key + 1;
            *used = length;
        }
    }
    return found;
}

static const struct json_value *step_into_array(const struct json_value *array, struct accrete_text path,
                                                size_t *used)
{
    const char *dot = memchr(path.bytes, '.', path.length);
    *used = dot ? (size_t)(dot - path.bytes) : path.length;
    int64_t index = 0;
    if (decimal_read((struct accrete_text){path.bytes, *used}, 0, &index) != DECIMAL_OK) return NULL;
    return json_element(array, (size_t)index);
}

const struct json_value *json_find(const struct json_value *value, struct accrete_text path)
{
    while (value != NULL && path.length > 0 && (value->type == JSON_OBJECT || value->type == JSON_ARRAY)) {
        size_t used = 0;
        value = value->type == JSON_OBJECT ? step_into_object(value, path, &used)
                                           : step_into_array(value, path, &used);
        if (used == path.length) return value;
        path = (struct accrete_text){path.bytes + used + 1, path.length - used - 1};
    }
    return NULL;
}
