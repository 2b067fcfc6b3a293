/* Events and changes as bare protobuf messages of the schemas in proto/. */
#ifndef ACCRETE_CODEC_PROTOBUF_H
#define ACCRETE_CODEC_PROTOBUF_H

#include "codec/items.h"

/* Zero it, then set `time_unit_ns`. What it reads is valid until its next use. */
struct protobuf_reader {
    int64_t time_unit_ns;
    struct buffer arena, nodes;
    size_t arena_limit;
};

void protobuf_reader_free(struct protobuf_reader *reader);

/* Add the events of an Event or EventBatch to the list. BAD_INPUT is a fault of the message as a whole. */
enum accrete_status protobuf_read_events(struct protobuf_reader *reader, struct accrete_text message,
                                         struct item_list *list, struct accrete_error *error);
enum accrete_status protobuf_read_change(struct protobuf_reader *reader, struct accrete_text message,
                                         struct accrete_change *change, struct accrete_error *error);

/* One event as an Event, and any other number as an EventBatch. `scratch` is kept to spare allocations. */
void protobuf_write_events(const struct accrete_event *events, size_t count, struct buffer *scratch,
                           struct buffer *out);
void protobuf_write_change(const struct accrete_change *change, struct buffer *scratch, struct buffer *out);

#endif
