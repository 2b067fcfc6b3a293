/* What can go wrong with TLS and SASL, and what to tell the user about it. */
#ifndef ACCRETE_KAFKA_LOGIN_H
#define ACCRETE_KAFKA_LOGIN_H

#include "kafka/client.h"

/* BAD_SETTING if the properties ask for half of a secure connection. */
enum accrete_status kafka_login_check(const struct kafka_context *context, struct accrete_error *error);

/* Whether an error of librdkafka's is a refusal that another try would meet again. */
bool kafka_login_was_refused(int code, const char *complaint);

/* Whether the broker hung up at once, as it does on a client that speaks another security protocol. */
bool kafka_login_was_cut_off(const char *complaint);

/* Fail with the client's complaint, and the setting to look at. */
enum accrete_status kafka_login_explain(const struct kafka_client *client, struct accrete_error *error);

#endif
