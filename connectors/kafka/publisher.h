/* A transactional producer of changes, members, dead letters and the group's offsets. */
#ifndef ACCRETE_KAFKA_PUBLISHER_H
#define ACCRETE_KAFKA_PUBLISHER_H

#include "kafka/mark.h"
#include "support/buffer.h"

#define KAFKA_FENCED "this instance was fenced, as another `accrete run` has taken the topic over"

/* Much output is published in parts of about this size, which end well within the transaction timeout. */
enum { KAFKA_PART_RECORDS = 200000 };

/* After a failure the publisher can only be closed. A zeroed one counts as closed. */
struct kafka_publisher {
    struct kafka_client client;
    struct kafka_topic output, dead_letters;
    struct record_encoder *encoder;
    struct buffer encoded;
    int64_t timeout_ms; /* Of a transaction. */
    int64_t began_ms;
    uint64_t transactions; /* Begun so far. */
    size_t keyed;          /* Records with a key in this transaction. */
    bool fenced;           /* The failure is that another publisher has taken over. */
    bool hopeless;         /* The failure is one that a new publisher would meet too, or must not undo. */
};

/* Create missing topics, fence every earlier publisher of the graph or the shard, and settle its transaction.
 */
enum accrete_status kafka_publisher_open(struct kafka_publisher *publisher,
                                         const struct kafka_context *context, struct accrete_error *error);
void kafka_publisher_close(struct kafka_publisher *publisher);

enum accrete_status kafka_publisher_begin(struct kafka_publisher *publisher, struct accrete_error *error);

enum accrete_status kafka_publisher_add(struct kafka_publisher *publisher, const struct kafka_topic *topic,
                                        int32_t partition, struct accrete_text key, struct accrete_text value,
                                        struct accrete_error *error);

/* A change of one of many graphs, which are spread over the output's first `partitions`. */
enum accrete_status kafka_publisher_add_graph_change(struct kafka_publisher *publisher,
                                                     struct accrete_text graph, int32_t partitions,
                                                     const struct accrete_change *change,
                                                     struct accrete_error *error);

/* The last change of a transaction needs a `mark`; for the others it is NULL. */
enum accrete_status kafka_publisher_add_change(struct kafka_publisher *publisher,
                                               const struct accrete_change *change,
                                               const struct kafka_mark *mark, struct accrete_error *error);
/* A value whose bytes are NULL is a tombstone. */
enum accrete_status kafka_publisher_add_keyed(struct kafka_publisher *publisher,
                                              const struct kafka_topic *topic, int32_t partition,
                                              struct accrete_text key, struct accrete_text value,
                                              struct kafka_mark mark, struct accrete_error *error);
enum accrete_status kafka_publisher_add_rejects(struct kafka_publisher *publisher,
                                                struct accrete_text rejects, struct kafka_mark mark,
                                                struct accrete_error *error);
enum accrete_status kafka_publisher_add_offsets(struct kafka_publisher *publisher,
                                                struct accrete_text position, struct kafka_mark mark,
                                                struct accrete_error *error);

enum accrete_status kafka_publisher_commit(struct kafka_publisher *publisher, struct accrete_error *error);

#endif
