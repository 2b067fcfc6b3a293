/* Reads librdkafka's complaints. Their codes are too coarse to tell one cause from another. */
#include "kafka/login.h"

#include "support/buffer.h"

#include <strings.h>

enum { SCRAM_FIXED_IN = 0x02060100 };

/* The first whose sign is in the complaint applies. */
static const struct {
    const char *sign, *advice;
} remedies[] = {
    {"certificate verify failed",
     "The broker's certificate is not trusted, or is for another host. Give its "
     "authority with -X ssl.ca.location, and the name that it bears in --brokers"},
    {"SSL alert number", "The broker refused the TLS session. If it wants a client certificate, give "
                         "-X ssl.certificate.location and -X ssl.key.location"},
    {"SSL handshake failed", "Check -X security.protocol: this port may not speak TLS"},
    {"mechanism handshake failed", "Check -X sasl.mechanism and -X security.protocol"},
    {"SASL authentication error", "Check -X sasl.username and -X sasl.password"},
    {"", "Check -X security.protocol: this port may need ssl, sasl_ssl or sasl_plaintext"},
};

static bool starts_with(const char *text, const char *start)
{
    return text && strncasecmp(text, start, strlen(start)) == 0;
}

static const char *mechanism(const struct kafka_context *context)
{
    const char *name = kafka_property(context, "sasl.mechanism");
    return name ? name : kafka_property(context, "sasl.mechanisms");
}

enum accrete_status kafka_login_check(const struct kafka_context *context, struct accrete_error *error)
{
    const char *protocol = kafka_property(context, "security.protocol");
    for (size_t i = 0; i < context->options->property_count && !protocol; i++) {
        const char *property = context->options->properties[i];
        /* librdkafka would ignore it, and connect in the clear. */
        if (starts_with(property, "sasl.") || starts_with(property, "ssl."))
            return error_set(error, ACCRETE_BAD_SETTING,
                             "-X %.*s has no effect without -X security.protocol. Set that to ssl, sasl_ssl "
                             "or sasl_plaintext",
                             (int)strcspn(property, "="), property);
    }
    /* librdkafka would assume Kerberos, and complain of a missing keytab. */
    if (starts_with(protocol, "sasl") && kafka_property(context, "sasl.password") && !mechanism(context))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "-X sasl.password needs -X sasl.mechanism: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
    return ACCRETE_OK;
}

bool kafka_login_was_refused(int code, const char *complaint)
{
    /* With TLS 1.3, a client certificate is refused after the handshake, as a failure to receive. */
    return code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL ||
           strstr(complaint, "SSL alert number");
}

bool kafka_login_was_cut_off(const char *complaint)
{
    return strstr(complaint, "security.protocol") || strstr(complaint, "PLAINTEXT broker listener");
}

enum accrete_status kafka_login_explain(const struct kafka_client *client, struct accrete_error *error)
{
    size_t i = 0;
    while (!strstr(client->complaint, remedies[i].sign)) i++;
    error_format(error, "cannot log in to the brokers at %s. %s",
                 quote(text_of(client->context->options->brokers)).text, remedies[i].advice);
    if (strstr(client->complaint, "SCRAM") && rd_kafka_version() < SCRAM_FIXED_IN)
        error_format(
            error,
            "%s. Even with the right password, SCRAM on Kafka 4 needs librdkafka 2.6.1 or later, and "
            "this is %s: use a newer one, as in the container image, or PLAIN over TLS",
            error->message, rd_kafka_version_str());
    return error_set(error, ACCRETE_FAILED, "%s. The cause: %s", error->message, client->complaint);
}
