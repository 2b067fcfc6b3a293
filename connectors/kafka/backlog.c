#include "kafka/backlog.h"

#include "kafka/lane.h"

/* The wait is short, as the caller has a group to attend to. */
enum { ASK_INTERVAL_MS = 100, ASK_TIMEOUT_MS = 500 };

/* Negative if there is none, or the brokers cannot say now, as when a transaction is open on it. */
static int64_t committed_offset(const struct kafka_backlog *backlog)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, backlog->input.name, backlog->partition);
    const bool failed =
        rd_kafka_committed(backlog->consumer.handle, list, ASK_TIMEOUT_MS) || list->elems[0].err;
    const int64_t offset = failed ? -1 : list->elems[0].offset;
    rd_kafka_topic_partition_list_destroy(list);
    return offset;
}

enum accrete_status kafka_backlog_is_done(struct kafka_backlog *backlog, const struct kafka_context *context,
                                          int32_t first, bool *is_done, struct accrete_error *error)
{
    *is_done = first >= context->shards;
    if (*is_done || kafka_now_ms() < backlog->ask_ms) return ACCRETE_OK;
    if (!backlog->consumer.handle) {
        TRY(kafka_consumer_open(&backlog->consumer, context, context->options->group, error));
        TRY(kafka_topic_require(&backlog->input, &backlog->consumer, context->options->input_topic, error));
    }
    for (; backlog->partition < context->shards; backlog->partition++, backlog->end = 0) {
        if (backlog->partition < first) continue;
        struct kafka_span span = {.end = backlog->end};
        if (span.end == 0) TRY(kafka_topic_span(&backlog->input, backlog->partition, &span, error));
        backlog->end = span.end;
        if (committed_offset(backlog) < span.end) break;
    }
    *is_done = backlog->partition == context->shards;
    backlog->ask_ms = kafka_now_ms() + ASK_INTERVAL_MS;
    return ACCRETE_OK;
}

void kafka_backlog_close(struct kafka_backlog *backlog)
{
    kafka_topic_close(&backlog->input);
    kafka_client_close(&backlog->consumer);
}
