/* `accrete watch`: prints the changes in an output topic. */
#include "commands.h"
#include "kafka/subscriber.h"
#include "kafka_setup.h"
#include "output.h"
#include "support/error.h"

static enum accrete_status flush(void *context, struct accrete_error *error)
{
    struct change_printer *printer = context;
    return output_flush(&printer->pending, error);
}

enum accrete_status command_watch(const struct options *options, struct accrete_error *error)
{
    struct kafka_context context;
    TRY(kafka_setup(options, "the output may be cut short", &context, error));
    struct change_printer printer;
    const struct kafka_subscriber subscriber = {&printer, change_printer_print, flush};
    enum accrete_status status = change_printer_open(&printer, &options->filter, error);
    if (status == ACCRETE_OK) status = kafka_subscribe(&context, &subscriber, error);
    /* The changes before a failure are printed too, and the first error is the one to report. */
    struct accrete_error later;
    const enum accrete_status flushed = flush(&printer, status == ACCRETE_OK ? error : &later);
    change_printer_close(&printer);
    return status == ACCRETE_OK ? flushed : status;
}
