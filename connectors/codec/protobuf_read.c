/* Decoding protobuf into an arena, whose cap keeps a small hostile message from taking much memory. */
#include "codec/protobuf.h"

#include "changes.pb-c.h"
#include "codec/fields.h"
#include "events.pb-c.h"
#include "support/error.h"

#include <math.h>
#include <stdio.h>

enum {
    ARENA_BASE = 4096,
    ARENA_PER_BYTE = 128, /* An empty event in a batch takes 2 bytes, and about 200 once decoded. */
    ARENA_MAX = 96 << 20,
    ARENA_ALIGNMENT = 8,
    EVENTS_FIELD = 15,
    EVENTS_TAG = EVENTS_FIELD << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
};

void protobuf_reader_free(struct protobuf_reader *reader)
{
    buffer_free(&reader->arena);
    buffer_free(&reader->nodes);
}

static void *arena_allocate(void *context, size_t size)
{
    struct protobuf_reader *reader = context;
    if (size > reader->arena_limit - reader->arena.length) return NULL;
    void *block = reader->arena.bytes + reader->arena.length;
    reader->arena.length += (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return block;
}

static void arena_release(void *context, void *block)
{
    (void)context;
    (void)block;
}

static enum accrete_status unpack(struct protobuf_reader *reader, const ProtobufCMessageDescriptor *type,
                                  struct accrete_text bytes, const ProtobufCMessage **message,
                                  struct accrete_error *error)
{
    const size_t wanted = ARENA_BASE + ARENA_PER_BYTE * bytes.length;
    reader->arena_limit = wanted < ARENA_MAX ? wanted : ARENA_MAX;
    reader->arena.length = 0;
    if (!buffer_reserve(&reader->arena, reader->arena_limit)) return error_no_memory(error);
    ProtobufCAllocator allocator = {arena_allocate, arena_release, reader};
    *message = protobuf_c_message_unpack(type, &allocator, bytes.length, (const uint8_t *)bytes.bytes);
    if (*message != NULL) return ACCRETE_OK;
    if (wanted > ARENA_MAX) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the protobuf is damaged, or over the limit of %d events or %d MiB once decoded",
                         INPUT_BATCH_MAX, ARENA_MAX >> 20);
    }
    return error_set(error, ACCRETE_BAD_INPUT, "neither JSON nor a valid protobuf %s: %s", type->short_name,
                     quote(bytes).text);
}

static struct accrete_text text_from(ProtobufCBinaryData data)
{
    return (struct accrete_text){data.len ? (const char *)data.data : "", data.len};
}

/* Round value × factor, if it lies well within ±limit. The whole part is scaled apart from the fraction,
 * because their joint product would lose the last digits. */
static bool scale_quickly(double value, int64_t factor, int64_t limit, int64_t *scaled)
{
    if (!(fabs(value) * (double)factor < (double)limit / 2)) return false;
    const int64_t whole = (int64_t)value;
    *scaled = whole * factor + llround((value - (double)whole) * (double)factor);
    return true;
}

/* Rare values go by way of text, so that ranges and their messages live in one place. */
struct spelled {
    char text[32];
};

static struct accrete_text spell(double value, struct spelled *spelled)
{
    (void)snprintf(spelled->text, sizeof spelled->text, "%.16g", value);
    return text_of(spelled->text);
}

static enum accrete_status read_time(const Accrete__V1__Event *message, int64_t unit_ns, int64_t *time_us,
                                     struct accrete_error *error)
{
    struct spelled spelled;
    if (message->when_case == ACCRETE__V1__EVENT__WHEN_TIME_US) {
        *time_us = message->time_us;
        if (*time_us > -ACCRETE_TIME_LIMIT_US && *time_us < ACCRETE_TIME_LIMIT_US) return ACCRETE_OK;
        return error_set(error, ACCRETE_BAD_INPUT,
                         "time_us is 10^11 seconds or more from 1970; it is always in microseconds, and "
                         "--time-unit applies only to the field time");
    }
    if (message->when_case != ACCRETE__V1__EVENT__WHEN_TIME) return ACCRETE_OK;
    const int64_t factor = unit_ns > 0 ? unit_ns / 1000 : ACCRETE_MILLION;
    if (factor > 0 && scale_quickly(message->time, factor, ACCRETE_TIME_LIMIT_US, time_us)) return ACCRETE_OK;
    return field_read_time(spell(message->time, &spelled), unit_ns, time_us, error);
}

