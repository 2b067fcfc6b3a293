/* `accrete record`: saves an input topic as a trace. */
#include "commands.h"
#include "kafka/recorder.h"
#include "kafka_setup.h"
#include "progress.h"
#include "support/error.h"
#include "whole_file.h"

#include <inttypes.h>

enum { FLUSH_BYTES = 128 * 1024, NAMED_FAULTS = 10 };

struct saving {
    struct whole_file file;
    struct record_encoder *encoder;
    struct buffer pending;
    struct progress progress;
    uint64_t saved, left_out;
};

static enum accrete_status save(void *context, const struct kafka_entry *entry,
                                const struct kafka_merge *merge, struct accrete_error *error)
{
    struct saving *saving = context;
    if (entry->item.fault != NULL) {
        if (++saving->left_out <= NAMED_FAULTS)
            note("left out of partition %d, offset %" PRId64 ": %s", entry->partition, entry->offset,
                 entry->item.fault);
        return ACCRETE_OK;
    }
    record_encode_events(saving->encoder, &entry->item.event, 1, &saving->pending);
    buffer_append(&saving->pending, "\n", 1);
    saving->saved++;
    if (saving->pending.length < FLUSH_BYTES && !saving->pending.failed) return ACCRETE_OK;
    progress_report(&saving->progress, &(struct accrete_stats){.events = saving->saved},
                    kafka_merge_progress(merge).share);
    return destination_write(&saving->file.destination, &saving->pending, error);
}

static enum accrete_status run(struct saving *saving, const struct options *options,
                               struct accrete_error *error)
{
    if (saving->encoder == NULL) return error_no_memory(error);
    TRY(whole_file_open(&saving->file, options->operand, error));
    struct kafka_context context;
    TRY(kafka_setup(options, "the topic was not recorded to its end", &context, error));
    saving->progress = progress_start(NULL, destination_is_stdout(&saving->file.destination));
    TRY(kafka_record(&context, &options->input, &(struct kafka_recorder){saving, save}, error));
    if (saving->saved == 0 && saving->left_out > 0)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "every record of topic %s failed. Check --input-topic, --columns and --time-unit",
                         quote(text_of(options->kafka.input_topic)).text);
    return destination_write(&saving->file.destination, &saving->pending, error);
}

enum accrete_status command_record(const struct options *options, struct accrete_error *error)
{
    struct saving saving = {.encoder = record_encoder_create(RECORD_JSON)};
    const enum accrete_status status = whole_file_close(&saving.file, run(&saving, options, error), error);
    if (status == ACCRETE_OK)
        note("recorded %" PRIu64 " events of topic %s in %.2f s, %" PRIu64 " left out", saving.saved,
             quote(text_of(options->kafka.input_topic)).text, progress_seconds(&saving.progress),
             saving.left_out);
    record_encoder_destroy(saving.encoder);
    buffer_free(&saving.pending);
    return status;
}
