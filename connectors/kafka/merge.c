/* Decodes the records at the head of each partition, and picks the event that goes next. */
#include "kafka/merge.h"

#include "kafka/fingerprint.h"
#include "kafka/lane.h"
#include "store/graphs.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* What producers send at one moment does not reach all lanes at once. So a record that ends a lane's
     * rest waits this long before it goes ahead of lanes that still seem to be at their ends. */
    SETTLE_MS = 20,
    IDLE_MS = 50,
    SURVEY_INTERVAL_MS = 1000,
    SURVEY_TIMEOUT_MS = 250,
};

/* A partition, and what is left of its current record. */
struct head {
    struct kafka_lane lane;
    struct record_decoder *decoder;
    struct kafka_place start;
    const struct input_item *items;
    size_t index, count;
    bool ready; /* `item` is items[index], timed and checked. */
    struct input_item item;
    struct accrete_error cause;
    int64_t rank_us;  /* The time by which `item` is merged. */
    int64_t stamp_us; /* The record's timestamp, or ACCRETE_NO_TIME. */
    uint32_t fingerprint;
    bool is_named;      /* It belongs to a shard, so its records' keys must name graphs. */
    bool has_name;      /* That of this record is known to. */
    bool faulted;       /* An earlier item of this record was a fault. */
    int64_t told;       /* The offset up to which entries have been yielded. */
    int64_t settled_ms; /* See SETTLE_MS; 0 once it has passed. */
};

struct kafka_merge {
    struct kafka_topic *topic;
    const struct kafka_options *options;
    const struct input_options *input;
    struct head **heads;
    int32_t head_count;
    bool is_shard; /* It reads one partition only. */
    bool clocked;  /* Some event has had a time. */
    int wait_ms;
    int64_t survey_ms;
    int64_t answered_us; /* When the brokers last answered. */
};

static enum accrete_status add_heads(struct kafka_merge *merge, const struct kafka_position *start,
                                     struct accrete_error *error)
{
    const int32_t partitions = merge->is_shard ? 1 : merge->topic->partitions;
    if (partitions <= merge->head_count) return ACCRETE_OK;
    struct head **heads = (struct head **)realloc((void *)merge->heads, (size_t)partitions * sizeof(void *));
    if (!heads) return error_no_memory(error);
    merge->heads = heads;
    while (merge->head_count < partitions) {
        const int32_t partition = start->first + merge->head_count;
        struct head *head = calloc(1, sizeof *head);
        if (!head) return error_no_memory(error);
        heads[merge->head_count++] = head;
        head->start = kafka_position_get(start, partition);
        head->told = head->start.offset;
        head->is_named = merge->is_shard;
        TRY(record_decoder_create(merge->input, &head->decoder, error));
        TRY(kafka_lane_open(&head->lane, merge->topic, partition, head->start.offset, error));
    }
    return ACCRETE_OK;
}

enum accrete_status kafka_merge_open(struct kafka_topic *topic, const struct input_options *input,
                                     const struct kafka_position *start, bool clocked,
                                     struct kafka_merge **merge, struct accrete_error *error)
{
    *merge = malloc(sizeof **merge);
    if (!*merge) return error_no_memory(error);
    **merge = (struct kafka_merge){.answered_us = monotonic_us(),
                                   .topic = topic,
                                   .options = topic->client->context->options,
                                   .input = input,
                                   .is_shard = kafka_position_is_shard(start),
                                   .clocked = clocked,
                                   .survey_ms = kafka_now_ms() + SURVEY_INTERVAL_MS};
    return add_heads(*merge, start, error);
}

void kafka_merge_close(struct kafka_merge *merge)
{
    if (!merge) return;
    for (int32_t i = 0; i < merge->head_count; i++) {
        kafka_lane_close(&merge->heads[i]->lane);
        record_decoder_destroy(merge->heads[i]->decoder);
        free(merge->heads[i]);
    }
    free((void *)merge->heads);
    free(merge);
}