static enum accrete_status read_weight(const Accrete__V1__Event *message, int64_t *weight,
                                       struct accrete_error *error)
{
    struct spelled spelled;
    if (message->amount_case == ACCRETE__V1__EVENT__AMOUNT_WEIGHT_MILLIONTHS) {
        *weight = message->weight_millionths;
        if (*weight > 0 && *weight <= ACCRETE_WEIGHT_MAX) return ACCRETE_OK;
        return error_set(error, ACCRETE_BAD_INPUT, "weight_millionths must be positive, and at most 10^18");
    }
    if (message->amount_case != ACCRETE__V1__EVENT__AMOUNT_WEIGHT) return ACCRETE_OK;
    if (scale_quickly(message->weight, ACCRETE_MILLION, ACCRETE_WEIGHT_MAX, weight) && *weight > 0)
        return ACCRETE_OK;
    return field_read_weight(spell(message->weight, &spelled), weight, error);
}

static enum accrete_status read_event(const Accrete__V1__Event *message, int64_t unit_ns,
                                      struct accrete_event *event, struct accrete_error *error)
{
    if ((unsigned)message->op > ACCRETE_DROP_GRAPH)
        return error_set(error, ACCRETE_BAD_INPUT, "unknown op number %d", (int)message->op);
    *event = (struct accrete_event){
        .op = (enum accrete_op)message->op, .time_us = ACCRETE_NO_TIME, .weight = ACCRETE_MILLION};
    const struct accrete_text ids[FIELD_COUNT] = {[FIELD_SRC] = text_from(message->src),
                                                  [FIELD_DST] = text_from(message->dst),
                                                  [FIELD_NODE] = text_from(message->node)};
    TRY(fields_set_ids(ids, event, error));
    TRY(read_time(message, unit_ns, &event->time_us, error));
    return event->op == ACCRETE_ADD_EDGE ? read_weight(message, &event->weight, error) : ACCRETE_OK;
}

static void add_event(const struct protobuf_reader *reader, const Accrete__V1__Event *message,
                      struct item_list *list, struct accrete_error *error)
{
    struct accrete_event event;
    if (read_event(message, reader->time_unit_ns, &event, error) == ACCRETE_OK) {
        item_list_add_event(list, &event, text_of(""));
    } else {
        item_list_add_fault(list, error->message);
    }
}

static bool has_field_of(const ProtobufCMessage *message, const ProtobufCMessageDescriptor *other)
{
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        if (protobuf_c_message_descriptor_get_field(other, message->unknown_fields[i].tag)) return true;
    }
    return false;
}

enum accrete_status protobuf_read_events(struct protobuf_reader *reader, struct accrete_text message,
                                         struct item_list *list, struct accrete_error *error)
{
    if (message.length == 0) return error_set(error, ACCRETE_BAD_INPUT, "the record is empty");
    const ProtobufCMessage *decoded = NULL;
    if (message.bytes[0] != EVENTS_TAG) {
        TRY(unpack(reader, &accrete__v1__event__descriptor, message, &decoded, error));
        if (!has_field_of(decoded, &accrete__v1__event_batch__descriptor)) {
            add_event(reader, (const Accrete__V1__Event *)decoded, list, error);
            return ACCRETE_OK;
        }
    }
    TRY(unpack(reader, &accrete__v1__event_batch__descriptor, message, &decoded, error));
    if (has_field_of(decoded, &accrete__v1__event__descriptor))
        return error_set(error, ACCRETE_BAD_INPUT, "the protobuf has fields of both Event and EventBatch");
    const Accrete__V1__EventBatch *batch = (const Accrete__V1__EventBatch *)decoded;
    TRY(item_list_check_count(batch->n_events, error));
    for (size_t i = 0; i < batch->n_events; i++) add_event(reader, batch->events[i], list, error);
    return ACCRETE_OK;
}

enum accrete_status protobuf_read_change(struct protobuf_reader *reader, struct accrete_text message,
                                         struct accrete_change *change, struct accrete_error *error)
{
    const ProtobufCMessage *decoded = NULL;
    TRY(unpack(reader, &accrete__v1__change__descriptor, message, &decoded, error));
    const Accrete__V1__Change *source = (const Accrete__V1__Change *)decoded;
    const unsigned type = (unsigned)source->type - ACCRETE__V1__CHANGE__TYPE__BORN;
    if (type > ACCRETE_DIED) return error_set(error, ACCRETE_BAD_INPUT, "not a change: it has no known type");

    reader->nodes.length = 0;
    for (size_t i = 0; i < source->n_nodes; i++) {
        const struct accrete_text node = text_from(source->nodes[i]);
        buffer_append(&reader->nodes, &node, sizeof node);
    }
    if (reader->nodes.failed) return error_no_memory(error);
    *change = (struct accrete_change){
        .seq = source->seq,
        .event = source->event,
        .time_us = source->time_us,
        .type = (enum accrete_change_type)type,
        .last = source->last,
        .community = source->community,
        .size = source->size,
        .into = source->into,
        .parts = source->parts,
        .part_count = source->n_parts,
        .nodes = (const struct accrete_text *)reader->nodes.bytes,
        .node_count = source->n_nodes,
        .from = source->from,
        .to = source->to,
        .by = text_from(source->by),
        .attraction = source->attraction,
    };
    return ACCRETE_OK;
}
