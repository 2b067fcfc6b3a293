/* Encoding protobuf. Events use the integer fields for time and weight, so that they arrive unchanged. */
#include "codec/protobuf.h"

#include "changes.pb-c.h"
#include "codec/fields.h"
#include "events.pb-c.h"

/* Both ways, enums are converted by arithmetic. */
_Static_assert((int)ACCRETE__V1__EVENT__OP__DROP_GRAPH == (int)ACCRETE_DROP_GRAPH,
               "ops differ from the schema");
_Static_assert(ACCRETE__V1__CHANGE__TYPE__DIED == ACCRETE__V1__CHANGE__TYPE__BORN + ACCRETE_DIED,
               "change types differ from the schema");

static ProtobufCBinaryData data_from(struct accrete_text text)
{
    return (ProtobufCBinaryData){text.length, (uint8_t *)text.bytes};
}

static void pack(const ProtobufCMessage *message, struct buffer *out)
{
    if (!buffer_reserve(out, protobuf_c_message_get_packed_size(message))) return;
    out->length += protobuf_c_message_pack(message, (uint8_t *)out->bytes + out->length);
}

static bool reserve_scratch(struct buffer *scratch, size_t size, struct buffer *out)
{
    if (buffer_reserve(scratch, size)) return true;
    out->failed = true;
    return false;
}

static Accrete__V1__Event message_from(const struct accrete_event *event)
{
    Accrete__V1__Event message = ACCRETE__V1__EVENT__INIT;
    message.op = (Accrete__V1__Event__Op)event->op;
    if (op_is_on_edge(event->op)) {
        message.src = data_from(event->src);
        message.dst = data_from(event->dst);
    }
    if (op_is_on_node(event->op)) message.node = data_from(event->src);
    if (event->time_us != ACCRETE_NO_TIME) {
        message.when_case = ACCRETE__V1__EVENT__WHEN_TIME_US;
        message.time_us = event->time_us;
    }
    if (event->op == ACCRETE_ADD_EDGE && event->weight != ACCRETE_MILLION) {
        message.amount_case = ACCRETE__V1__EVENT__AMOUNT_WEIGHT_MILLIONTHS;
        message.weight_millionths = event->weight;
    }
    return message;
}

void protobuf_write_events(const struct accrete_event *events, size_t count, struct buffer *scratch,
                           struct buffer *out)
{
    if (!reserve_scratch(scratch, count * (sizeof(Accrete__V1__Event) + sizeof(void *)), out)) return;
    Accrete__V1__Event *messages = (Accrete__V1__Event *)scratch->bytes;
    Accrete__V1__EventBatch batch = ACCRETE__V1__EVENT_BATCH__INIT;
    batch.events = (Accrete__V1__Event **)(messages + count);
    batch.n_events = count;
    for (size_t i = 0; i < count; i++) {
        messages[i] = message_from(&events[i]);
        batch.events[i] = &messages[i];
    }
    pack(count == 1 ? &messages[0].base : &batch.base, out);
}

void protobuf_write_change(const struct accrete_change *change, struct buffer *scratch, struct buffer *out)
{
    if (!reserve_scratch(scratch, change->node_count * sizeof(ProtobufCBinaryData), out)) return;
    Accrete__V1__Change message = ACCRETE__V1__CHANGE__INIT;
    message.seq = change->seq;
    message.event = change->event;
    message.type = (Accrete__V1__Change__Type)(ACCRETE__V1__CHANGE__TYPE__BORN + change->type);
    message.time = (double)change->time_us / (double)ACCRETE_MILLION;
    message.time_us = change->time_us;
    message.community = change->community;
    message.into = change->into;
    message.parts = (uint64_t *)change->parts;
    message.n_parts = change->part_count;
    message.size = change->size;
    message.nodes = (ProtobufCBinaryData *)scratch->bytes;
    message.n_nodes = change->node_count;
    for (size_t i = 0; i < change->node_count; i++) message.nodes[i] = data_from(change->nodes[i]);
    message.from = change->from;
    message.to = change->to;
    message.by = data_from(change->by);
    message.attraction = change->attraction;
    message.last = change->last;
    pack(&message.base, out);
}
