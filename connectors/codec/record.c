/* Telling the formats of a record apart, and handing it to the right reader or writer. */
#include "codec/record.h"

#include "codec/json_read.h"
#include "codec/json_write.h"
#include "codec/protobuf.h"
#include "support/error.h"

#include <math.h>
#include <stdlib.h>

/* Schema Registry framing opens with 0 and an id, or with 1 and a GUID. Neither byte can open a message. */
enum { MAGIC_ID = 0, MAGIC_GUID = 1, ID_BYTES = 4, GUID_BYTES = 16 };

struct record_decoder {
    struct columns columns;
    struct json_reader json;
    struct protobuf_reader protobuf;
    struct item_list list;
};

struct record_encoder {
    enum record_format format;
    struct json_writer json;
    struct buffer scratch;
};

enum accrete_status record_decoder_create(const struct input_options *options,
                                          struct record_decoder **decoder, struct accrete_error *error)
{
    struct record_decoder *made = calloc(1, sizeof *made);
    if (made == NULL) return error_no_memory(error);
    const enum accrete_status status = columns_parse(options, &made->columns, error);
    if (status != ACCRETE_OK) {
        record_decoder_destroy(made);
        return status;
    }
    made->json.columns = &made->columns;
    made->json.time_unit_ns = made->protobuf.time_unit_ns = options->time_unit_ns;
    *decoder = made;
    return ACCRETE_OK;
}

void record_decoder_destroy(struct record_decoder *decoder)
{
    if (decoder == NULL) return;
    columns_free(&decoder->columns);
    json_reader_free(&decoder->json);
    protobuf_reader_free(&decoder->protobuf);
    item_list_free(&decoder->list);
    free(decoder);
}

/* The indexes say which message of the schema follows, but its field numbers say so too. They are zigzag
 * varints after their count, and an odd varint would be negative. */
static void skip_message_indexes(struct cursor *cursor)
{
    const uint64_t zigzag_count = cursor_number(cursor);
    if (zigzag_count % 2 != 0) cursor->failed = true;
    for (uint64_t i = 0; i < zigzag_count / 2 && !cursor->failed; i++) {
        if (cursor_number(cursor) % 2 != 0) cursor->failed = true;
    }
}

static enum accrete_status strip_framing(struct accrete_text *value, struct accrete_error *error)
{
    if (value->length == 0 || (value->bytes[0] != MAGIC_ID && value->bytes[0] != MAGIC_GUID))
        return ACCRETE_OK;
    const size_t header = 1 + (value->bytes[0] == MAGIC_ID ? ID_BYTES : GUID_BYTES);
    struct cursor cursor = cursor_over(*value);
    cursor.failed = value->length <= header;
    if (!cursor.failed) {
        cursor.next += header;
        /* Framed JSON has no indexes. Both brackets are odd, and so cannot be a count. */
        if (*cursor.next != '{' && *cursor.next != '[') skip_message_indexes(&cursor);
    }
    if (cursor.failed)
        return error_set(error, ACCRETE_BAD_INPUT, "the Schema Registry framing is cut off or damaged");
    *value = (struct accrete_text){cursor.next, (size_t)(cursor.end - cursor.next)};
    return ACCRETE_OK;
}

static enum accrete_status read_events(struct record_decoder *decoder, struct accrete_text value,
                                       struct accrete_error *error)
{
    if (value.bytes == NULL) return ACCRETE_OK;
    if (value.length > INPUT_RECORD_MAX) {
        return error_set(error, ACCRETE_BAD_INPUT, "the record of %zu bytes is over the limit of %d MiB",
                         value.length, INPUT_RECORD_MAX >> 20);
    }
    TRY(strip_framing(&value, error));
    if (json_is_next(value)) return json_read_events(&decoder->json, value, &decoder->list, error);
    return protobuf_read_events(&decoder->protobuf, value, &decoder->list, error);
}

enum accrete_status record_decode(struct record_decoder *decoder, struct accrete_text value,
                                  const struct input_item **items, size_t *count, struct accrete_error *error)
{
    item_list_clear(&decoder->list);
    return item_list_finish(&decoder->list, read_events(decoder, value, error), items, count, error);
}

static enum accrete_status check_id(struct accrete_text id, struct accrete_error *error)
{
    const struct accrete_event event = {.op = ACCRETE_ADD_NODE, .src = id, .time_us = ACCRETE_NO_TIME};
    return accrete_event_check(&event, error);
}

enum accrete_status record_decode_change(struct record_decoder *decoder, struct accrete_text value,
                                         struct accrete_change *change, struct accrete_error *error)
{
    *change = (struct accrete_change){0};
    TRY(strip_framing(&value, error));
    TRY(json_is_next(value) ? json_read_change(&decoder->json, value, change, error)
                            : protobuf_read_change(&decoder->protobuf, value, change, error));

    /* Anyone may have written to the topic, and what is read here must still print as valid JSON. */
    if (change->seq == 0) return error_set(error, ACCRETE_BAD_INPUT, "not a change: it has no seq");
    if (change->time_us <= -ACCRETE_TIME_LIMIT_US || change->time_us >= ACCRETE_TIME_LIMIT_US)
        return error_set(error, ACCRETE_BAD_INPUT, "not a change: its time is out of range");
    if (!isfinite(change->attraction))
        return error_set(error, ACCRETE_BAD_INPUT, "not a change: its attraction is not finite");
    for (size_t i = 0; i < change->node_count; i++) TRY(check_id(change->nodes[i], error));
    return change->by.length > 0 ? check_id(change->by, error) : ACCRETE_OK;
}

struct record_encoder *record_encoder_create(enum record_format format)
{
    struct record_encoder *encoder = calloc(1, sizeof *encoder);
    if (encoder == NULL) return NULL;
    encoder->format = format;
    if (json_writer_start_records(&encoder->json)) return encoder;
    record_encoder_destroy(encoder);
    return NULL;
}

void record_encoder_destroy(struct record_encoder *encoder)
{
    if (encoder == NULL) return;
    json_writer_free(&encoder->json);
    buffer_free(&encoder->scratch);
    free(encoder);
}

void record_encode_events(struct record_encoder *encoder, const struct accrete_event *events, size_t count,
                          struct buffer *out)
{
    if (encoder->format == RECORD_JSON) {
        json_write_events(&encoder->json, events, count, out);
    } else {
        protobuf_write_events(events, count, &encoder->scratch, out);
    }
}

void record_encode_change(struct record_encoder *encoder, const struct accrete_change *change,
                          struct buffer *out)
{
    if (encoder->format == RECORD_JSON) {
        json_write_change(&encoder->json, change, out);
    } else {
        protobuf_write_change(change, &encoder->scratch, out);
    }
}

void record_encode_graph_event(struct record_encoder *encoder, struct accrete_text graph,
                               const struct accrete_event *event, struct buffer *out)
{
    json_write_graph_event(&encoder->json, graph, event, out);
}

void record_encode_graph_change(struct record_encoder *encoder, struct accrete_text graph,
                                const struct accrete_change *change, struct buffer *out)
{
    json_write_graph_change(&encoder->json, graph, change, out);
}
