/* Folds a members topic into a table, and publishes where that differs from the graph. */
#include "kafka/members_repair.h"

#include "codec/decimal.h"
#include "kafka/lane.h"

#include <search.h>
#include <stdlib.h>

struct member {
    struct accrete_text node; /* Its bytes follow the member. */
    uint64_t community;
};

struct comparison {
    const struct kafka_members *members;
    uint64_t identity;
    void *table; /* A tsearch tree of the members that the graph has not accounted for. */
    struct buffer *differences;
};

static int compare_members(const void *first, const void *second)
{
    const struct accrete_text a = ((const struct member *)first)->node,
                              b = ((const struct member *)second)->node;
    if (a.length != b.length) return a.length < b.length ? -1 : 1;
    return memcmp(a.bytes, b.bytes, a.length);
}

/* The node's community in the table, or 0. It is in the table no longer. */
static uint64_t take(struct comparison *comparison, struct accrete_text node)
{
    struct member *const *found = tfind(&(struct member){.node = node}, &comparison->table, compare_members);
    if (!found) return 0;
    struct member *member = *found;
    const uint64_t community = member->community;
    tdelete(member, &comparison->table, compare_members);
    free(member);
    return community;
}

static enum accrete_status put(struct comparison *comparison, struct accrete_text node, uint64_t community,
                               struct accrete_error *error)
{
    struct member *member = malloc(sizeof *member + node.length);
    if (!member) return error_no_memory(error);
    *member = (struct member){{memcpy(member + 1, node.bytes, node.length), node.length}, community};
    if (tsearch(member, &comparison->table, compare_members)) return ACCRETE_OK;
    free(member);
    return error_no_memory(error);
}

static enum accrete_status fold_record(void *context, const struct kafka_lane *lane,
                                       struct accrete_error *error)
{
    struct comparison *comparison = context;
    const struct accrete_text node = {lane->record->key, lane->record->key_len};
    int64_t community = 0;
    if (atomic_load(lane->topic->client->context->stop))
        return kafka_topic_error(lane->topic, "read", "told to stop", error);
    if (node.length == 0 || kafka_mark_in(lane->record).identity != comparison->identity ||
        (lane->record->payload && decimal_read(kafka_lane_value(lane), 0, &community) != DECIMAL_OK))
        return kafka_members_refuse(lane->topic, KAFKA_MEMBERS_FOREIGN, error);
    /* Readers keep no order between partitions, so a tombstone in the old one could undo a value in the new.
     */
    if (kafka_topic_partition(&comparison->members->topic, node) != lane->partition)
        return kafka_members_refuse(lane->topic, "has gained partitions, so its keys are in the wrong ones",
                                    error);
    take(comparison, node);
    return community == 0 ? ACCRETE_OK : put(comparison, node, (uint64_t)community, error);
}

static enum accrete_status fold_topic(struct comparison *comparison, const struct kafka_topic *topic,
                                      struct accrete_error *error)
{
    const struct kafka_members *members = comparison->members;
    for (int32_t partition = 0; !members->is_empty && partition < members->topic.partitions; partition++) {
        struct kafka_span span;
        TRY(kafka_topic_span(&members->topic, partition, &span, error));
        TRY(kafka_lane_scan(topic, partition, span, fold_record, comparison, error));
    }
    return ACCRETE_OK;
}

static void add_difference(struct buffer *differences, struct accrete_text node, uint64_t community)
{
    buffer_put_text(differences, node);
    buffer_put_number(differences, community);
}

static bool compare_node(void *context, const struct accrete_node *node)
{
    struct comparison *comparison = context;
    if (take(comparison, node->id) != node->community)
        add_difference(comparison->differences, node->id, node->community);
    return true;
}

static void add_tombstone(const void *place, VISIT visit, void *differences)
{
    if (visit == postorder || visit == leaf)
        add_difference(differences, (*(struct member *const *)place)->node, 0);
}

enum accrete_status kafka_members_compare(const struct kafka_members *members, struct kafka_client *consumer,
                                          const struct accrete *engine, uint64_t identity,
                                          struct buffer *differences, struct accrete_error *error)
{
    struct comparison comparison = {.members = members, .identity = identity, .differences = differences};
    struct kafka_topic topic;
    enum accrete_status status = kafka_topic_open(&topic, consumer, members->topic.name, error);
    if (status == ACCRETE_OK) status = fold_topic(&comparison, &topic, error);
    if (status == ACCRETE_OK) {
        accrete_each_node(engine, compare_node, &comparison);
        twalk_r(comparison.table, add_tombstone, differences);
        if (differences->failed) status = error_no_memory(error);
    }
    tdestroy(comparison.table, free);
    kafka_topic_close(&topic);
    return status;
}

enum accrete_status kafka_members_repair(struct kafka_members *members, struct accrete_text differences,
                                         struct kafka_mark mark, struct accrete_error *error)
{
    struct kafka_publisher *publisher = members->publisher;
    const uint64_t seq = mark.seq;
    for (struct cursor cursor = cursor_over(differences); cursor_has_more(&cursor);) {
        TRY(kafka_publisher_begin(publisher, error));
        while (cursor_has_more(&cursor) && publisher->keyed < KAFKA_PART_RECORDS) {
            const struct accrete_text node = cursor_text(&cursor);
            const uint64_t community = cursor_number(&cursor);
            mark.seq = cursor_has_more(&cursor) ? 0 : seq;
            TRY(kafka_members_add(members, node, community, mark, error));
        }
        TRY(kafka_publisher_commit(publisher, error));
    }
    return ACCRETE_OK;
}
