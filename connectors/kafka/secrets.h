/* Keeping passwords and keys out of messages. librdkafka hides only some of them, and repeats any value
 * that it finds fault with. */
#ifndef ACCRETE_KAFKA_SECRETS_H
#define ACCRETE_KAFKA_SECRETS_H

#include "kafka/options.h"

/* Blot out of `text` the secret values that librdkafka might show. */
void kafka_conceal(const struct kafka_options *options, char *text);

/* Fail with why librdkafka refused a property, which is `cause`, but without the property's value. */
enum accrete_status kafka_refuse_property(const char *name, bool is_known, const char *cause,
                                          struct accrete_error *error);

#endif