enum accrete_status kafka_merge_survey(struct kafka_merge *merge, struct accrete_error *error)
{
    if (kafka_now_ms() < merge->survey_ms) return ACCRETE_OK;
    rd_kafka_poll(merge->topic->client->handle, 0);
    /* A failure is an outage, which heals, or a deleted topic, which the lanes report. */
    const rd_kafka_resp_err_t code = kafka_topic_refresh(merge->topic, SURVEY_TIMEOUT_MS);
    /* The codes up to __END are the client's own, and the others are answers. */
    if (code > RD_KAFKA_RESP_ERR__END) merge->answered_us = monotonic_us();
    merge->survey_ms = kafka_now_ms() + SURVEY_INTERVAL_MS;
    return add_heads(merge, &(struct kafka_position){0}, error);
}

int64_t kafka_merge_answered_us(const struct kafka_merge *merge)
{
    return merge->answered_us;
}

/* Events are checked here, ahead of the engine, so that a wrong date cannot hold its partition back, and
 * so that the dead letter can carry the record as it came. */
static const char *find_fault(const struct kafka_options *options, struct head *head)
{
    struct accrete_event *event = &head->item.event;
    if (head->is_named && !head->has_name) {
        const struct accrete_text key = {head->lane.record->key, head->lane.record->key_len};
        head->has_name = graph_name_check("the record's key", key, &head->cause) == ACCRETE_OK;
        if (!head->has_name) {
            error_format(&head->cause, "%s, and under --graph-per-key it must name a graph",
                         head->cause.message);
            return head->cause.message;
        }
    }
    if (options->time_from == KAFKA_TIME_FROM_RECORD) event->time_us = head->stamp_us;
    if (accrete_event_check(event, &head->cause) != ACCRETE_OK) return head->cause.message;
    if (event->time_us == ACCRETE_NO_TIME || head->stamp_us == ACCRETE_NO_TIME) return NULL;
    const int64_t ahead_us = event->time_us - head->stamp_us;
    if (ahead_us <= options->max_skew_us) return NULL;
    error_format(
        &head->cause,
        "the time is in the future: %.3f s past the record's timestamp, and --max-skew allows %.3f s",
        (double)ahead_us / ACCRETE_MILLION, (double)options->max_skew_us / ACCRETE_MILLION);
    return head->cause.message;
}

static void prepare_item(const struct kafka_options *options, struct head *head)
{
    head->item = head->items[head->index];
    if (!head->item.fault) head->item.fault = find_fault(options, head);
    head->rank_us = head->item.fault ? ACCRETE_NO_TIME : head->item.event.time_us;
    head->ready = true;
}

static void finish_item(struct head *head)
{
    if (head->item.fault) head->faulted = true;
    head->index++;
    head->ready = false;
}

static enum accrete_status decode_record(const struct kafka_options *options, struct head *head,
                                         struct accrete_error *error)
{
    TRY(record_decode(head->decoder, kafka_lane_value(&head->lane), &head->items, &head->count, error));
    const int64_t stamp_ms = rd_kafka_message_timestamp(head->lane.record, NULL);
    const bool stamped = stamp_ms >= 0 && stamp_ms < ACCRETE_TIME_LIMIT_US / 1000;
    head->stamp_us = stamped ? stamp_ms * 1000 : ACCRETE_NO_TIME;
    head->fingerprint = kafka_fingerprint(head->lane.record);
    head->index = 0;
    head->faulted = head->has_name = false;
    /* An earlier run may have stopped inside this record. */
    const size_t done = head->lane.record->offset == head->start.offset ? head->start.index : 0;
    while (head->index < done && head->index < head->count) {
        prepare_item(options, head);
        finish_item(head);
    }
    return ACCRETE_OK;
}

/* Make the head ready if its partition has an item at hand. */
static enum accrete_status load(const struct kafka_options *options, struct head *head,
                                struct accrete_error *error)
{
    while (head->index == head->count) {
        const bool rested = head->lane.at_end;
        TRY(kafka_lane_advance(&head->lane, error));
        if (!head->lane.record) return ACCRETE_OK;
        if (rested) head->settled_ms = kafka_now_ms() + SETTLE_MS;
        TRY(decode_record(options, head, error));
    }
    prepare_item(options, head);
    return ACCRETE_OK;
}

