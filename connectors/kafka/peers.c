#include "kafka/peers.h"

#include "kafka/names.h"

#include <inttypes.h>
#include <stdio.h>

#define ID_PREFIX "accrete-"

/* Where the parts of an id begin. */
enum { PLACE_AT = sizeof ID_PREFIX + 15, SERVICE_AT = PLACE_AT + 17, ID_LENGTH = SERVICE_AT + 17 };
enum { KIND_SINGLE = 's', KIND_MANY = 'm' };

struct kafka_member_id kafka_member_id_of(const struct kafka_options *options, int64_t joined_ms,
                                          uint64_t place)
{
    struct kafka_member_id id;
    (void)snprintf(id.text, sizeof id.text, ID_PREFIX "%015" PRId64 "-%016" PRIx64 "-%c%016" PRIx64,
                   joined_ms, place, options->graph_per_key ? KIND_MANY : KIND_SINGLE,
                   kafka_names_service(options));
    return id;
}

bool kafka_member_id_matches(const struct kafka_member_id *a, const struct kafka_member_id *b)
{
    return strcmp(a->text + PLACE_AT, b->text + PLACE_AT) == 0;
}

rd_kafka_queue_t *kafka_peers_ask(const struct kafka_client *member)
{
    const struct kafka_context *context = member->context;
    if (kafka_names_has_own_group(context->options) || kafka_property(context, "group.instance.id"))
        return NULL;
    rd_kafka_queue_t *answers = rd_kafka_queue_new(member->handle);
    const char *name = context->options->group;
    rd_kafka_DescribeConsumerGroups(member->handle, &name, 1, NULL, answers);
    return answers;
}

/* An id that the user chose says nothing, and is taken to be of this service. */
static void note_elder(const char *id, const struct kafka_member_id *own, struct kafka_elders *elders)
{
    const bool is_strange = strlen(id) == ID_LENGTH && strncmp(id, ID_PREFIX, strlen(ID_PREFIX)) == 0 &&
                            strcmp(id + SERVICE_AT, own->text + SERVICE_AT) != 0;
    elders->of_this_service |= !is_strange;
    elders->of_another |= is_strange;
    elders->of_many_graphs |= is_strange && id[SERVICE_AT] == KIND_MANY;
}

enum accrete_status kafka_peers_read(rd_kafka_event_t *answer, const struct kafka_member_id *own,
                                     struct kafka_elders *elders, struct accrete_error *error)
{
    *elders = (struct kafka_elders){0};
    if (rd_kafka_event_error(answer))
        return error_set(error, ACCRETE_FAILED, "%s", rd_kafka_event_error_string(answer));
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **groups =
        rd_kafka_DescribeConsumerGroups_result_groups(answer, &count);
    for (size_t at = 0; at < count; at++) {
        const rd_kafka_error_t *failure = rd_kafka_ConsumerGroupDescription_error(groups[at]);
        if (failure) return error_set(error, ACCRETE_FAILED, "%s", rd_kafka_error_string(failure));
        for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(groups[at]); i++) {
            const char *id = rd_kafka_MemberDescription_group_instance_id(
                rd_kafka_ConsumerGroupDescription_member(groups[at], i));
            if (id && strcmp(id, own->text) < 0) note_elder(id, own, elders);
        }
    }
    return ACCRETE_OK;
}
