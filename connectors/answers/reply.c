/* Keys and their values, as calls to yajl. */
#include "answers/reply.h"

#include "codec/decimal.h"
#include "support/error.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum accrete_status reply_start(struct json_writer *writer, struct buffer *out, bool indented,
                                struct accrete_error *error)
{
    writer->out = out;
    if (!json_writer_start(writer)) return error_no_memory(error);
    yajl_gen_config(writer->generator, yajl_gen_beautify, (int)indented);
    yajl_gen_config(writer->generator, yajl_gen_indent_string, "  ");
    return ACCRETE_OK;
}

void put_word(yajl_gen json, const char *word)
{
    if (word != NULL) yajl_gen_string(json, (const unsigned char *)word, strlen(word));
}

void put_null(yajl_gen json, const char *name)
{
    put_word(json, name);
    yajl_gen_null(json);
}

/* yajl copies the text of a number unread. */
void put_encoded(yajl_gen json, const char *name, struct accrete_text value)
{
    put_word(json, name);
    yajl_gen_number(json, value.bytes, value.length);
}

void put_count(yajl_gen json, const char *name, uint64_t count)
{
    char number[DECIMAL_MAX];
    put_encoded(json, name, (struct accrete_text){number, decimal_write_whole(number, count)});
}

/* At DBL_DIG digits an option reads as it was typed: 0.7, and not 0.69999999999999996. */
void put_real(yajl_gen json, const char *name, double value)
{
    char number[DECIMAL_MAX] = "null";
    if (isfinite(value)) (void)snprintf(number, sizeof number, "%.*g", DBL_DIG, value);
    put_encoded(json, name, text_of(number));
}

void put_seconds(yajl_gen json, const char *name, int64_t time_us, int64_t none)
{
    char number[DECIMAL_MAX] = "null";
    if (time_us != none) decimal_write_millionths(number, time_us);
    put_encoded(json, name, text_of(number));
}

void put_text(yajl_gen json, const char *name, struct accrete_text text)
{
    put_word(json, name);
    if (text.length > 0)
        yajl_gen_string(json, (const unsigned char *)text.bytes, text.length);
    else
        yajl_gen_null(json);
}

void put_truth(yajl_gen json, const char *name, bool value)
{
    put_word(json, name);
    yajl_gen_bool(json, value);
}

void put_array(yajl_gen json, const char *name)
{
    put_word(json, name);
    yajl_gen_array_open(json);
}

void put_object(yajl_gen json, const char *name)
{
    put_word(json, name);
    yajl_gen_map_open(json);
}
