/* Hashes records, and reads the remembered ones again at a start. */
#include "kafka/fingerprint.h"

#include "kafka/lane.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

uint32_t kafka_fingerprint(const rd_kafka_message_t *record)
{
    const uint64_t stamp_ms = (uint64_t)rd_kafka_message_timestamp(record, NULL);
    const uint64_t hash = XXH3_64bits_withSeed(record->payload, record->len, stamp_ms);
    const uint32_t fingerprint = (uint32_t)(hash >> (64U - KAFKA_FINGERPRINT_BITS));
    return fingerprint != 0 ? fingerprint : 1;
}

static enum accrete_status compare(struct kafka_lane *lane, struct kafka_place place,
                                   struct accrete_error *error)
{
    TRY(kafka_lane_await(lane, error));
    const bool present = lane->record && lane->record->offset == place.last_offset;
    if (present ? kafka_fingerprint(lane->record) == place.fingerprint
                : kafka_topic_policy(lane->topic).may_compact)
        return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "offset %" PRId64 " of partition %d of topic %s is not the record that the store read "
                     "there, so the topic was recreated or has lost records. Give a new --store and a new "
                     "--output-topic",
                     place.last_offset, lane->partition, quote(text_of(lane->topic->name)).text);
}

static enum accrete_status compare_all(struct kafka_lane *lanes, const struct kafka_topic *topic,
                                       const struct kafka_position *position, struct accrete_error *error)
{
    /* All lanes open first, so that one fetch serves them. */
    for (int32_t partition = 0; partition < topic->partitions; partition++) {
        const struct kafka_place place = kafka_position_get(position, partition);
        if (place.fingerprint != 0)
            TRY(kafka_lane_open(&lanes[partition], topic, partition, place.last_offset, error));
    }
    for (int32_t partition = 0; partition < topic->partitions; partition++) {
        struct kafka_lane *lane = &lanes[partition];
        if (lane->topic) TRY(compare(lane, kafka_position_get(position, partition), error));
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_fingerprints_check(const struct kafka_topic *topic,
                                             const struct kafka_position *position,
                                             struct accrete_error *error)
{
    struct kafka_lane *lanes = calloc((size_t)topic->partitions, sizeof *lanes);
    if (!lanes) return error_no_memory(error);
    const enum accrete_status status = compare_all(lanes, topic, position, error);
    for (int32_t partition = 0; partition < topic->partitions; partition++)
        kafka_lane_close(&lanes[partition]);
    free(lanes);
    return status;
}
