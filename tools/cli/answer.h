/* A command's answer as one indented JSON value on stdout. */
#ifndef ACCRETE_CLI_ANSWER_H
#define ACCRETE_CLI_ANSWER_H

#include "answers/reply.h"

typedef void answer_writer(yajl_gen json, const void *context);
enum accrete_status answer_print(answer_writer *writer, const void *context, struct accrete_error *error);

#endif
