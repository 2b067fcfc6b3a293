/* The events of an input topic, in the order in which the service would apply them. */
#ifndef ACCRETE_KAFKA_RECORDER_H
#define ACCRETE_KAFKA_RECORDER_H

#include "kafka/context.h"
#include "kafka/merge.h"

struct kafka_recorder {
    void *context;

    /* Called for each event and each fault. `merge` is for asking the progress. */
    enum accrete_status (*visit)(void *context, const struct kafka_entry *entry,
                                 const struct kafka_merge *merge, struct accrete_error *error);
};

/* Visit all that the topic holds now, and nothing that arrives later. Being told to stop is a failure. */
enum accrete_status kafka_record(const struct kafka_context *context, const struct input_options *input,
                                 const struct kafka_recorder *recorder, struct accrete_error *error);

#endif
