/* Following the committed changes in an output topic, in either format. */
#ifndef ACCRETE_KAFKA_SUBSCRIBER_H
#define ACCRETE_KAFKA_SUBSCRIBER_H

#include "kafka/context.h"

struct kafka_subscriber {
    void *context;
    accrete_change_visitor *visit;

    /* Called before each wait for more, which is the time to flush. */
    enum accrete_status (*pause)(void *context, struct accrete_error *error);
};

/* Visit every change from the oldest on, until told to stop or, with exit_at_end, until the topic's end. */
enum accrete_status kafka_subscribe(const struct kafka_context *context,
                                    const struct kafka_subscriber *subscriber, struct accrete_error *error);

#endif
