/* Whether the shards of other instances have been read to the end, by the offsets of the group. */
#ifndef ACCRETE_KAFKA_BACKLOG_H
#define ACCRETE_KAFKA_BACKLOG_H

#include "kafka/topic.h"

/* Begin with a zeroed one. It must not move. */
struct kafka_backlog {
    struct kafka_client consumer;
    struct kafka_topic input;
    int32_t partition; /* Those before it are done. */
    int64_t end;       /* Where it ended when it was first looked at, or 0. */
    int64_t ask_ms;
};

/* For the partitions from `first` on, as those before it are done. Call it until *is_done. */
enum accrete_status kafka_backlog_is_done(struct kafka_backlog *backlog, const struct kafka_context *context,
                                          int32_t first, bool *is_done, struct accrete_error *error);
void kafka_backlog_close(struct kafka_backlog *backlog);

#endif
