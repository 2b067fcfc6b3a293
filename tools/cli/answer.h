/* A command's answer as one indented JSON value on stdout. */
#ifndef ACCRETE_CLI_ANSWER_H
#define ACCRETE_CLI_ANSWER_H

#include "accrete.h"

#include <yajl/yajl_gen.h>

typedef void answer_writer(yajl_gen json, const void *context);
enum accrete_status answer_print(answer_writer *writer, const void *context, struct accrete_error *error);

/* A key, or a string. */
void put_word(yajl_gen json, const char *word);

/* A key and its value. A real that is not finite is null, and so is a time that equals `none`. */
void put_count(yajl_gen json, const char *name, uint64_t count);
void put_real(yajl_gen json, const char *name, double value);
void put_seconds(yajl_gen json, const char *name, int64_t time_us, int64_t none);

#endif