static bool goes_before(const struct head *a, const struct head *b)
{
    if (a->rank_us != b->rank_us) return a->rank_us < b->rank_us;
    return a->rank_us == ACCRETE_NO_TIME && a->stamp_us < b->stamp_us;
}

/* `first` goes next, unless it is an edge that needs the clock which another head would set. */
static struct head *give_way(const struct kafka_merge *merge, struct head *first)
{
    if (first->rank_us != ACCRETE_NO_TIME || first->item.fault || first->item.event.op != ACCRETE_ADD_EDGE)
        return first;
    struct head *timed = NULL;
    for (int32_t i = 0; i < merge->head_count; i++) {
        struct head *head = merge->heads[i];
        if (head->ready && head->rank_us != ACCRETE_NO_TIME && (!timed || goes_before(head, timed)))
            timed = head;
    }
    return timed ? timed : first;
}

static bool is_settling(struct kafka_merge *merge, struct head *head)
{
    if (head->settled_ms == 0) return false;
    const int64_t left_ms = head->settled_ms - kafka_now_ms();
    if (left_ms > 0)
        merge->wait_ms = (int)left_ms;
    else
        head->settled_ms = 0;
    return left_ms > 0;
}

static void yield_item(struct kafka_merge *merge, struct head *head, struct kafka_entry *entry)
{
    if (head->rank_us != ACCRETE_NO_TIME) merge->clocked = true;
    *entry = (struct kafka_entry){.step = KAFKA_ITEM,
                                  .item = head->item,
                                  .key = {head->lane.record->key, head->lane.record->key_len},
                                  .partition = head->lane.partition,
                                  .offset = head->lane.record->offset,
                                  .index = (uint32_t)head->index,
                                  .fingerprint = head->fingerprint,
                                  .last = head->index + 1 == head->count};
    if (head->item.fault && !head->faulted) entry->payload = kafka_lane_value(&head->lane);
    head->told = head->lane.next_offset;
    finish_item(head);
}

static void yield_gap(struct head *head, struct kafka_entry *entry)
{
    head->told = head->lane.next_offset;
    *entry = (struct kafka_entry){.step = KAFKA_GAP, .partition = head->lane.partition, .offset = head->told};
}

enum accrete_status kafka_merge_next(struct kafka_merge *merge, struct kafka_entry *entry,
                                     struct accrete_error *error)
{
    struct head *first = NULL;
    bool any_behind = false;
    bool any_at_end = false;
    for (int32_t i = 0; i < merge->head_count; i++) {
        struct head *head = merge->heads[i];
        if (!head->ready) TRY(load(merge->options, head, error));
        if (head->ready) {
            if (!first || goes_before(head, first)) first = head;
        } else if (!head->lane.at_end) {
            any_behind = true;
        } else if (head->told < head->lane.next_offset) {
            yield_gap(head, entry);
            return ACCRETE_OK;
        } else {
            any_at_end = true;
        }
    }
    if (first && !merge->clocked) first = give_way(merge, first);
    merge->wait_ms = IDLE_MS;
    if (any_behind || (first && any_at_end && is_settling(merge, first)))
        entry->step = KAFKA_WAITING;
    else if (first)
        yield_item(merge, first, entry);
    else
        entry->step = KAFKA_CAUGHT_UP;
    return ACCRETE_OK;
}

void kafka_merge_wait(struct kafka_merge *merge)
{
    kafka_consumer_wait(merge->topic->client, merge->wait_ms);
}

struct kafka_progress kafka_merge_progress(const struct kafka_merge *merge)
{
    double read = 0;
    double total = 0;
    for (int32_t i = 0; i < merge->head_count; i++) {
        const struct head *head = merge->heads[i];
        struct kafka_span span = {0};
        rd_kafka_get_watermark_offsets(merge->topic->client->handle, merge->topic->name, head->lane.partition,
                                       &span.first, &span.end);
        read += (double)(head->told - head->start.offset);
        total += (double)((span.end > head->told ? span.end : head->told) - head->start.offset);
    }
    return (struct kafka_progress){total > 0 ? read / total : -1, (uint64_t)(total - read)};
}
