/* The names of the topics and the group that follow from the output topic's. */
#ifndef ACCRETE_KAFKA_NAMES_H
#define ACCRETE_KAFKA_NAMES_H

#include "kafka/context.h"

struct kafka_name {
    char text[320];
};

/* It points into itself, so it must not move. */
struct kafka_names {
    struct kafka_context context; /* With the options below, and for a single graph. */
    struct kafka_options options; /* With the defaults filled in. */
    struct kafka_name dead_letters, changelog, homes, group;
};

enum accrete_status kafka_names_choose(struct kafka_names *names, const struct kafka_context *given,
                                       struct accrete_error *error);

/* A hash of the output topic's name, which tells one service from another. */
uint64_t kafka_names_service(const struct kafka_options *options);

/* Whether the group is the one that is named after the output topic. */
bool kafka_names_has_own_group(const struct kafka_options *options);

#endif
