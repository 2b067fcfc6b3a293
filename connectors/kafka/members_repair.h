/* Bringing a members topic up to date when the store's changes cannot: by comparing all of it with the graph.
 */
#ifndef ACCRETE_KAFKA_MEMBERS_REPAIR_H
#define ACCRETE_KAFKA_MEMBERS_REPAIR_H

#include "kafka/members.h"

/* Read the topic, and list in `differences` the records that would make it agree with the engine. Refuses a
 * topic that new records cannot put right. */
enum accrete_status kafka_members_compare(const struct kafka_members *members, struct kafka_client *consumer,
                                          const struct accrete *engine, uint64_t identity,
                                          struct buffer *differences, struct accrete_error *error);

/* Publish those records, in transactions of their own. `mark` is that of the engine's last change. */
enum accrete_status kafka_members_repair(struct kafka_members *members, struct accrete_text differences,
                                         struct kafka_mark mark, struct accrete_error *error);

#endif
