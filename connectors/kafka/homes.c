#include "kafka/homes.h"

#include "kafka/lane.h"
#include "store/graphs.h"
#include "store/rows.h"
#include "support/buffer.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NO_HOME = -1,
    POLL_MS = 5,
    RESEND_MS = 10000, /* A claim that was sent twice does no harm. */
    STOP_PATIENCE_MS = 2000,
    RENEWED_AT_ONCE = 1000,
};

static const struct accrete_text SETTINGS_NAME = {"", 0};

struct home {
    struct accrete_text name; /* First, so that a name can stand for a home in the tree. */
    int32_t partition;
    char bytes[];
};

struct kafka_homes {
    struct kafka_client producer, consumer;
    struct kafka_topic written, read;

    pthread_mutex_t lock; /* Guards the rest. */
    struct kafka_lane lane;
    void *tree;
    bool has_graphs;
    struct accrete_settings settings; /* They do not change once SETTINGS_NAME is in the tree. */
};

static bool read_partition(struct accrete_text value, int32_t *partition)
{
    char digits[12] = "";
    if (value.length > 0 && value.length < sizeof digits) memcpy(digits, value.bytes, value.length);
    char *end = NULL;
    const long number = strtol(digits, &end, 10);
    *partition = (int32_t)number;
    return end != digits && *end == '\0' && number >= 0 && number <= INT32_MAX;
}

/* They are written as the head of an empty graph. */
static bool note_settings(struct kafka_homes *homes, struct accrete_text value)
{
    struct cursor cursor = cursor_over(value);
    struct head head = {0};
    head_read(&cursor, &head);
    if (cursor.failed) return false;
    if (!tfind(&SETTINGS_NAME, &homes->tree, text_order)) homes->settings = head.settings;
    return true;
}

static enum accrete_status note_claim(struct kafka_homes *homes, const rd_kafka_message_t *record,
                                      struct accrete_error *error)
{
    const struct accrete_text value = kafka_lane_value(&homes->lane);
    int32_t partition = 0;
    if (!(record->key_len > 0 ? read_partition(value, &partition) : note_settings(homes, value)))
        return error_set(error, ACCRETE_BAD_INPUT,
                         "topic %s holds records that `accrete run` did not write. Give a new --output-topic",
                         quote(text_of(homes->read.name)).text);
    homes->has_graphs |= record->key_len > 0;
    struct home *home = malloc(sizeof *home + record->key_len);
    if (!home) return error_no_memory(error);
    *home = (struct home){{home->bytes, record->key_len}, partition};
    if (record->key_len > 0) memcpy(home->bytes, record->key, record->key_len);
    struct home *const *node = (struct home *const *)tsearch(home, &homes->tree, text_order);
    if (!node || *node != home) free(home);
    return node ? ACCRETE_OK : error_no_memory(error);
}

enum accrete_status kafka_homes_open(const struct kafka_context *context, struct kafka_homes **homes,
                                     struct accrete_error *error)
{
    struct kafka_homes *made = *homes = malloc(sizeof *made);
    if (!made) return error_no_memory(error);
    *made = (struct kafka_homes){.lock = PTHREAD_MUTEX_INITIALIZER};
    const struct kafka_setting settings[] = {
        {"acks", "all", true},
        {"linger.ms", "1", false},
        {"delivery.report.only.error", "true", false},
        {NULL, NULL, false},
    };
    const char *name = context->options->homes_topic;
    TRY(kafka_client_open(&made->producer, context, RD_KAFKA_PRODUCER, settings, error));
    TRY(kafka_topic_ensure(&made->written, &made->producer, name, 1, KAFKA_KEEP_ALL, error));
    if (!made->written.is_new && kafka_topic_policy(&made->written).forgets)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "topic %s would forget where the graphs live. Give it cleanup.policy=delete, "
                         "retention.ms=-1 and retention.bytes=-1",
                         quote(text_of(name)).text);
    TRY(kafka_consumer_open(&made->consumer, context, NULL, error));
    TRY(kafka_topic_open(&made->read, &made->consumer, name, error));
    /* It may be asking a broker that has not yet heard of a new topic. */
    if (made->read.partitions == 0) TRY(kafka_topic_await(&made->read, 1, error));
    struct kafka_span span;
    TRY(kafka_topic_span(&made->read, 0, &span, error));
    TRY(kafka_lane_open(&made->lane, &made->read, 0, span.first, error));
    while (made->lane.next_offset < span.end && !made->lane.at_end) {
        TRY(kafka_lane_await(&made->lane, error));
        if (made->lane.record) TRY(note_claim(made, made->lane.record, error));
    }
    return ACCRETE_OK;
}

