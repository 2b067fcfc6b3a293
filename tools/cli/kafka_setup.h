/* What the commands that talk to Kafka share. */
#ifndef ACCRETE_CLI_KAFKA_SETUP_H
#define ACCRETE_CLI_KAFKA_SETUP_H

#include "kafka/context.h"
#include "options.h"

/* Make a context that logs to stderr and stops on SIGINT and SIGTERM. If such a stop takes too long, the
 * process ends with status 1, saying `consequence`, which must be a literal. */
enum accrete_status kafka_setup(const struct options *options, const char *consequence,
                                struct kafka_context *context, struct accrete_error *error);

#endif
