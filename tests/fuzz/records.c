/* Fuzzes the values of Kafka records. Whatever is accepted must survive a round trip in both formats.
 *
 * An input is the variant, a line for --columns if it is MAPPED, and the value. */
#include "fuzz.h"

#include "codec/fields.h"
#include "codec/record.h"

#include <stdlib.h>

enum { CHANGE = 1, MAPPED = 2, UNIT_SHIFT = 2 };

static void require_same_event(const struct accrete_event *a, const struct accrete_event *b)
{
    REQUIRE(a->op == b->op && a->time_us == b->time_us);
    REQUIRE(a->op >= ACCRETE_TICK || text_equal(a->src, b->src));
    REQUIRE(!op_is_on_edge(a->op) || text_equal(a->dst, b->dst));
    REQUIRE(a->op != ACCRETE_ADD_EDGE || a->weight == b->weight);
}

static void require_round_trip(const struct accrete_event *events, size_t count, enum record_format format)
{
    struct record_encoder *encoder = record_encoder_create(format);
    struct record_decoder *decoder = NULL;
    struct accrete_error error;
    struct buffer value = {0};
    const struct input_item *items = NULL;
    size_t decoded = 0;
    record_encode_events(encoder, events, count, &value);
    REQUIRE_OK(record_decoder_create(&(struct input_options){0}, &decoder, &error), error);
    REQUIRE_OK(record_decode(decoder, buffer_text(&value), &items, &decoded, &error), error);
    REQUIRE(decoded == count);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(items[i].fault == NULL);
        require_same_event(&events[i], &items[i].event);
    }
    buffer_free(&value);
    record_decoder_destroy(decoder);
    record_encoder_destroy(encoder);
}

/* Returns how many of the events are good. */
static size_t fuzz_events(struct record_decoder *decoder, struct accrete_text value)
{
    struct accrete_error error;
    const struct input_item *items = NULL;
    size_t count = 0, good = 0;
    REQUIRE_OK(record_decode(decoder, value, &items, &count, &error), error);
    struct accrete_event *events = calloc(count + 1, sizeof *events);
    REQUIRE(events != NULL);
    for (size_t i = 0; i < count; i++) {
        if (items[i].fault == NULL && accrete_event_check(&items[i].event, &error) == ACCRETE_OK) {
            events[good++] = items[i].event;
        } else {
            require_message(items[i].fault ? items[i].fault : error.message);
        }
    }
    if (good > 0) {
        require_round_trip(events, good, RECORD_PROTOBUF);
        require_round_trip(events, good, RECORD_JSON);
    }
    free(events);
    return good;
}

static void fuzz_change(struct record_decoder *decoder, struct accrete_text value)
{
    struct accrete_error error;
    struct accrete_change change;
    const enum accrete_status status = record_decode_change(decoder, value, &change, &error);
    if (status == ACCRETE_OK) {
        require_change_round_trip(NULL, &change, &error);
    } else {
        REQUIRE(status == ACCRETE_BAD_INPUT);
        require_message(error.message);
    }
}

void fuzz_one(unsigned variant, struct accrete_text input)
{
    char *columns = variant & MAPPED ? take_line(&input) : NULL;
    const struct input_options options = {.columns = columns,
                                          .time_unit_ns = time_unit_of(variant >> UNIT_SHIFT)};
    struct record_decoder *decoder = NULL;
    struct accrete_error error;
    if (record_decoder_create(&options, &decoder, &error) != ACCRETE_OK) {
        require_message(error.message);
    } else if (variant & CHANGE) {
        fuzz_change(decoder, input);
    } else {
        /* One decoder serves a whole topic, so a broken record must leave no trace in it. */
        const size_t good = fuzz_events(decoder, input);
        fuzz_events(decoder, (struct accrete_text){input.bytes, input.length / 2});
        REQUIRE(fuzz_events(decoder, input) == good);
    }
    record_decoder_destroy(decoder);
    free(columns);
}