void kafka_homes_close(struct kafka_homes *homes)
{
    if (!homes) return;
    kafka_lane_close(&homes->lane);
    kafka_topic_close(&homes->read);
    kafka_topic_close(&homes->written);
    kafka_client_close(&homes->consumer);
    kafka_client_close(&homes->producer);
    tdestroy(homes->tree, free);
    free(homes);
}

/* With the lock held: read what has come, and count the claims that still have no home. */
static enum accrete_status look_up(struct kafka_homes *homes, struct graph_claim *claims, size_t count,
                                   size_t *homeless, struct accrete_error *error)
{
    do {
        TRY(kafka_lane_advance(&homes->lane, error));
        if (homes->lane.record) TRY(note_claim(homes, homes->lane.record, error));
    } while (homes->lane.record);
    *homeless = 0;
    for (size_t i = 0; i < count; i++) {
        struct graph_claim *claim = &claims[i];
        if (claim->home != NO_HOME) continue;
        struct home *const *node = (struct home *const *)tfind(&claim->name, &homes->tree, text_order);
        if (node)
            claim->home = (*node)->partition;
        else
            ++*homeless;
    }
    rd_kafka_poll(homes->consumer.handle, 0);
    rd_kafka_poll(homes->producer.handle, 0);
    const rd_kafka_resp_err_t code = homes->producer.undelivered;
    homes->producer.undelivered = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!code || code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) return ACCRETE_OK;
    const char *cause = code == RD_KAFKA_RESP_ERR__DESTROY ? "it was deleted, and a new start writes it anew"
                                                           : rd_kafka_err2str(code);
    return kafka_topic_error(&homes->written, "publish to", cause, error);
}

