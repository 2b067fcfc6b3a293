/* From the text of fields to an event: defaults, ranges, and the wording of each refusal. */
#include "codec/fields.h"

#include "codec/decimal.h"
#include "codec/iso8601.h"
#include "support/buffer.h"
#include "support/error.h"

const struct accrete_text FIELD_NAMES[] = {{"op", 2},   {"src", 3},    {"dst", 3},  {"node", 4},
                                           {"time", 4}, {"weight", 6}, {"graph", 5}};
const struct accrete_text OP_NAMES[] = {{"add_edge", 8},     {"remove_edge", 11}, {"add_node", 8},
                                        {"remove_node", 11}, {"tick", 4},         {"drop_graph", 10}};

enum accrete_status field_read_op(struct accrete_text text, enum accrete_op *op, struct accrete_error *error)
{
    for (enum accrete_op known = ACCRETE_ADD_EDGE; known <= ACCRETE_DROP_GRAPH; known++) {
        /* Protobuf's JSON form writes these names in capitals. */
        if (text.length == OP_NAMES[known].length &&
            strncasecmp(text.bytes, OP_NAMES[known].bytes, text.length) == 0) {
            *op = known;
            return ACCRETE_OK;
        }
    }
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "unknown op %s: expected add_edge, remove_edge, add_node, remove_node, tick or drop_graph",
        quote(text).text);
}

enum accrete_status field_read_time(struct accrete_text text, int64_t unit_ns, int64_t *time_us,
                                    struct accrete_error *error)
{
    int scale = 6;
    for (int64_t unit = 1000000000; unit_ns > 0 && unit > unit_ns; unit /= 10) scale--;
    if (decimal_read(text, scale, time_us) == DECIMAL_NOT_A_NUMBER && !iso8601_read(text, time_us)) {
        return error_set(error, ACCRETE_BAD_INPUT, "time %s " FIELD_NOT_A_TIME, quote(text).text);
    }
    if (*time_us > -ACCRETE_TIME_LIMIT_US && *time_us < ACCRETE_TIME_LIMIT_US) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "time %s is 10^11 seconds or more from 1970; if it is in a smaller unit, pass "
                     "--time-unit ms, us or ns",
                     quote(text).text);
}

static const char *weight_fault(struct accrete_text text, int64_t *weight)
{
    if (decimal_read(text, 6, weight) == DECIMAL_NOT_A_NUMBER) {
        const bool has_comma = text.length > 0 && memchr(text.bytes, ',', text.length) != NULL;
        return has_comma ? "has a comma: write it with a decimal point and no grouping, as in 1250.75"
                         : "is not a finite number";
    }
    if (*weight > ACCRETE_WEIGHT_MAX) return "is too large: the limit is 10^12";
    if (*weight > 0) return NULL;
    if (text.bytes[0] == '-')
        return "is negative: a weight must be positive. To ignore ratings or signs, pass --columns weight=-, "
               "or a list such as --columns src,dst,-,time";
    return "is 0, or rounds to 0: a weight must be positive, and at least 0.000001";
}

enum accrete_status field_read_weight(struct accrete_text text, int64_t *weight, struct accrete_error *error)
{
    const char *fault = weight_fault(text, weight);
    if (fault == NULL) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "weight %s %s", quote(text).text, fault);
}

enum accrete_status fields_set_ids(const struct accrete_text fields[FIELD_COUNT], struct accrete_event *event,
                                   struct accrete_error *error)
{
    enum field missing = FIELD_COUNT;
    event->src = event->dst = (struct accrete_text){"", 0};
    if (op_is_on_edge(event->op)) {
        event->src = fields[FIELD_SRC];
        event->dst = fields[FIELD_DST];
        if (event->dst.length == 0) missing = FIELD_DST;
        if (event->src.length == 0) missing = FIELD_SRC;
    } else if (op_is_on_node(event->op)) {
        /* A table with no node column names the node under src. With a dst too, an edge may be meant. */
        const bool under_src = fields[FIELD_NODE].length == 0 && fields[FIELD_DST].length == 0;
        event->src = fields[under_src ? FIELD_SRC : FIELD_NODE];
        if (event->src.length == 0) missing = FIELD_NODE;
    }
    if (missing == FIELD_COUNT) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "%s needs an id in %s, which is missing or empty",
                     OP_NAMES[event->op].bytes, FIELD_NAMES[missing].bytes);
}

enum accrete_status fields_to_event(const struct accrete_text fields[FIELD_COUNT], int64_t unit_ns,
                                    struct accrete_event *event, struct accrete_error *error)
{
    event->op = ACCRETE_ADD_EDGE;
    event->time_us = ACCRETE_NO_TIME;
    event->weight = ACCRETE_MILLION;
    if (fields[FIELD_OP].length > 0) TRY(field_read_op(fields[FIELD_OP], &event->op, error));
    TRY(fields_set_ids(fields, event, error));
    if (fields[FIELD_TIME].length > 0)
        TRY(field_read_time(fields[FIELD_TIME], unit_ns, &event->time_us, error));
    if (fields[FIELD_WEIGHT].length > 0 && event->op == ACCRETE_ADD_EDGE)
        TRY(field_read_weight(fields[FIELD_WEIGHT], &event->weight, error));
    return ACCRETE_OK;
}
