/* The service: events from the input topic, through the engine and the store, to the output topic. */
#ifndef ACCRETE_KAFKA_SERVICE_H
#define ACCRETE_KAFKA_SERVICE_H

#include "kafka/context.h"
#include "pipeline/pipeline.h"

/* Run until told to stop or, with exit_at_end, until the input is read to its end. Of `pipeline`, the
 * caller gives the engine, the store, the report and the meter. *rejected counts the dead letters of this
 * run. */
enum accrete_status kafka_serve(const struct kafka_context *context, const struct input_options *input,
                                struct pipeline pipeline, uint64_t *rejected, struct accrete_error *error);

#endif
