/* JSON text as a flat array of values, parsed by yajl. Numbers stay text, so that no digit is lost. */
#ifndef ACCRETE_CODEC_JSON_H
#define ACCRETE_CODEC_JSON_H

#include "codec/input.h"
#include "codec/json_memory.h"
#include "support/buffer.h"

enum json_type {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_BROKEN_STRING, /* It has \u0000 or half of a surrogate pair. */
    JSON_ARRAY,
    JSON_OBJECT,
};

/* An array is followed by its elements, and an object by its keys and values in turn. */
struct json_value {
    struct accrete_text text; /* Of a number or string. */
    enum json_type type;
    uint32_t span; /* This value and all within it. */
};

/* A zeroed parser is ready. It must not move once it has been used. */
struct json_parser {
    struct yajl_handle_t *handle;
    struct json_memory memory;
    struct accrete_text input;
    struct buffer values, unescaped;
    size_t open[INPUT_DEPTH_MAX + 1]; /* Indexes of the values that are not yet closed. */
    size_t depth;
    size_t parsed; /* Bytes up to the end of the last whole object or array. */
};

void json_parser_free(struct json_parser *parser);

/* True if, after any byte order mark and white space, `text` opens an object or array. */
bool json_is_next(struct accrete_text text);

/* Parse objects or arrays that follow one another, and set *all to an array of them. It is valid until
 * the next call and while `text` is. */
enum accrete_status json_parse(struct json_parser *parser, struct accrete_text text,
                               const struct json_value **all, struct accrete_error *error);

/* The next sibling of `value`, which is also where its own contents end. */
static inline const struct json_value *json_after(const struct json_value *value)
{
    return value + value->span;
}

/* Each returns NULL if there is no such value. Of repeated keys the last counts. A path is a key, or keys
 * and array indexes joined by dots. */
const struct json_value *json_element(const struct json_value *array, size_t index);
const struct json_value *json_find(const struct json_value *value, struct accrete_text path);

/* Set each of `values` to the member of `object` that has the key at the same index, in one pass. The others
 * are left alone. The keys must differ. */
void json_find_members(const struct json_value *object, const struct accrete_text *keys, size_t count,
                       const struct json_value **values);

#endif
