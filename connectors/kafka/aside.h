/* Deleting the store of a shard that has gone to another instance. */
#ifndef ACCRETE_KAFKA_ASIDE_H
#define ACCRETE_KAFKA_ASIDE_H

#include "kafka/context.h"
#include "shards/folder.h"

/* For the shard of `context`. It fails, and keeps the store, unless the changelog can bring all of it back.
 */
enum accrete_status kafka_aside_remove(const struct kafka_context *context, struct shard_folder *folder,
                                       struct accrete_error *error);

#endif
