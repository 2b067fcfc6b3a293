/* What the commands that talk to Kafka can be told. Strings are borrowed, and NULL when not given. */
#ifndef ACCRETE_KAFKA_OPTIONS_H
#define ACCRETE_KAFKA_OPTIONS_H

#include "codec/record.h"

enum kafka_time_from { KAFKA_TIME_FROM_EVENT, KAFKA_TIME_FROM_RECORD };

struct kafka_options {
    const char *brokers;
    const char *input_topic;
    const char *output_topic;
    const char *members_topic;
    const char *dead_letter_topic; /* Default: the output topic's name and ".dead-letters". */
    const char *changelog_topic;   /* Default: the output topic's name and ".changelog". */
    const char *homes_topic;       /* Always the output topic's name and ".homes". */
    const char *group;             /* Default: "accrete." and the output topic's name. */
    const char *const *properties; /* Each is key=value, for librdkafka. */
    size_t property_count;
    enum record_format output_format; /* Of the changes that `run` publishes. */
    enum record_format input_format;  /* Of the events that `replay` sends. */
    int64_t partitions;               /* Of an input topic that `replay` creates. */
    int64_t batch_events;             /* Events in each record that `replay` sends. */
    enum kafka_time_from time_from;
    int64_t max_skew_us;
    int64_t connect_timeout_us;    /* How long to wait for a first answer from the brokers. */
    int64_t changelog_slack_bytes; /* A changelog partition gets no snapshot until it has grown by this. */
    bool no_changelog;
    bool graph_per_key;
    bool exit_at_end;
    bool partial_history; /* A new output topic may begin after changes that the store has dropped. */
};

#endif
