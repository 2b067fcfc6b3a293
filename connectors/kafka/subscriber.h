/* Following the committed changes in an output topic, in either format. */
#ifndef ACCRETE_KAFKA_SUBSCRIBER_H
#define ACCRETE_KAFKA_SUBSCRIBER_H

#include "kafka/context.h"

struct kafka_subscriber {
    void *context;
    const char *graph; /* Only this one's changes, or NULL for all. */

    /* `graph` is a valid name, or empty in a topic of a single graph. */
    enum accrete_status (*visit)(void *context, struct accrete_text graph,
                                 const struct accrete_change *change, struct accrete_error *error);

    /* Called before each wait for more, which is the time to flush. */
    enum accrete_status (*pause)(void *context, struct accrete_error *error);
};

/* Visit every change from the oldest on, until told to stop or, with exit_at_end, until the topic's end.
 * Each graph's changes come in order. */
enum accrete_status kafka_subscribe(const struct kafka_context *context,
                                    const struct kafka_subscriber *subscriber, struct accrete_error *error);

#endif
