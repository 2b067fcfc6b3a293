/* The members topic: a compacted table of node → community that follows the `moved` changes.
 *
 * The topic itself says how far it has got, since it can be deleted, or left out of a run, apart from the
 * output topic. Every record has a mark, as compaction may remove any of them. Its fields mean:
 *
 *     seq     the topic is complete up to this change once the transaction is committed; 0 during a repair
 *     commit  the least offset that the record can have, unless the topic was recreated under its writer
 *     digest  of the output topic's name and the number of partitions, on which the meaning of `seq` and the
 *             places of the keys rest
 */
#ifndef ACCRETE_KAFKA_MEMBERS_H
#define ACCRETE_KAFKA_MEMBERS_H

#include "kafka/publisher.h"

/* A zeroed one counts as closed. */
struct kafka_members {
    struct kafka_publisher *publisher; /* NULL while closed. */
    struct kafka_topic topic;
    struct member_partition {
        int64_t end;          /* It reaches at least this offset. */
        uint64_t transaction; /* The last that wrote to it, or 0. */
    } * partitions;
    uint64_t digest;
    /* As it was opened: */
    bool is_empty;
    bool is_sound; /* No mark shows that it was recreated, or written for another output topic or partition
                      count. */
    struct kafka_mark last;
};

/* Refuse a topic that is not compacted, or that another store or program writes. This needs no fencing. */
enum accrete_status kafka_members_screen(struct kafka_client *consumer, uint64_t identity,
                                         struct accrete_error *error);

/* Create the topic if it is missing, and find how far it has got. `own` has the store's identity, and a term
 * before which marks are passed over. Close it, before the publisher, even after a failure. */
enum accrete_status kafka_members_open(struct kafka_members *members, struct kafka_publisher *publisher,
                                       struct kafka_client *consumer, struct kafka_mark own,
                                       struct accrete_error *error);
void kafka_members_close(struct kafka_members *members);

/* Add a record to the open transaction: a tombstone for community 0. Of `mark`, give identity, seq and term.
 */
enum accrete_status kafka_members_add(struct kafka_members *members, struct accrete_text node,
                                      uint64_t community, struct kafka_mark mark,
                                      struct accrete_error *error);

/* Fail if the topic has lost records or gained partitions since it was opened. */
enum accrete_status kafka_members_check(const struct kafka_members *members, struct accrete_error *error);

/* Refuse the topic, as one that `reason`. */
#define kafka_members_refuse(topic, reason, error)                                                           \
    error_set((error), ACCRETE_BAD_INPUT,                                                                    \
              "members topic %s %s. Give a new --members-topic, or delete this one; either is then filled",  \
              quote(text_of((topic)->name)).text, (reason))

#define KAFKA_MEMBERS_FOREIGN "holds records that another store or program wrote"

#endif
