/* What a sink does differently for a single graph and for a shard. */
#ifndef ACCRETE_KAFKA_SINK_KIND_H
#define ACCRETE_KAFKA_SINK_KIND_H

#include "kafka/sink.h"

struct kafka_sink_kind {
    /* Before fencing: refuse what can be refused. */
    enum accrete_status (*screen)(struct kafka_sink *sink, struct kafka_client *consumer,
                                  struct accrete_error *error);
    /* After it: find out what is published, and publish the rest. */
    enum accrete_status (*catch_up)(struct kafka_sink *sink, struct kafka_client *consumer,
                                    struct accrete_error *error);
    /* Optional. Now and then: fail if a topic is not as it was left. `idled`: nothing was published for a
     * while. */
    enum accrete_status (*check)(struct kafka_sink *sink, bool idled, struct accrete_error *error);
    /* Publish the store's last commit. */
    enum accrete_status (*transact)(struct kafka_sink *sink, const struct accrete_commit *commit,
                                    struct accrete_error *error);
    /* Optional. After a failure, and without fencing. */
    enum accrete_status (*find_successor)(const struct kafka_sink *sink, bool *found,
                                          struct accrete_error *error);
};

extern const struct kafka_sink_kind KAFKA_SINK_SINGLE, KAFKA_SINK_SHARD;

/* Of the store's last commit. */
struct kafka_mark kafka_sink_mark(const struct kafka_sink *sink);

/* Refuse to go on if the brokers have lost a commit that they acknowledged, as the store no longer holds all
 * that it published. `shown` is the last commit that other topics are known to hold, or 0. */
enum accrete_status kafka_sink_check_kept(const struct kafka_sink *sink, struct kafka_client *consumer,
                                          uint64_t shown, struct accrete_error *error);

/* End the transaction that holds its changes, with the dead letters of the commits after `after_commit`, its
 * entry in the changelog and its offsets. */
enum accrete_status kafka_sink_commit(struct kafka_sink *sink, uint64_t after_commit,
                                      struct accrete_error *error);

#endif