/* One that finds the queue full is sent again later, like one that was lost. */
static enum accrete_status send_claims(struct kafka_homes *homes, struct accrete_text value,
                                       const struct graph_claim *claims, size_t count,
                                       struct accrete_error *error)
{
    for (const struct graph_claim *claim = claims; claim < claims + count; claim++) {
        if (claim->home != NO_HOME) continue;
        const int result =
            rd_kafka_produce(homes->written.handle, 0, RD_KAFKA_MSG_F_COPY, (void *)value.bytes, value.length,
                             claim->name.bytes, claim->name.length, NULL);
        if (result != 0 && rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            return kafka_topic_error(&homes->written, "publish to", rd_kafka_err2str(rd_kafka_last_error()),
                                     error);
    }
    return ACCRETE_OK;
}

static enum accrete_status claim_as(struct kafka_homes *homes, const struct kafka_context *context,
                                    struct accrete_text value, struct graph_claim *claims, size_t count,
                                    struct accrete_error *error)
{
    for (size_t i = 0; i < count; i++) claims[i].home = NO_HOME;
    const int64_t began_ms = kafka_now_ms();
    for (int64_t send_ms = began_ms;;) {
        size_t homeless = 0;
        (void)pthread_mutex_lock(&homes->lock);
        const enum accrete_status status = look_up(homes, claims, count, &homeless, error);
        (void)pthread_mutex_unlock(&homes->lock);
        if (status != ACCRETE_OK || homeless == 0) return status;

        const int64_t now_ms = kafka_now_ms();
        if (now_ms >= send_ms) {
            TRY(send_claims(homes, value, claims, count, error));
            send_ms = now_ms + RESEND_MS;
        }
        if (atomic_load(context->stop) && now_ms - began_ms > STOP_PATIENCE_MS)
            return kafka_topic_error(&homes->written, "publish to", "the brokers did not answer", error);
        /* Briefly, as several threads may be waiting, and an arrival wakes only one. */
        kafka_consumer_nap(&homes->consumer, POLL_MS);
    }
}

enum accrete_status kafka_homes_claim(struct kafka_homes *homes, const struct kafka_context *context,
                                      struct graph_claim *claims, size_t count, struct accrete_error *error)
{
    char digits[12];
    (void)snprintf(digits, sizeof digits, "%d", context->shard);
    return claim_as(homes, context, text_of(digits), claims, count, error);
}

enum accrete_status kafka_homes_agree(struct kafka_homes *homes, const struct kafka_context *context,
                                      struct accrete_settings *settings, struct accrete_error *error)
{
    struct buffer value = {0};
    struct graph_claim claim = {.name = SETTINGS_NAME};
    head_write(&(struct head){.settings = *settings}, &value);
    enum accrete_status status = ACCRETE_OK;
    if (value.failed)
        status = error_no_memory(error);
    else
        status = claim_as(homes, context, buffer_text(&value), &claim, 1, error);
    buffer_free(&value);
    if (status == ACCRETE_OK) *settings = homes->settings;
    return status;
}

enum accrete_status kafka_homes_any(struct kafka_homes *homes, bool *any, struct accrete_error *error)
{
    size_t homeless = 0;
    (void)pthread_mutex_lock(&homes->lock);
    const enum accrete_status status = look_up(homes, NULL, 0, &homeless, error);
    *any = homes->has_graphs;
    (void)pthread_mutex_unlock(&homes->lock);
    return status;
}

struct search {
    int32_t partition;
    const struct home *found;
};

static void visit_home(const void *node, VISIT visit, void *context)
{
    (void)visit;
    const struct home *home = *(const struct home *const *)node;
    struct search *search = context;
    if (home->name.length > 0 && home->partition == search->partition) search->found = home;
}

enum accrete_status kafka_homes_check_vacant(struct kafka_homes *homes, const struct kafka_context *context,
                                             struct accrete_error *error)
{
    struct search search = {.partition = context->shard};
    (void)pthread_mutex_lock(&homes->lock);
    twalk_r(homes->tree, visit_home, &search);
    (void)pthread_mutex_unlock(&homes->lock);
    if (!search.found) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "topic %s shows that it had graph %s, but neither the store nor the changelog holds it. Run "
        "with the store that has it, or give a new --output-topic",
        quote(text_of(homes->read.name)).text, quote(search.found->name).text);
}

enum accrete_status kafka_homes_renew(struct kafka_homes *homes, const struct kafka_context *context,
                                      struct accrete_store *store, struct accrete_error *error)
{
    struct buffer names = {0};
    struct accrete_viewer *viewer = NULL;
    enum accrete_status status = accrete_store_viewer(store, &viewer, error);
    if (status == ACCRETE_OK) status = viewer_list_graphs(viewer, &names, error);
    accrete_viewer_close(viewer);
    struct cursor cursor = cursor_over(buffer_text(&names));
    while (status == ACCRETE_OK && cursor_has_more(&cursor)) {
        struct graph_claim claims[RENEWED_AT_ONCE];
        size_t count = 0;
        while (count < RENEWED_AT_ONCE && cursor_has_more(&cursor))
            claims[count++].name = cursor_text(&cursor);
        status = kafka_homes_claim(homes, context, claims, count, error);
    }
    buffer_free(&names);
    struct accrete_settings settings = accrete_store_state(store).settings;
    return status == ACCRETE_OK ? kafka_homes_agree(homes, context, &settings, error) : status;
}
