/* Reads and writes the stored position in a topic. */
#include "kafka/position.h"

#include "pipeline/pipeline.h"
#include "support/error.h"

enum { VERSION_SINGLE = 1, VERSION_SHARD = 2, PARTITIONS_MAX = 1 << 20 };

struct kafka_place kafka_position_get(const struct kafka_position *position, int32_t partition)
{
    struct kafka_place place = {0};
    if (partition >= position->first && partition < kafka_position_partitions(position))
        memcpy(&place, position->places.bytes + (size_t)(partition - position->first) * sizeof place,
               sizeof place);
    return place;
}

void kafka_position_set(struct kafka_position *position, int32_t partition, struct kafka_place place)
{
    while (partition >= kafka_position_partitions(position)) {
        buffer_append(&position->places, &(struct kafka_place){0}, sizeof place);
        if (position->places.failed) return;
    }
    memcpy(position->places.bytes + (size_t)(partition - position->first) * sizeof place, &place,
           sizeof place);
}

void kafka_position_write(const struct kafka_position *position, struct buffer *out)
{
    buffer_put_number(out, POSITION_KAFKA);
    buffer_put_number(out, kafka_position_is_shard(position) ? VERSION_SHARD : VERSION_SINGLE);
    buffer_put_number(out, position->identity);
    buffer_put_text(out, position->cluster);
    buffer_put_text(out, position->input_topic);
    buffer_put_text(out, position->output_topic);
    if (kafka_position_is_shard(position)) {
        buffer_put_number(out, (uint64_t)position->first);
        buffer_put_number(out, (uint64_t)position->output_partitions);
    }
    for (int32_t partition = position->first; partition < kafka_position_partitions(position); partition++) {
        const struct kafka_place place = kafka_position_get(position, partition);
        buffer_put_number(out, (uint64_t)place.offset);
        buffer_put_number(out, place.index);
        buffer_put_number(out, (uint64_t)place.last_offset);
        buffer_put_number(out, place.fingerprint);
    }
    if (position->places.failed) out->failed = true;
}

enum accrete_status kafka_position_read(struct kafka_position *position, struct accrete_text bytes,
                                        struct accrete_error *error)
{
    struct cursor cursor = cursor_over(bytes);
    if (cursor_number(&cursor) != POSITION_KAFKA)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the store was fed from a file, not from Kafka. Give a new --store; to start from "
                         "the file's events, send it to the input topic with `accrete replay --brokers`");
    const uint64_t version = cursor_number(&cursor);
    if (version > VERSION_SHARD)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the store's Kafka position was written by a newer Accrete. Run that version");
    position->identity = cursor_number(&cursor);
    position->cluster = cursor_text(&cursor);
    position->input_topic = cursor_text(&cursor);
    position->output_topic = cursor_text(&cursor);
    if (version == VERSION_SHARD) {
        position->first = (int32_t)(cursor_number(&cursor) % PARTITIONS_MAX);
        position->output_partitions = (int32_t)(cursor_number(&cursor) % PARTITIONS_MAX);
        cursor.failed |= position->output_partitions == 0;
    }
    for (int32_t partition = position->first; cursor_has_more(&cursor); partition++) {
        struct kafka_place place;
        place.offset = (int64_t)cursor_number(&cursor);
        place.index = (uint32_t)cursor_number(&cursor);
        place.last_offset = (int64_t)cursor_number(&cursor);
        place.fingerprint = (uint32_t)cursor_number(&cursor);
        kafka_position_set(position, partition, place);
    }
    if (cursor.failed) return error_set(error, ACCRETE_CORRUPT, "the store's Kafka position is damaged");
    return position->places.failed ? error_no_memory(error) : ACCRETE_OK;
}

void kafka_position_free(struct kafka_position *position)
{
    buffer_free(&position->places);
}
