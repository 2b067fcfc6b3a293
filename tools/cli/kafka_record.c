/* `accrete record`: saves an input topic as a trace. */
#include "codec/by_graph.h"
#include "commands.h"
#include "kafka/recorder.h"
#include "kafka_setup.h"
#include "progress.h"
#include "store/graphs.h"
#include "support/error.h"
#include "whole_file.h"

#include <inttypes.h>

enum { FLUSH_BYTES = 128 * 1024, NAMED_FAULTS = 10 };

/* Where a graph's records were found. */
struct home {
    int32_t partition;
    bool known, has_strays;
};

struct saving {
    const struct options *options;
    struct by_graph homes;
    struct whole_file file;
    struct record_encoder *encoder;
    struct buffer pending;
    struct progress progress;
    uint64_t saved, left_out, of_other_graphs, scattered_graphs;
};

static void leave_out(struct saving *saving, const struct kafka_entry *entry, const char *cause)
{
    if (++saving->left_out <= NAMED_FAULTS)
        note("left out of partition %d, offset %" PRId64 ": %s", entry->partition, entry->offset, cause);
}

/* The input topic does not say which partition the service took for the graph's own, so all are saved. */
static enum accrete_status note_strays(struct saving *saving, const struct kafka_entry *entry,
                                       struct accrete_error *error)
{
    struct home *home = by_graph_find(&saving->homes, entry->key, sizeof *home);
    if (home == NULL) return error_no_memory(error);
    if (!home->known) *home = (struct home){.partition = entry->partition, .known = true};
    if (home->partition == entry->partition || home->has_strays) return ACCRETE_OK;
    home->has_strays = true;
    if (++saving->scattered_graphs <= NAMED_FAULTS)
        note("graph %s has records in partitions %d and %d; all are saved, but `run` applies those of only "
             "one",
             quote(entry->key).text, home->partition, entry->partition);
    return ACCRETE_OK;
}

static enum accrete_status save(void *context, const struct kafka_entry *entry,
                                const struct kafka_merge *merge, struct accrete_error *error)
{
    struct saving *saving = context;
    const char *wanted = saving->options->graph;
    const bool names_graphs = wanted == NULL && saving->options->kafka.graph_per_key;
    if (wanted != NULL && !text_equal(entry->key, text_of(wanted))) {
        saving->of_other_graphs++;
        return ACCRETE_OK;
    }
    const bool bad_key =
        names_graphs && graph_name_check("the record's key", entry->key, error) != ACCRETE_OK;
    if (bad_key || entry->item.fault != NULL) {
        leave_out(saving, entry, bad_key ? error->message : entry->item.fault);
        return ACCRETE_OK;
    }
    if (wanted != NULL || names_graphs) TRY(note_strays(saving, entry, error));
    record_encode_graph_event(saving->encoder, names_graphs ? entry->key : text_of(""), &entry->item.event,
                              &saving->pending);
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
    if (saving->saved == 0 && saving->of_other_graphs > 0)
        return error_set(error, ACCRETE_BAD_INPUT, "no record of topic %s has the key %s. Check --graph",
                         quote(text_of(options->kafka.input_topic)).text,
                         quote(text_of(options->graph)).text);
    return destination_write(&saving->file.destination, &saving->pending, error);
}

enum accrete_status command_record(const struct options *options, struct accrete_error *error)
{
    struct saving saving = {.options = options, .encoder = record_encoder_create(RECORD_JSON)};
    const enum accrete_status status = whole_file_close(&saving.file, run(&saving, options, error), error);
    if (status == ACCRETE_OK)
        note("recorded %" PRIu64 " events of topic %s in %.2f s, %" PRIu64 " left out", saving.saved,
             quote(text_of(options->kafka.input_topic)).text, progress_seconds(&saving.progress),
             saving.left_out);
    record_encoder_destroy(saving.encoder);
    by_graph_free(&saving.homes);
    buffer_free(&saving.pending);
    return status;
}
