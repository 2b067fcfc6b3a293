/* Picking the fields of events and changes out of parsed JSON. */
#include "codec/json_read.h"

#include "codec/decimal.h"
#include "codec/json_write.h"
#include "support/error.h"

#include <stdlib.h>

void json_reader_free(struct json_reader *reader)
{
    json_parser_free(&reader->parser);
    buffer_free(&reader->nodes);
    buffer_free(&reader->parts);
}

static bool is_integer(struct accrete_text number)
{
    for (size_t i = 1; i < number.length; i++) {
        if (!decimal_is_digit(number.bytes[i])) return false;
    }
    return true;
}

static const char *value_fault(const struct json_value *value, enum field field)
{
    if (value->type == JSON_NULL || value->type == JSON_STRING) return NULL;
    if (value->type == JSON_BROKEN_STRING)
        return "holds a NUL (\\u0000) or half of a surrogate pair, which is not valid UTF-8 text";
    if (field == FIELD_TIME || field == FIELD_WEIGHT)
        return value->type == JSON_NUMBER ? NULL : "must be a number or a string";
    /* 1.0 and 1e0 are refused because nobody can say whether they are the node 1. */
    return value->type == JSON_NUMBER && is_integer(value->text) ? NULL : "must be a string or an integer";
}

static void find_fields(const struct columns *columns, const struct json_value *source,
                        const struct json_value *values[FIELD_COUNT])
{
    if (columns->text == NULL) {
        json_find_members(source, FIELD_NAMES, columns_end(columns), values);
        return;
    }
    for (enum field field = FIELD_OP; field < columns_end(columns); field++) {
        values[field] = columns->width > 0 ? json_element(source, columns->positions[field])
                                           : json_find(source, columns->names[field]);
    }
}

/* `wrapper_graph` is the graph that the object around the event's batch names for all of it, or NULL. */
static enum accrete_status read_event(struct json_reader *reader, const struct json_value *source,
                                      const struct json_value *wrapper_graph, struct accrete_event *event,
                                      struct accrete_text *graph, struct accrete_error *error)
{
    const struct columns *columns = reader->columns;
    const bool by_position = columns->width > 0;
    if (by_position && source->type != JSON_ARRAY) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "--columns lists positions, so an event must be a JSON array; for objects, pass "
                         "--columns src=PATH,dst=PATH");
    }
    if (!by_position && source->type != JSON_OBJECT) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "an event must be a JSON object; for arrays of values, pass --columns src,dst");
    }
    const struct json_value *values[FIELD_COUNT] = {0};
    find_fields(columns, source, values);
    if (values[FIELD_GRAPH] == NULL) values[FIELD_GRAPH] = wrapper_graph;
    struct accrete_text fields[FIELD_COUNT];
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++) {
        const struct json_value *value = values[field];
        fields[field] = value != NULL ? value->text : text_of("");
        if (value == NULL) continue;
        reader->found[field] = true;
        const char *fault = value_fault(value, field);
        if (fault) return error_set(error, ACCRETE_BAD_INPUT, "%s %s", FIELD_NAMES[field].bytes, fault);
    }
    *graph = fields[FIELD_GRAPH];
    const enum accrete_status status = fields_to_event(fields, reader->time_unit_ns, event, error);
    if (status != ACCRETE_OK && fields[FIELD_SRC].length + fields[FIELD_DST].length == 0 &&
        op_is_on_edge(event->op))
        error_format(error, "%s; --columns src=PATH,dst=PATH maps other names", error->message);
    return status;
}

static enum accrete_status add_event(struct json_reader *reader, const struct json_value *source,
                                     const struct json_value *wrapper_graph, struct item_list *list,
                                     struct accrete_error *error)
{
    struct accrete_event event;
    struct accrete_text graph;
    if (read_event(reader, source, wrapper_graph, &event, &graph, error) == ACCRETE_OK) {
        item_list_add_event(list, &event, graph);
    } else {
        item_list_add_fault(list, error->message);
    }
    return item_list_check_count(list->items.length / sizeof(struct input_item), error);
}

/* The array of events that `value` is or wraps, or NULL if it is one event. */
static const struct json_value *find_batch(const struct columns *columns, const struct json_value *value)
{
    if (value->type == JSON_ARRAY) {
        const bool is_row = columns->width > 0 && value->span > 1 && value[1].type != JSON_ARRAY;
        return is_row ? NULL : value;
    }
    const struct accrete_text key = text_of("events");
    const struct json_value *events = NULL;
    json_find_members(value, &key, 1, &events);
    if (events == NULL || events->type != JSON_ARRAY) return NULL;
    /* An event may have an unknown field of that name. */
    const bool is_event =
        json_find(value, columns->names[FIELD_SRC]) || json_find(value, columns->names[FIELD_OP]);
    return is_event ? NULL : events;
}

