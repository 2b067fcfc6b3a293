/* The input topic as the source of a pipeline. */
#ifndef ACCRETE_KAFKA_SOURCE_H
#define ACCRETE_KAFKA_SOURCE_H

#include "kafka/homes.h"
#include "kafka/position.h"
#include "kafka/topic.h"
#include "pipeline/pipeline.h"

struct kafka_source;

/* Start reading at `position`, which the source then keeps up to date. `stats` are the engine's. If it
 * has accepted no event yet, a long run of bad records ends the run instead of being consumed. For a shard,
 * that is only so while its `homes` show that no other has an event. The other arguments must outlive the
 * source. Close it even after a failure. */
enum accrete_status kafka_source_open(struct kafka_topic *topic, const struct input_options *input,
                                      struct kafka_position *position, const struct accrete_stats *stats,
                                      struct kafka_homes *homes, struct kafka_source **source,
                                      struct accrete_error *error);
void kafka_source_close(struct kafka_source *source);

struct pipeline_source kafka_source_stage(struct kafka_source *source);

#endif
