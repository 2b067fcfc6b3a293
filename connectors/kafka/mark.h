/* The published mark: which store wrote to Kafka, and how far it got.
 *
 * Each transaction carries it three times: in a header of its last change, in a header of each dead letter,
 * and as the metadata of the group's offsets. Offsets expire and records are deleted, but rarely both. */
#ifndef ACCRETE_KAFKA_MARK_H
#define ACCRETE_KAFKA_MARK_H

#include "kafka/topic.h"

#define KAFKA_MARK_HEADER "accrete.mark"

enum { KAFKA_OUTPUT_PARTITION = 0 };

struct kafka_mark {
    uint64_t identity; /* Of the store. 0: there is no mark. */
    uint64_t commit;   /* 0 part-way through a long republication. */
    uint64_t seq;
    uint64_t digest; /* Of the commit's position, to tell apart copies of a store that went separate ways. */
    uint64_t term;   /* Of the instance that published it. Each start takes the next number. */
};

struct kafka_mark_text {
    char text[128];
};

/* What the end of a partition shows. */
struct kafka_tail {
    struct kafka_mark mark; /* The last. */
    int64_t offset;         /* Of its record. */
    size_t records, marked; /* Seen while looking for it, and those of them with a mark. */
    bool exists;
    bool trimmed; /* Its oldest offsets have been deleted. */
};

uint64_t kafka_digest(struct accrete_text position);
struct kafka_mark kafka_mark_of(uint64_t identity, uint64_t term, uint64_t commit, uint64_t seq,
                                struct accrete_text position);
struct kafka_mark_text kafka_mark_format(struct kafka_mark mark);

struct kafka_mark kafka_mark_in(const rd_kafka_message_t *record);

/* `true_end`, if it is known, is the partition's end with open transactions included, and otherwise 0. */
enum accrete_status kafka_mark_tail(const struct kafka_topic *topic, int32_t partition, int64_t true_end,
                                    struct kafka_tail *tail, struct accrete_error *error);

/* Refuse a store that is not the one behind the output topic, or is a copy of it that has gone its own way.
 */
enum accrete_status kafka_mark_refuse_other(const struct kafka_context *context, struct accrete_error *error);
enum accrete_status kafka_mark_refuse_parted(const struct kafka_context *context,
                                             struct accrete_error *error);

/* The mark in the offsets of the consumer's group, if there is one, once any open transaction has ended. */
enum accrete_status kafka_mark_of_group(struct kafka_client *consumer, struct kafka_mark *mark,
                                        struct accrete_error *error);
/* Refuse a store, whose last commit is `stored`, that cannot continue from `mark`. */
enum accrete_status kafka_mark_check(const struct kafka_context *context, struct kafka_mark mark,
                                     struct kafka_mark stored, struct accrete_error *error);

/* The group's mark, if it has one, without waiting for open transactions. It may be a moment out of date. */
enum accrete_status kafka_mark_peek(const struct kafka_context *context, struct kafka_mark *mark,
                                    struct accrete_error *error);

/* Refuse an output topic that the store whose last commit is `stored` plainly cannot continue. This needs
 * no fencing, and so may miss what an open transaction hides. *published is then an estimate. */
enum accrete_status kafka_mark_screen(struct kafka_client *consumer, struct kafka_mark stored,
                                      struct kafka_mark *published, struct accrete_error *error);

/* The final verdict, once earlier producers have been fenced. `output_end` is the end of the output partition
 * as seen after that, open transactions included. In *published, `seq` is that of the last change in the
 * output topic, `commit` the last whose dead letters are known to be out, and `term` the latest. */
enum accrete_status kafka_mark_find(struct kafka_client *consumer, struct kafka_mark stored,
                                    int64_t output_end, struct kafka_mark *published,
                                    struct accrete_error *error);

#endif
