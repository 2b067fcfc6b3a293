/* Configures a librdkafka handle, and makes sure that the brokers answer it. */
#include "kafka/client.h"

#include "kafka/login.h"
#include "kafka/secrets.h"
#include "support/buffer.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_TRY_MS = 200, LONGEST_TRY_MS = 1600, RETRY_MS = 10 };
enum { QUEUE_BACKOFF_SINCE = 0x02020000, METRICS_PUSH_SINCE = 0x02050000 };

/* A broker that is stopping, or a proxy without one behind it, hangs up too, but not for long. */
enum { HANG_UP_PATIENCE_MS = 2000 };

static const struct kafka_setting common_settings[] = {
    {"client.id", "accrete", false},
    {"log_level", "4", false},
    {"socket.nagle.disable", "true", false},
    /* These two set the pace of a start, and of a transaction that closely follows another. */
    {"reconnect.backoff.ms", "20", false},
    {"retry.backoff.ms", "10", false},
    {"reconnect.backoff.max.ms", "1000", false},
    {"allow.auto.create.topics", "false", true},
    {NULL, NULL, false},
};

int kafka_timeout_ms(const struct kafka_context *context)
{
    const int64_t timeout_ms = context->options->connect_timeout_us / 1000;
    if (timeout_ms < 1) return 1;
    return timeout_ms > INT_MAX ? INT_MAX : (int)timeout_ms;
}

void kafka_log(const struct kafka_context *context, const char *format, ...)
{
    char line[1280];
    va_list arguments;
    const int prefix = context->names_shard ? snprintf(line, sizeof line, "shard %d: ", context->shard) : 0;
    va_start(arguments, format);
    (void)vsnprintf(line + prefix, sizeof line - (size_t)prefix, format, arguments);
    va_end(arguments);
    context->log(line);
}

const char *kafka_property(const struct kafka_context *context, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = context->options->property_count; i-- > 0;) {
        const char *property = context->options->properties[i];
        if (strncmp(property, name, length) == 0 && property[length] == '=') return property + length + 1;
    }
    return NULL;
}

int64_t kafka_client_number(const struct kafka_client *client, const char *name)
{
    char digits[32] = "";
    rd_kafka_conf_get(rd_kafka_conf(client->handle), name, digits, &(size_t){sizeof digits});
    return strtol(digits, NULL, 10);
}

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    (void)level;
    /* Producers and consumers get the same properties, and each would warn of those meant for the other. */
    if (strcmp(facility, "CONFWARN") == 0) return;
    /* A new cluster answers this to its first producer, which simply asks again. */
    if (strstr(text, rd_kafka_err2str(RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS))) return;
    /* And this to the first after a crash, while it aborts the transaction that was left open. */
    if (strstr(text, rd_kafka_err2str(RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS))) return;
    const struct kafka_client *client = rd_kafka_opaque(handle);
    char line[1024];
    (void)snprintf(line, sizeof line, "%s", text);
    kafka_conceal(client->context->options, line);
    kafka_log(client->context, "kafka: %s", line);
}

static void on_error(rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
    (void)handle;
    struct kafka_client *client = opaque;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || client->turned_away) return;
    client->turned_away = kafka_login_was_refused(code, reason);
    (void)snprintf(client->complaint, sizeof client->complaint, "%s", reason);
    kafka_conceal(client->context->options, client->complaint);
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    (void)handle;
    struct kafka_client *client = opaque;
    if (!client->undelivered) client->undelivered = message->err;
}

static enum accrete_status set(rd_kafka_conf_t *conf, const char *name, const char *value,
                               struct accrete_error *error)
{
    char cause[512];
    const rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, name, value, cause, sizeof cause);
    if (result == RD_KAFKA_CONF_OK) return ACCRETE_OK;
    return kafka_refuse_property(name, result != RD_KAFKA_CONF_UNKNOWN, cause, error);
}

static enum accrete_status set_property(rd_kafka_conf_t *conf, const char *property,
                                        struct accrete_error *error)
{
    const char *equals = strchr(property, '=');
    /* The text is not shown, as it may be a password that lost its name. */
    if (!equals) return error_set(error, ACCRETE_BAD_SETTING, "-X needs the form key=value");
    char *name = strndup(property, (size_t)(equals - property));
    if (!name) return error_no_memory(error);
    /* Left to librdkafka, the first would skip or repeat records unseen. The source reads it instead. The
     * second would hide a partition's true end from the clients that need it. */
    const bool ours = strcmp(name, "auto.offset.reset") == 0 || strcmp(name, "isolation.level") == 0;
    const enum accrete_status status = ours ? ACCRETE_OK : set(conf, name, equals + 1, error);
    free(name);
    return status;
}

