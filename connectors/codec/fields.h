/* The fields of an event, and what their text means. Every format of input shares these rules. */
#ifndef ACCRETE_CODEC_FIELDS_H
#define ACCRETE_CODEC_FIELDS_H

#include "accrete.h"

/* Ends the cause of a time in an unknown form. */
#define FIELD_NOT_A_TIME "is neither a number nor an ISO 8601 date"

/* The graph comes last, as it is no part of the event, and is read only on request. */
enum field { FIELD_OP, FIELD_SRC, FIELD_DST, FIELD_NODE, FIELD_TIME, FIELD_WEIGHT, FIELD_GRAPH, FIELD_COUNT };

extern const struct accrete_text FIELD_NAMES[FIELD_COUNT];
extern const struct accrete_text OP_NAMES[ACCRETE_DROP_GRAPH + 1];

static inline bool op_is_on_edge(enum accrete_op op)
{
    return op == ACCRETE_ADD_EDGE || op == ACCRETE_REMOVE_EDGE;
}

static inline bool op_is_on_node(enum accrete_op op)
{
    return op == ACCRETE_ADD_NODE || op == ACCRETE_REMOVE_NODE;
}

/* Each of these fails with BAD_INPUT and the cause. `unit_ns` is that of input_options. */
enum accrete_status field_read_op(struct accrete_text text, enum accrete_op *op, struct accrete_error *error);
enum accrete_status field_read_time(struct accrete_text text, int64_t unit_ns, int64_t *time_us,
                                    struct accrete_error *error);
enum accrete_status field_read_weight(struct accrete_text text, int64_t *weight, struct accrete_error *error);

/* Make an event of the text of its fields, where empty means absent. The event borrows the ids. */
enum accrete_status fields_to_event(const struct accrete_text fields[FIELD_COUNT], int64_t unit_ns,
                                    struct accrete_event *event, struct accrete_error *error);

/* Set the ids that event->op needs. */
enum accrete_status fields_set_ids(const struct accrete_text fields[FIELD_COUNT], struct accrete_event *event,
                                   struct accrete_error *error);

#endif
