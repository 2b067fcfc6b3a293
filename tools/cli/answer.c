/* Writing JSON answers with yajl. */
#include "answer.h"

#include "codec/decimal.h"
#include "codec/json_write.h"
#include "output.h"
#include "support/error.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

void put_word(yajl_gen json, const char *word)
{
    yajl_gen_string(json, (const unsigned char *)word, strlen(word));
}

void put_count(yajl_gen json, const char *name, uint64_t count)
{
    put_word(json, name);
    yajl_gen_integer(json, (long long)count);
}

/* At DBL_DIG digits an option reads as it was typed: 0.7, and not 0.69999999999999996. */
void put_real(yajl_gen json, const char *name, double value)
{
    char number[DECIMAL_MAX];
    put_word(json, name);
    if (isfinite(value))
        yajl_gen_number(json, number, (size_t)snprintf(number, sizeof number, "%.*g", DBL_DIG, value));
    else
        yajl_gen_null(json);
}

void put_seconds(yajl_gen json, const char *name, int64_t time_us, int64_t none)
{
    char number[DECIMAL_MAX];
    put_word(json, name);
    if (time_us == none)
        yajl_gen_null(json);
    else
        yajl_gen_number(json, number, decimal_write_millionths(number, time_us));
}

enum accrete_status answer_print(answer_writer *writer, const void *context, struct accrete_error *error)
{
    struct buffer answer = {0};
    struct json_writer json = {.out = &answer};
    if (!json_writer_start(&json)) {
        json_writer_free(&json);
        return error_no_memory(error);
    }
    yajl_gen_config(json.generator, yajl_gen_beautify, 1);
    yajl_gen_config(json.generator, yajl_gen_indent_string, "  ");
    writer(json.generator, context);
    json_writer_free(&json);
    const enum accrete_status status = output_flush(&answer, error);
    buffer_free(&answer);
    return status;
}