static enum accrete_status set_all(rd_kafka_conf_t *conf, const struct kafka_context *context,
                                   const struct kafka_setting *settings, struct accrete_error *error)
{
    for (const struct kafka_setting *setting = settings; setting->name; setting++) {
        const char *given = kafka_property(context, setting->name);
        if (setting->fixed && given && strcmp(given, setting->value) != 0)
            return error_set(error, ACCRETE_BAD_SETTING, "-X %s cannot be changed: Accrete needs it to be %s",
                             setting->name, setting->value);
        TRY(set(conf, setting->name, setting->value, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status configure(rd_kafka_conf_t *conf, struct kafka_client *client,
                                     const struct kafka_setting *settings, struct accrete_error *error)
{
    const struct kafka_options *options = client->context->options;
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    TRY(set(conf, "bootstrap.servers", options->brokers, error));
    /* By default, a fetcher that finds its queue full rests for a second, even if it is woken. */
    if (rd_kafka_version() >= QUEUE_BACKOFF_SINCE) TRY(set(conf, "fetch.queue.backoff.ms", "10", error));
    /* Closing a client that may push metrics often misses a wake-up, and then takes a second. */
    if (rd_kafka_version() >= METRICS_PUSH_SINCE) TRY(set(conf, "enable.metrics.push", "false", error));
    TRY(set_all(conf, client->context, common_settings, error));
    TRY(set_all(conf, client->context, settings, error));
    for (size_t i = 0; i < options->property_count; i++)
        TRY(set_property(conf, options->properties[i], error));
    return kafka_login_check(client->context, error);
}

/* Short tries notice a refused password or a signal soon, and longer ones suit a slow network. */
static enum accrete_status await_answer(struct kafka_client *client, struct accrete_error *error)
{
    const struct kafka_context *context = client->context;
    const int64_t deadline_ms = kafka_now_ms() + kafka_timeout_ms(context);
    int64_t try_ms = FIRST_TRY_MS;
    int64_t hopeful_ms = kafka_now_ms(); /* When the brokers were last not hanging up. */
    for (int64_t left_ms = kafka_timeout_ms(context); left_ms > 0; left_ms = deadline_ms - kafka_now_ms()) {
        const struct rd_kafka_metadata *metadata = NULL;
        const int wait_ms = (int)(try_ms < left_ms ? try_ms : left_ms);
        if (!rd_kafka_metadata(client->handle, 0, NULL, &metadata, wait_ms)) {
            rd_kafka_metadata_destroy(metadata);
            return ACCRETE_OK;
        }
        rd_kafka_poll(client->handle, 0);
        const bool hung_up = kafka_login_was_cut_off(client->complaint);
        if (!hung_up) hopeful_ms = kafka_now_ms();
        if (client->turned_away || kafka_now_ms() - hopeful_ms >= HANG_UP_PATIENCE_MS)
            return kafka_login_explain(client, error);
        if (atomic_load(context->stop)) break;
        if (try_ms < LONGEST_TRY_MS && !hung_up) try_ms *= 2;
    }
    if (kafka_login_was_cut_off(client->complaint)) return kafka_login_explain(client, error);
    return error_set(error, ACCRETE_FAILED, "no answer from the brokers at %s: %s. Check --brokers",
                     quote(text_of(context->options->brokers)).text,
                     client->complaint[0] ? client->complaint : "timed out");
}

enum accrete_status kafka_client_open(struct kafka_client *client, const struct kafka_context *context,
                                      rd_kafka_type_t type, const struct kafka_setting *settings,
                                      struct accrete_error *error)
{
    *client = (struct kafka_client){.context = context};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    enum accrete_status status = configure(conf, client, settings, error);
    if (status == ACCRETE_OK) {
        char cause[512];
        client->handle = rd_kafka_new(type, conf, cause, sizeof cause);
        if (!client->handle) {
            kafka_conceal(context->options, cause);
            status = error_set(error, ACCRETE_BAD_SETTING, "Kafka settings: %s", cause);
        }
    }
    if (status != ACCRETE_OK) {
        rd_kafka_conf_destroy(conf);
        return status;
    }
    sem_init(&client->arrivals, 0, 0);
    return await_answer(client, error);
}

void kafka_client_close(struct kafka_client *client)
{
    if (!client->handle) return;
    if (rd_kafka_type(client->handle) == RD_KAFKA_PRODUCER) {
        rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(client->handle, 0);
    }
    /* Closing a consumer can hang, and the one that joins a group leaves it by itself. */
    rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    sem_destroy(&client->arrivals);
    client->handle = NULL;
}

bool kafka_client_retries(struct kafka_client *client, rd_kafka_resp_err_t code, int64_t deadline_ms)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
        rd_kafka_poll(client->handle, RETRY_MS);
        return kafka_now_ms() < deadline_ms;
    default:
        return false;
    }
}
