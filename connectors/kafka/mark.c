/* Reads the published mark back from Kafka, and holds it against the store. */
#include "kafka/mark.h"

#include "kafka/lane.h"
#include "support/buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define MARK_PREFIX "accrete-1"

enum {
    /* Offsets to look back, past markers and aborted records. The reach grows until a mark shows. */
    FIRST_REACH = 16,
    REACH_GROWTH = 16,
    STRAY_RECORDS = 1000, /* This many with no mark, and the topic is taken to be somebody else's. */
    GLANCE_MS = 300,
};

uint64_t kafka_digest(struct accrete_text position)
{
    return XXH3_64bits(position.bytes, position.length);
}

struct kafka_mark kafka_mark_of(uint64_t identity, uint64_t term, uint64_t commit, uint64_t seq,
                                struct accrete_text position)
{
    return (struct kafka_mark){identity, commit, seq, kafka_digest(position), term};
}

struct kafka_mark_text kafka_mark_format(struct kafka_mark mark)
{
    struct kafka_mark_text out;
    (void)snprintf(out.text, sizeof out.text,
                   MARK_PREFIX " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, mark.identity,
                   mark.commit, mark.seq, mark.digest, mark.term);
    return out;
}

/* Leaves *mark alone if the bytes are not a mark. */
static void parse(const void *bytes, size_t length, struct kafka_mark *mark)
{
    struct kafka_mark_text copy = {{0}};
    if (!bytes || length >= sizeof copy.text) return;
    memcpy(copy.text, bytes, length);
    if (strncmp(copy.text, MARK_PREFIX " ", sizeof MARK_PREFIX) != 0) return;
    char *next = copy.text + sizeof MARK_PREFIX;
    uint64_t numbers[5];
    for (size_t i = 0; i < 5; i++) {
        const char *start = next;
        numbers[i] = strtoull(start, &next, 10);
        if (next == start) return;
    }
    *mark = (struct kafka_mark){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
}

struct kafka_mark kafka_mark_in(const rd_kafka_message_t *record)
{
    struct kafka_mark mark = {0};
    rd_kafka_headers_t *headers = NULL;
    const void *value = NULL;
    size_t length = 0;
    if (!rd_kafka_message_headers(record, &headers) &&
        !rd_kafka_header_get_last(headers, KAFKA_MARK_HEADER, &value, &length))
        parse(value, length, &mark);
    return mark;
}

static enum accrete_status note_record(void *context, const struct kafka_lane *lane,
                                       struct accrete_error *error)
{
    (void)error;
    struct kafka_tail *tail = context;
    const struct kafka_mark mark = kafka_mark_in(lane->record);
    tail->records++;
    if (!mark.identity) return ACCRETE_OK;
    tail->mark = mark;
    tail->offset = lane->record->offset;
    tail->marked++;
    return ACCRETE_OK;
}

enum accrete_status kafka_mark_tail(const struct kafka_topic *topic, int32_t partition, int64_t true_end,
                                    struct kafka_tail *tail, struct accrete_error *error)
{
    struct kafka_span span;
    TRY(kafka_topic_span(topic, partition, &span, error));
    *tail = (struct kafka_tail){.exists = true, .trimmed = span.first > 0};
    const int64_t end = true_end > span.end ? true_end : span.end;
    if (span.first == end) return ACCRETE_OK;
    for (int64_t reach = FIRST_REACH;; reach *= REACH_GROWTH) {
        const int64_t start = span.end - reach > span.first ? span.end - reach : span.first;
        tail->records = 0;
        TRY(kafka_lane_scan(topic, partition, (struct kafka_span){start, end}, note_record, tail, error));
        if (tail->marked > 0 || tail->records >= STRAY_RECORDS || start == span.first) return ACCRETE_OK;
    }
}

static enum accrete_status read_tail(struct kafka_client *consumer, const char *name, int64_t true_end,
                                     struct kafka_tail *tail, struct accrete_error *error)
{
    *tail = (struct kafka_tail){0};
    struct kafka_topic topic;
    enum accrete_status status = kafka_topic_open(&topic, consumer, name, error);
    if (status == ACCRETE_OK && topic.partitions > 0)
        status = kafka_mark_tail(&topic, KAFKA_OUTPUT_PARTITION, true_end, tail, error);
    kafka_topic_close(&topic);
    return status;
}

static rd_kafka_resp_err_t fetch_group(struct kafka_client *consumer, int timeout_ms, struct kafka_mark *mark)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, consumer->context->options->input_topic,
                                      consumer->context->shard);
    rd_kafka_resp_err_t code = rd_kafka_committed(consumer->handle, list, timeout_ms);
    if (!code) code = list->elems[0].err;
    if (!code) parse(list->elems[0].metadata, list->elems[0].metadata_size, mark);
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

enum accrete_status kafka_mark_of_group(struct kafka_client *consumer, struct kafka_mark *mark,
                                        struct accrete_error *error)
{
    const int timeout_ms = kafka_timeout_ms(consumer->context);
    const int64_t deadline_ms = kafka_now_ms() + timeout_ms;
    for (;;) {
        const rd_kafka_resp_err_t code = fetch_group(consumer, timeout_ms, mark);
        if (!code) return ACCRETE_OK;
        if (!kafka_client_retries(consumer, code, deadline_ms))
            return error_set(error, ACCRETE_FAILED, "cannot read the offsets of group %s: %s",
                             quote(text_of(consumer->context->options->group)).text, rd_kafka_err2str(code));
    }
}