enum accrete_status json_read_events(struct json_reader *reader, struct accrete_text text,
                                     struct item_list *list, struct accrete_error *error)
{
    const struct json_value *all = NULL;
    TRY(json_parse(&reader->parser, text, &all, error));
    if (!reader->has_read && all->span > 1) {
        reader->has_read = true;
        reader->opened_with_graph = json_find(all + 1, FIELD_NAMES[FIELD_GRAPH]) != NULL;
    }
    for (const struct json_value *value = all + 1; value < json_after(all); value = json_after(value)) {
        const struct json_value *batch = find_batch(reader->columns, value);
        const struct json_value *end = json_after(batch ? batch : value);
        const struct json_value *graph =
            batch && batch != value ? json_find(value, reader->columns->names[FIELD_GRAPH]) : NULL;
        for (const struct json_value *event = batch ? batch + 1 : value; event < end;
             event = json_after(event))
            TRY(add_event(reader, event, graph, list, error));
    }
    return ACCRETE_OK;
}

static bool read_whole(const struct json_value *value, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < value->text.length; i++) {
        const char digit = value->text.bytes[i];
        if (!decimal_is_digit(digit) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digit - '0', number))
            return false;
    }
    return value->type == JSON_NUMBER;
}

static bool read_type(const struct json_value *value, struct accrete_change *change)
{
    for (change->type = ACCRETE_BORN; change->type <= ACCRETE_DIED; change->type++) {
        if (text_equal(value->text, CHANGE_TYPE_NAMES[change->type])) return true;
    }
    return false;
}

static bool read_nodes(struct json_reader *reader, const struct json_value *array)
{
    for (const struct json_value *node = array + 1; node < json_after(array); node++) {
        if (node->type != JSON_STRING) return false;
        buffer_append(&reader->nodes, &node->text, sizeof node->text);
    }
    return array->type == JSON_ARRAY;
}

static bool read_parts(struct json_reader *reader, const struct json_value *array)
{
    for (const struct json_value *part = array + 1; part < json_after(array); part++) {
        uint64_t id = 0;
        if (!read_whole(part, &id)) return false;
        buffer_append(&reader->parts, &id, sizeof id);
    }
    return array->type == JSON_ARRAY;
}

static bool read_member(struct json_reader *reader, struct accrete_text key, const struct json_value *value,
                        struct accrete_change *change)
{
    if (text_equal(key, text_of("seq"))) return read_whole(value, &change->seq);
    if (text_equal(key, text_of("event"))) return read_whole(value, &change->event);
    if (text_equal(key, text_of("time"))) return decimal_read(value->text, 6, &change->time_us) == DECIMAL_OK;
    if (text_equal(key, text_of("type"))) return read_type(value, change);
    if (text_equal(key, text_of("community"))) return read_whole(value, &change->community);
    if (text_equal(key, text_of("size"))) return read_whole(value, &change->size);
    if (text_equal(key, text_of("into"))) return read_whole(value, &change->into);
    if (text_equal(key, text_of("from"))) return read_whole(value, &change->from);
    if (text_equal(key, text_of("to"))) return read_whole(value, &change->to);
    if (text_equal(key, text_of("nodes"))) return read_nodes(reader, value);
    if (text_equal(key, text_of("parts"))) return read_parts(reader, value);
    if (text_equal(key, text_of("last"))) change->last = value->type == JSON_TRUE;
    if (text_equal(key, text_of("by"))) {
        change->by = value->text;
        return value->type == JSON_STRING;
    }
    if (text_equal(key, text_of("attraction"))) {
        if (value->type != JSON_NUMBER) return false;
        /* strtod needs no terminator here, since a comma or a brace follows within the record. */
        change->attraction = strtod(value->text.bytes, NULL);
    }
    return true;
}

enum accrete_status json_read_change(struct json_reader *reader, struct accrete_text text,
                                     struct accrete_change *change, struct accrete_error *error)
{
    const struct json_value *all = NULL;
    TRY(json_parse(&reader->parser, text, &all, error));
    const struct json_value *object = all + 1;
    if (json_after(object) != json_after(all) || json_find(object, text_of("type")) == NULL)
        return error_set(error, ACCRETE_BAD_INPUT, "not a change: expected one JSON object with a type");

    reader->nodes.length = reader->parts.length = 0;
    for (const struct json_value *key = object + 1; key < json_after(object); key = json_after(key + 1)) {
        if (!read_member(reader, key->text, key + 1, change))
            return error_set(error, ACCRETE_BAD_INPUT, "not a change: bad value of %s",
                             quote(key->text).text);
    }
    if (reader->nodes.failed || reader->parts.failed) return error_no_memory(error);
    change->nodes = (const struct accrete_text *)reader->nodes.bytes;
    change->node_count = reader->nodes.length / sizeof *change->nodes;
    change->parts = (const uint64_t *)reader->parts.bytes;
    change->part_count = reader->parts.length / sizeof *change->parts;
    return ACCRETE_OK;
}
