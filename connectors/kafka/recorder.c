/* Merges a topic from its oldest records to the ends that its partitions had at the start. */
#include "kafka/recorder.h"

#include "kafka/lane.h"

#include <stdlib.h>

struct recording {
    struct kafka_client consumer;
    struct kafka_topic topic;
    struct kafka_position start;
    struct kafka_merge *merge;
    int64_t *ends;      /* By partition; 0 once reached. A busy topic is never caught up with. */
    int32_t unfinished; /* Partitions whose end is not reached. */
};

static enum accrete_status start(struct recording *recording, const struct kafka_context *context,
                                 const struct input_options *input, struct accrete_error *error)
{
    TRY(kafka_consumer_open(&recording->consumer, context, NULL, error));
    TRY(kafka_topic_require(&recording->topic, &recording->consumer, context->options->input_topic, error));
    recording->ends = calloc((size_t)recording->topic.partitions, sizeof *recording->ends);
    if (!recording->ends) return error_no_memory(error);
    for (int32_t partition = 0; partition < recording->topic.partitions; partition++) {
        struct kafka_span span;
        TRY(kafka_topic_span(&recording->topic, partition, &span, error));
        kafka_position_set(&recording->start, partition, (struct kafka_place){.offset = span.first});
        if (span.first >= span.end) continue;
        recording->ends[partition] = span.end;
        recording->unfinished++;
    }
    if (recording->start.places.failed) return error_no_memory(error);
    return kafka_merge_open(&recording->topic, input, &recording->start, false, &recording->merge, error);
}

static enum accrete_status follow(struct recording *recording, const struct kafka_recorder *recorder,
                                  struct accrete_error *error)
{
    while (recording->unfinished > 0) {
        if (atomic_load(recording->consumer.context->stop))
            return error_set(error, ACCRETE_FAILED, "stopped before the end of topic %s",
                             quote(text_of(recording->topic.name)).text);
        struct kafka_entry entry;
        TRY(kafka_merge_next(recording->merge, &entry, error));
        if (entry.step == KAFKA_CAUGHT_UP) break;
        if (entry.step == KAFKA_WAITING) {
            kafka_merge_wait(recording->merge);
            continue;
        }
        int64_t *end = &recording->ends[entry.partition];
        if (entry.step == KAFKA_ITEM && entry.offset < *end)
            TRY(recorder->visit(recorder->context, &entry, recording->merge, error));
        if (*end > 0 && entry.offset + entry.last >= *end) {
            *end = 0;
            recording->unfinished--;
        }
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_record(const struct kafka_context *context, const struct input_options *input,
                                 const struct kafka_recorder *recorder, struct accrete_error *error)
{
    struct recording recording = {0};
    enum accrete_status status = start(&recording, context, input, error);
    if (status == ACCRETE_OK) status = follow(&recording, recorder, error);
    kafka_merge_close(recording.merge);
    free(recording.ends);
    kafka_position_free(&recording.start);
    kafka_topic_close(&recording.topic);
    kafka_client_close(&recording.consumer);
    return status;
}
