/* One connection to the brokers: its settings, its log, and the first contact. */
#ifndef ACCRETE_KAFKA_CLIENT_H
#define ACCRETE_KAFKA_CLIENT_H

#include "kafka/context.h"
#include "pipeline/clock.h"
#include "support/error.h"

#include <librdkafka/rdkafka.h>
#include <semaphore.h>

/* A librdkafka property. Lists of them end with a NULL name. */
struct kafka_setting {
    const char *name, *value;
    bool fixed; /* A guarantee rests on it, so the user may not change it. */
};

/* librdkafka points to it, so it must not move while it is open. */
struct kafka_client {
    const struct kafka_context *context;
    rd_kafka_t *handle;
    sem_t arrivals;                  /* Posted when records reach an empty lane. */
    rd_kafka_resp_err_t undelivered; /* Why the first record that failed did so. */
    bool turned_away;                /* Authentication or TLS failed. */
    char complaint[512];             /* librdkafka's latest word on the connection. */
};

/* Connect, or say within the connect timeout why not. Close the client in either case. */
enum accrete_status kafka_client_open(struct kafka_client *client, const struct kafka_context *context,
                                      rd_kafka_type_t type, const struct kafka_setting *settings,
                                      struct accrete_error *error);

/* Its topics and lanes must be closed first. A zeroed client counts as closed. */
void kafka_client_close(struct kafka_client *client);

/* After a failed request: pause and return true if the cause may pass and there is time for another try. */
bool kafka_client_retries(struct kafka_client *client, rd_kafka_resp_err_t code, int64_t deadline_ms);

/* How long a request may take. */
int kafka_timeout_ms(const struct kafka_context *context);

/* The value that the user gave to a librdkafka property, or NULL. */
const char *kafka_property(const struct kafka_context *context, const char *name);

/* The value that a numeric property has in an open client. */
int64_t kafka_client_number(const struct kafka_client *client, const char *name);

__attribute__((format(printf, 2, 3))) void kafka_log(const struct kafka_context *context, const char *format,
                                                     ...);

static inline int64_t kafka_now_ms(void)
{
    return monotonic_us() / 1000;
}

#endif
