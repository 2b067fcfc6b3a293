#include "kafka/frame.h"

#include "kafka/mark.h"
#include "kafka/names.h"

#define FRAME_MAGIC "ACL"

enum { FRAME_VERSION = 1, MAGIC_BYTES = sizeof FRAME_MAGIC - 1 };
enum { FRAME_NUMBERS = sizeof(struct kafka_frame) / sizeof(uint64_t) };

/* Offsets to look back, past markers and aborted records. The reach grows until a record shows. */
enum { FIRST_REACH = 3, REACH_GROWTH = 4 };
enum { STRAY_RECORDS = 1000 }; /* This many with no frame, and the topic is taken to be somebody else's. */

void kafka_frame_write(const struct kafka_frame *frame, struct buffer *out)
{
    uint64_t numbers[FRAME_NUMBERS];
    memcpy(numbers, frame, sizeof numbers);
    buffer_append(out, FRAME_MAGIC, MAGIC_BYTES);
    buffer_put_number(out, FRAME_VERSION);
    for (size_t i = 0; i < FRAME_NUMBERS; i++) buffer_put_number(out, numbers[i]);
}

enum accrete_status kafka_frame_read(const struct kafka_lane *lane, struct kafka_frame *frame,
                                     struct accrete_error *error)
{
    const struct accrete_text key = {lane->record->key, lane->record->key_len};
    struct cursor in = cursor_over(key);
    in.failed = key.length < MAGIC_BYTES || memcmp(key.bytes, FRAME_MAGIC, MAGIC_BYTES) != 0;
    if (!in.failed) in.next += MAGIC_BYTES;
    if (cursor_number(&in) > FRAME_VERSION && !in.failed)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "changelog topic %s was written by a newer Accrete. Run that version",
                         quote(text_of(lane->topic->name)).text);
    uint64_t numbers[FRAME_NUMBERS];
    for (size_t i = 0; i < FRAME_NUMBERS; i++) numbers[i] = cursor_number(&in);
    memcpy(frame, numbers, sizeof numbers);
    if (in.failed || frame->identity == 0 || frame->base > INT64_MAX) *frame = (struct kafka_frame){0};
    return ACCRETE_OK;
}

enum accrete_status kafka_frame_at(const struct kafka_topic *topic, int32_t partition, int64_t offset,
                                   struct kafka_frame *frame, struct accrete_error *error)
{
    *frame = (struct kafka_frame){0};
    struct kafka_lane lane;
    enum accrete_status status = kafka_lane_open(&lane, topic, partition, offset, error);
    while (status == ACCRETE_OK && !frame->identity && !lane.at_end) {
        status = kafka_lane_await(&lane, error);
        if (status == ACCRETE_OK && lane.record) status = kafka_frame_read(&lane, frame, error);
    }
    kafka_lane_close(&lane);
    return status;
}

struct search {
    struct kafka_extent *log;
    size_t strays;
};

static enum accrete_status note_frame(void *context, const struct kafka_lane *lane,
                                      struct accrete_error *error)
{
    struct search *search = context;
    struct kafka_extent *log = search->log;
    if (lane->next_offset > log->span.end) log->span.end = lane->next_offset;
    struct kafka_frame frame;
    TRY(kafka_frame_read(lane, &frame, error));
    if (frame.identity)
        log->last = frame;
    else
        search->strays++;
    return ACCRETE_OK;
}

static enum accrete_status find_last(const struct kafka_topic *topic, int32_t partition, int64_t true_end,
                                     struct kafka_extent *log, struct accrete_error *error)
{
    const struct kafka_span settled = log->span;
    if (true_end > log->span.end) log->span.end = true_end;
    int64_t start = log->span.end;
    struct search search = {log, 0};
    for (int64_t reach = FIRST_REACH; start > settled.first && search.strays < STRAY_RECORDS;
         reach *= REACH_GROWTH) {
        start = settled.end - reach > settled.first ? settled.end - reach : settled.first;
        search.strays = 0;
        TRY(kafka_lane_scan(topic, partition, (struct kafka_span){start, log->span.end}, note_frame, &search,
                            error));
        if (log->last.identity) return ACCRETE_OK;
    }
    if (search.strays == 0) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "partition %d of changelog topic %s holds records that `accrete run` did not write. "
                     "Give a new --changelog-topic",
                     partition, quote(text_of(topic->name)).text);
}

enum accrete_status kafka_extent_find(const struct kafka_topic *topic, int32_t partition, int64_t true_end,
                                      struct kafka_extent *log, struct accrete_error *error)
{
    *log = (struct kafka_extent){.is_whole = true};
    if (partition >= topic->partitions) return ACCRETE_OK;
    TRY(kafka_topic_span(topic, partition, &log->span, error));
    TRY(find_last(topic, partition, true_end, log, error));
    if (log->last.commit == 0) return ACCRETE_OK;

    const int64_t base = (int64_t)log->last.base;
    struct kafka_frame first = {0};
    if (base < log->span.end)
        TRY(kafka_frame_at(topic, partition, base > log->span.first ? base : log->span.first, &first, error));
    log->is_whole = first.identity == log->last.identity && first.index == 0 &&
                    (log->last.base_commit > 0 ? first.is_slice && first.origin == log->last.base
                                               : !first.is_slice && first.commit == 1);
    return ACCRETE_OK;
}

enum accrete_status kafka_extent_check(const struct kafka_extent *log, const struct kafka_options *options,
                                       struct accrete_error *error)
{
    if (!log->last.identity) return ACCRETE_OK;
    /* Its writer has another transactional id, so nothing would keep the two from mixing their entries. */
    if (log->last.service != kafka_names_service(options))
        return error_set(error, ACCRETE_BAD_INPUT,
                         "changelog topic %s belongs to another output topic than %s. Give each output topic "
                         "a --changelog-topic of its own",
                         quote(text_of(options->changelog_topic)).text,
                         quote(text_of(options->output_topic)).text);
    /* Else the shards that only a wider topic has would publish before the others could refuse it. */
    if (options->input_topic && log->last.input != kafka_digest(text_of(options->input_topic)))
        return error_set(
            error, ACCRETE_BAD_INPUT,
            "output topic %s is fed from another input topic than %s, as its changelog shows. Give "
            "that --input-topic, or a new --store and a new --output-topic",
            quote(text_of(options->output_topic)).text, quote(text_of(options->input_topic)).text);
    if ((log->last.is_shard != 0) == options->graph_per_key) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "changelog topic %s was written %s --graph-per-key. Run in the same way, or give a new "
                     "--output-topic",
                     quote(text_of(options->changelog_topic)).text, log->last.is_shard ? "with" : "without");
}
