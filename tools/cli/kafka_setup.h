/* What the commands that talk to Kafka share. */
#ifndef ACCRETE_CLI_KAFKA_SETUP_H
#define ACCRETE_CLI_KAFKA_SETUP_H

#include "kafka/context.h"
#include "options.h"
#include "progress.h"
#include "stop.h"

static inline void kafka_note(const char *line)
{
    note("%s", line);
}

/* Logs to stderr, and stops on SIGINT and SIGTERM. */
static inline struct kafka_context kafka_setup(const struct options *options)
{
    return (struct kafka_context){.options = &options->kafka, .stop = stop_on_signals(), .log = kafka_note};
}

#endif
