/* The homes topic, which says in which input partition each graph lives.
 *
 * Producers choose the partitions, and two that choose differently would make two graphs of one name. So a
 * shard claims a name before it takes the graph in, and the first claim in the topic holds. */
#ifndef ACCRETE_KAFKA_HOMES_H
#define ACCRETE_KAFKA_HOMES_H

#include "kafka/context.h"
#include "pipeline/graphs.h"

struct kafka_homes;

/* Create the topic if it is missing. Close it even after a failure. */
enum accrete_status kafka_homes_open(const struct kafka_context *context, struct kafka_homes **homes,
                                     struct accrete_error *error);
void kafka_homes_close(struct kafka_homes *homes);

/* As graphs_setup.claim, for the shard of `context`, from any thread. It waits for the brokers until that is
 * told to stop. */
enum accrete_status kafka_homes_claim(struct kafka_homes *homes, const struct kafka_context *context,
                                      struct graph_claim *claims, size_t count, struct accrete_error *error);

#endif
