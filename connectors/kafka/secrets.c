/* Decides what is secret, and words messages without it. */
#include "kafka/secrets.h"

#include "support/error.h"

/* A secret is known by its start, because a message may hold it cut short. */
enum { TELLING_BYTES = 12, STARS = 3 };

/* In a name, or in a value that a slip has given to the wrong property. */
static const char *const signs_of_a_secret[] = {"password",           "secret",      "passphrase", "key.pem",
                                                "oauthbearer.config", "PRIVATE KEY", NULL};

/* The starts of those complaints of librdkafka's that never repeat text from the value. */
static const char *const discreet_causes[] = {"Configuration property ", "Expected bool ", "Java ", NULL};

static bool needs_hiding(const char *property)
{
    /* librdkafka never shows these, and blotting out a weak one, such as "password", would give it away. */
    const char *password = strstr(property, ".password=");
    if (password && strchr(password, '=') == strchr(property, '=')) return false;
    /* A path such as /run/secrets/ca.pem is no secret, and messages need it. */
    if (strstr(property, ".location=/") && strchr(property, '=') == strrchr(property, '=')) return false;
    for (const char *const *sign = signs_of_a_secret; *sign; sign++)
        if (strstr(property, *sign)) return true;
    return false;
}

static void blot_out(const char *secret, char *text)
{
    const size_t telling = strnlen(secret, TELLING_BYTES);
    if (telling == 0) return;
    while ((text = memmem(text, strlen(text), secret, telling))) {
        size_t length = telling;
        while (secret[length] != '\0' && text[length] == secret[length]) length++;
        const size_t stars = length < STARS ? length : STARS;
        memset(text, '*', stars);
        memmove(text + stars, text + length, strlen(text + length) + 1);
        text += stars;
    }
}

void kafka_conceal(const struct kafka_options *options, char *text)
{
    for (size_t i = 0; i < options->property_count; i++) {
        const char *equals = strchr(options->properties[i], '=');
        if (equals && needs_hiding(options->properties[i])) blot_out(equals + 1, text);
    }
}

static enum accrete_status refuse_name(const char *name, struct accrete_error *error)
{
    /* In `sasl.password:c2VjcmV0==`, the password is part of what seems to be the name. */
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-");
    if (name[length] == '\0')
        return error_set(error, ACCRETE_BAD_SETTING, "-X %s: librdkafka has no such property", name);
    const int shown = memchr(name, '.', length) ? (int)length : 0;
    return error_set(error, ACCRETE_BAD_SETTING,
                     "-X %.*s...: expected KEY=VALUE, with a key of lower-case words and dots", shown, name);
}

enum accrete_status kafka_refuse_property(const char *name, bool is_known, const char *cause,
                                          struct accrete_error *error)
{
    if (!is_known) return refuse_name(name, error);
    for (const char *const *start = discreet_causes; *start; start++)
        if (strncmp(cause, *start, strlen(*start)) == 0)
            return error_set(error, ACCRETE_BAD_SETTING, "-X %s: %.*s", name, (int)strcspn(cause, "\n"),
                             cause);
    return error_set(error, ACCRETE_BAD_SETTING,
                     "-X %s: librdkafka does not accept the value, which is not shown as it may be secret. "
                     "Its CONFIGURATION.md lists the choices",
                     name);
}
