/* `accrete watch`: prints the changes in an output topic. */
#include "commands.h"
#include "kafka/subscriber.h"
#include "kafka_setup.h"
#include "output.h"
#include "progress.h"
#include "support/error.h"

struct watching {
    struct change_printer printer;
    bool names_graphs, saw_change;
};

static enum accrete_status print(void *context, struct accrete_text graph,
                                 const struct accrete_change *change, struct accrete_error *error)
{
    struct watching *watching = context;
    watching->saw_change = true;
    if (watching->names_graphs) watching->printer.graph = graph;
    return change_printer_print(&watching->printer, change, error);
}

static enum accrete_status flush(void *context, struct accrete_error *error)
{
    struct watching *watching = context;
    return output_flush(&watching->printer.pending, error);
}

enum accrete_status command_watch(const struct options *options, struct accrete_error *error)
{
    struct kafka_context context;
    TRY(kafka_setup(options, "the output may be cut short", &context, error));
    struct watching watching = {.names_graphs = options->graph == NULL};
    const struct kafka_subscriber subscriber = {&watching, options->graph, print, flush};
    enum accrete_status status = change_printer_open(&watching.printer, &options->filter, error);
    if (status == ACCRETE_OK) status = kafka_subscribe(&context, &subscriber, error);
    if (status == ACCRETE_OK && options->graph != NULL && !watching.saw_change)
        note("found no change of graph %s in topic %s", quote(text_of(options->graph)).text,
             quote(text_of(options->kafka.output_topic)).text);
    /* The changes before a failure are printed too, and the first error is the one to report. */
    struct accrete_error later;
    const enum accrete_status flushed = flush(&watching, status == ACCRETE_OK ? error : &later);
    change_printer_close(&watching.printer);
    return status == ACCRETE_OK ? flushed : status;
}
