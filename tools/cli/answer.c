/* Printing the answer of a command that asks no store. */
#include "answer.h"

#include "output.h"

enum accrete_status answer_print(answer_writer *writer, const void *context, struct accrete_error *error)
{
    struct buffer answer = {0};
    struct json_writer json = {0};
    enum accrete_status status = reply_start(&json, &answer, true, error);
    if (status == ACCRETE_OK) {
        writer(json.generator, context);
        status = output_flush(&answer, error);
    }
    json_writer_free(&json);
    buffer_free(&answer);
    return status;
}
