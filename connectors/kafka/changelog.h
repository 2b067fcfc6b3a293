/* Writing a store's changelog, inside a publisher's transactions, and keeping it short.
 *
 * Once the entries since the last snapshot are twice the size of a new one, that is begun. Its slices travel
 * with the following commits, so that none waits for all of it. Soon after, the records before it are
 * deleted.
 */
#ifndef ACCRETE_KAFKA_CHANGELOG_H
#define ACCRETE_KAFKA_CHANGELOG_H

#include "kafka/frame.h"
#include "kafka/publisher.h"

/* After a failure it can only be closed. A zeroed one counts as closed, and the calls then do nothing. */
struct kafka_changelog {
    struct kafka_publisher *publisher;
    struct accrete_store *store;
    struct kafka_topic topic;
    struct kafka_extent found; /* When it was opened. */
    struct kafka_frame frame;  /* As of the last record added. */
    bool is_whole;
    size_t record_bytes;
    int64_t end;         /* It reaches at least this offset. */
    uint64_t measure_at; /* When `grown` reaches this, see whether a snapshot is due. */
    struct replica_snapshot *snapshot;
    /* At the start of the snapshot under way, with its `origin` and next `index`. */
    struct kafka_frame begun;
    int64_t trimmed, trim_to, trim_ms;
    struct buffer entry, slice, scratch;
};

/* Create the topic or the partition if it is missing, and read how far it has got. The publisher has fenced
 * earlier ones. `writer` goes into the frames. Close it, before the publisher, even after a failure. */
enum accrete_status kafka_changelog_open(struct kafka_changelog *changelog, struct kafka_publisher *publisher,
                                         struct kafka_client *consumer, struct accrete_store *store,
                                         uint64_t writer, struct accrete_error *error);
void kafka_changelog_close(struct kafka_changelog *changelog);

/* Whether another instance has logged what the store lacks, or may have logged its last commit otherwise. */
bool kafka_changelog_is_ahead(const struct kafka_changelog *changelog);

/* Whether all that it lacks is the store's last commit, which is not released. */
bool kafka_changelog_lacks_last(const struct kafka_changelog *changelog);

/* In the transaction that publishes the store's last commit, whose mark is `mark`: log that, if it can be. */
enum accrete_status kafka_changelog_add(struct kafka_changelog *changelog, struct kafka_mark mark,
                                        struct accrete_error *error);

/* After that transaction. If the changelog could not take the commit, this writes a whole snapshot. */
enum accrete_status kafka_changelog_settle(struct kafka_changelog *changelog, struct kafka_mark mark,
                                           struct accrete_error *error);

/* Between commits: take a snapshot a step further, or else check the topic and delete what is no longer
 * needed. */
enum accrete_status kafka_changelog_rest(struct kafka_changelog *changelog, bool *more,
                                         struct accrete_error *error);

/* Fail if the topic has lost records since it was opened. */
enum accrete_status kafka_changelog_check(struct kafka_changelog *changelog, struct accrete_error *error);

#endif
