/* Events and changes as JSON, on one line. */
#ifndef ACCRETE_CODEC_JSON_WRITE_H
#define ACCRETE_CODEC_JSON_WRITE_H

#include "codec/json_memory.h"
#include "support/buffer.h"

extern const struct accrete_text CHANGE_TYPE_NAMES[ACCRETE_DIED + 1];

/* Zero it first. It must not move once it has been started. */
struct json_writer {
    struct yajl_gen_t *generator;
    struct json_memory memory;
    struct buffer *out;
};

/* Start it with one of these: for direct use of the generator, or for the functions below. False if memory is
 * short. */
bool json_writer_start(struct json_writer *writer);
bool json_writer_start_records(struct json_writer *writer);
void json_writer_free(struct json_writer *writer);

/* One event as an object, and any other number as an array. */
void json_write_events(struct json_writer *writer, const struct accrete_event *events, size_t count,
                       struct buffer *out);
void json_write_change(struct json_writer *writer, const struct accrete_change *change, struct buffer *out);

/* With a first field "graph", unless `graph` is empty. */
void json_write_graph_event(struct json_writer *writer, struct accrete_text graph,
                            const struct accrete_event *event, struct buffer *out);
void json_write_graph_change(struct json_writer *writer, struct accrete_text graph,
                             const struct accrete_change *change, struct buffer *out);

#endif
