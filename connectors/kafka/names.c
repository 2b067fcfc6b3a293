#include "kafka/names.h"

#include "kafka/client.h"

#include <stdio.h>
#include <xxhash.h>

#define GROUP_PREFIX "accrete."

static const char *derive(struct kafka_name *name, const char *prefix, const char *output, const char *suffix)
{
    (void)snprintf(name->text, sizeof name->text, "%s%s%s", prefix, output, suffix);
    return name->text;
}

static bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static enum accrete_status check_apart(const struct kafka_options *options, struct accrete_error *error)
{
    const char *const topics[] = {options->input_topic,
                                  options->output_topic,
                                  options->dead_letter_topic,
                                  options->members_topic,
                                  options->no_changelog ? NULL : options->changelog_topic,
                                  options->graph_per_key ? options->homes_topic : NULL};
    static const char *const faults[] = {
        NULL,
        "--input-topic, --output-topic and --dead-letter-topic must be three different topics",
        "--input-topic, --output-topic and --dead-letter-topic must be three different topics",
        "--members-topic must differ from the input, output and dead-letter topics",
        "--changelog-topic must differ from the other topics",
        "no option may name the topic OUTPUT-TOPIC.homes, which --graph-per-key needs for itself"};
    for (size_t i = 1; i < sizeof topics / sizeof *topics; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (same(topics[i], topics[earlier]))
                return error_set(error, ACCRETE_BAD_SETTING, "%s", faults[i]);
    return ACCRETE_OK;
}

enum accrete_status kafka_names_choose(struct kafka_names *names, const struct kafka_context *given,
                                       struct accrete_error *error)
{
    struct kafka_options *options = &names->options;
    *options = *given->options;
    names->context = *given;
    names->context.options = options;
    names->context.shards = 1;
    const char *output = options->output_topic;
    if (!options->dead_letter_topic)
        options->dead_letter_topic = derive(&names->dead_letters, "", output, ".dead-letters");
    if (!options->changelog_topic)
        options->changelog_topic = derive(&names->changelog, "", output, ".changelog");
    options->homes_topic = derive(&names->homes, "", output, ".homes");
    if (!options->group) options->group = kafka_property(given, "group.id");
    if (!options->group) options->group = derive(&names->group, GROUP_PREFIX, output, "");
    return check_apart(options, error);
}

uint64_t kafka_names_service(const struct kafka_options *options)
{
    return XXH3_64bits(options->output_topic, strlen(options->output_topic));
}

bool kafka_names_has_own_group(const struct kafka_options *options)
{
    struct kafka_name usual;
    return same(options->group, derive(&usual, GROUP_PREFIX, options->output_topic, ""));
}
