/* Writing one JSON value with yajl. A `name` is a key, which is NULL inside an array. */
#ifndef ACCRETE_ANSWERS_REPLY_H
#define ACCRETE_ANSWERS_REPLY_H

#include "codec/json_write.h"

#include <yajl/yajl_gen.h>

/* Start a zeroed writer on `out`, whose `failed` then shows any lack of memory. Write with
 * writer->generator, and call json_writer_free whatever this returns. */
enum accrete_status reply_start(struct json_writer *writer, struct buffer *out, bool indented,
                                struct accrete_error *error);

/* A key, or a string. */
void put_word(yajl_gen json, const char *word);

/* A real that is not finite is null, and so is a time that equals `none`, and empty text. */
void put_count(yajl_gen json, const char *name, uint64_t count);
void put_real(yajl_gen json, const char *name, double value);
void put_seconds(yajl_gen json, const char *name, int64_t time_us, int64_t none);
void put_text(yajl_gen json, const char *name, struct accrete_text text);
void put_truth(yajl_gen json, const char *name, bool value);
void put_null(yajl_gen json, const char *name);

/* A value that is JSON already. */
void put_encoded(yajl_gen json, const char *name, struct accrete_text value);

/* Close these with yajl_gen_array_close and yajl_gen_map_close. */
void put_array(yajl_gen json, const char *name);
void put_object(yajl_gen json, const char *name);

#endif
