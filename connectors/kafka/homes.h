/* The homes topic, which says in which input partition each graph lives.
 *
 * Producers choose the partitions, and two that choose differently would make two graphs of one name. So a
 * shard claims a name before it takes the graph in, and the first claim in the topic holds.
 *
 * A record without a key claims the settings in the same way, so that a shard that is added later has those
 * of the others. */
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

/* Claim all the graphs of a shard's store, and its settings, since the topic may be newer than they are. */
enum accrete_status kafka_homes_renew(struct kafka_homes *homes, const struct kafka_context *context,
                                      struct accrete_store *store, struct accrete_error *error);

/* Propose *settings for all shards, and replace them with those that hold. It waits like a claim. */
enum accrete_status kafka_homes_agree(struct kafka_homes *homes, const struct kafka_context *context,
                                      struct accrete_settings *settings, struct accrete_error *error);

/* Refuse to begin a shard anew that has had graphs, since it would publish their changes again. */
enum accrete_status kafka_homes_check_vacant(struct kafka_homes *homes, const struct kafka_context *context,
                                             struct accrete_error *error);

/* Whether any shard is known to have read a well-formed event. */
enum accrete_status kafka_homes_any(struct kafka_homes *homes, bool *any, struct accrete_error *error);

#endif