enum accrete_status kafka_mark_peek(const struct kafka_context *context, struct kafka_mark *mark,
                                    struct accrete_error *error)
{
    const struct kafka_setting settings[] = {
        {"group.id", context->options->group, false},
        {"enable.auto.commit", "false", false},
        {"isolation.level", "read_uncommitted", false},
        {NULL, NULL, false},
    };
    struct kafka_client consumer;
    *mark = (struct kafka_mark){0};
    enum accrete_status status = kafka_client_open(&consumer, context, RD_KAFKA_CONSUMER, settings, error);
    if (status == ACCRETE_OK) status = kafka_mark_of_group(&consumer, mark, error);
    kafka_client_close(&consumer);
    return status;
}

enum accrete_status kafka_mark_refuse_other(const struct kafka_context *context, struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_INPUT,
                     "output topic %s was written by another store. Run with that store, or give a new "
                     "--output-topic",
                     quote(text_of(context->options->output_topic)).text);
}

enum accrete_status kafka_mark_refuse_parted(const struct kafka_context *context, struct accrete_error *error)
{
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "the store has gone its own way since it published to output topic %s, and so has another "
        "copy of it. Give an empty --store, which is restored from the changelog, or a new "
        "--output-topic",
        quote(text_of(context->options->output_topic)).text);
}

enum accrete_status kafka_mark_check(const struct kafka_context *context, struct kafka_mark mark,
                                     struct kafka_mark stored, struct accrete_error *error)
{
    const char *topic = context->options->output_topic;
    if (mark.identity != stored.identity) return kafka_mark_refuse_other(context, error);
    const bool parted =
        mark.commit == stored.commit && (mark.digest != stored.digest || mark.seq != stored.seq);
    if (mark.commit <= stored.commit && mark.seq <= stored.seq && !parted) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the store is behind output topic %s: another copy of it has published commit %" PRIu64
                     " (seq %" PRIu64 "), and this one ends at commit %" PRIu64 " (seq %" PRIu64
                     "). Run with the newer copy, or give a new --output-topic",
                     quote(text_of(topic)).text, mark.commit, mark.seq, stored.commit, stored.seq);
}

/* The output topic has the last word on `seq`: if it was deleted and made again, it gets every change. */
static enum accrete_status find_changes(const struct kafka_tail *output, struct kafka_mark group,
                                        struct kafka_mark stored, const struct kafka_context *context,
                                        struct kafka_mark *published, struct accrete_error *error)
{
    const char *topic = context->options->output_topic;
    *published = output->mark;
    if (output->mark.identity) return kafka_mark_check(context, output->mark, stored, error);
    if (output->records > 0)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "output topic %s holds records that `accrete run` did not write. Give a new "
                         "--output-topic",
                         quote(text_of(topic)).text);
    if (!output->trimmed) return ACCRETE_OK;
    *published = group;
    if (group.identity) return kafka_mark_check(context, group, stored, error);
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "cannot tell what was published to output topic %s: its records have been removed, and "
        "so have the group's offsets. Give a new --output-topic, which gets the kept changes again",
        quote(text_of(topic)).text);
}

static enum accrete_status judge(struct kafka_client *consumer, const struct kafka_tail *output,
                                 struct kafka_mark group, struct kafka_mark stored,
                                 struct kafka_mark *published, struct accrete_error *error)
{
    const struct kafka_options *options = consumer->context->options;
    TRY(find_changes(output, group, stored, consumer->context, published, error));
    if (stored.commit == 0) return ACCRETE_OK;

    /* Later commits may have had dead letters and no changes. */
    struct kafka_tail latest = {.mark = group};
    if (group.identity != stored.identity)
        TRY(read_tail(consumer, options->dead_letter_topic, 0, &latest, error));
    if (latest.mark.identity != stored.identity) return ACCRETE_OK;
    /* An old copy of the store may go on in a fresh topic, whatever a newer one did elsewhere. */
    if (published->identity) TRY(kafka_mark_check(consumer->context, latest.mark, stored, error));
    if (latest.mark.commit > published->commit) published->commit = latest.mark.commit;
    if (latest.mark.term > published->term) published->term = latest.mark.term;
    return ACCRETE_OK;
}

/* A new store on an untouched topic has nothing to learn from the group. */
static bool needs_group(const struct kafka_tail *output, struct kafka_mark stored)
{
    return stored.commit > 0 || output->trimmed;
}

enum accrete_status kafka_mark_screen(struct kafka_client *consumer, struct kafka_mark stored,
                                      struct kafka_mark *published, struct accrete_error *error)
{
    struct kafka_tail output;
    struct kafka_mark group = {0};
    *published = stored;
    TRY(read_tail(consumer, consumer->context->options->output_topic, 0, &output, error));
    /* A dead producer's open transaction hides the group's offsets until that producer is fenced. */
    const bool hidden = needs_group(&output, stored) && fetch_group(consumer, GLANCE_MS, &group);
    if (hidden && output.exists && output.records == 0) return ACCRETE_OK;
    return judge(consumer, &output, group, stored, published, error);
}

enum accrete_status kafka_mark_find(struct kafka_client *consumer, struct kafka_mark stored,
                                    int64_t output_end, struct kafka_mark *published,
                                    struct accrete_error *error)
{
    struct kafka_tail output;
    struct kafka_mark group = {0};
    TRY(read_tail(consumer, consumer->context->options->output_topic, output_end, &output, error));
    if (needs_group(&output, stored)) TRY(kafka_mark_of_group(consumer, &group, error));
    return judge(consumer, &output, group, stored, published, error);
}
