/* Events and changes from JSON. */
#ifndef ACCRETE_CODEC_JSON_READ_H
#define ACCRETE_CODEC_JSON_READ_H

#include "codec/columns.h"
#include "codec/items.h"
#include "codec/json.h"

/* Zero it, then set `columns` and `time_unit_ns`. */
struct json_reader {
    const struct columns *columns;
    int64_t time_unit_ns;
    bool found[FIELD_COUNT];          /* Whether any event so far has had the field. */
    bool has_read, opened_with_graph; /* Whether the first value had a field `graph`, be it read or not. */
    struct json_parser parser;
    struct buffer nodes, parts;
};

void json_reader_free(struct json_reader *reader);

/* Add the events of `text` to the list. BAD_INPUT is a fault of the text as a whole. */
enum accrete_status json_read_events(struct json_reader *reader, struct accrete_text text,
                                     struct item_list *list, struct accrete_error *error);

enum accrete_status json_read_change(struct json_reader *reader, struct accrete_text text,
                                     struct accrete_change *change, struct accrete_error *error);

#endif
