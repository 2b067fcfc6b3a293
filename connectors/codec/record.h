/* Events as the values of Kafka records: one or a batch, as protobuf (bare or framed) or JSON. */
#ifndef ACCRETE_CODEC_RECORD_H
#define ACCRETE_CODEC_RECORD_H

#include "codec/input.h"
#include "support/buffer.h"

enum record_format { RECORD_PROTOBUF, RECORD_JSON };

struct record_decoder;

enum accrete_status record_decoder_create(const struct input_options *options,
                                          struct record_decoder **decoder, struct accrete_error *error);
void record_decoder_destroy(struct record_decoder *decoder);

/* Decode one value into items, which are valid until the next call and while `value` is. A null value (a
 * tombstone) gives none. A value that cannot be parsed gives one fault, and a bad event in a batch gives
 * a fault in its place. Fails only for lack of memory. */
enum accrete_status record_decode(struct record_decoder *decoder, struct accrete_text value,
                                  const struct input_item **items, size_t *count,
                                  struct accrete_error *error);

/* Turns events and changes into bytes. Each call appends one value, with no newline, to `out`, and a lack
 * of memory shows as out->failed. */
struct record_encoder;

struct record_encoder *record_encoder_create(enum record_format format); /* NULL if memory is short. */
void record_encoder_destroy(struct record_encoder *encoder);

/* One event alone, or several as a batch. */
void record_encode_events(struct record_encoder *encoder, const struct accrete_event *events, size_t count,
                          struct buffer *out);
void record_encode_change(struct record_encoder *encoder, const struct accrete_change *change,
                          struct buffer *out);

/* For lines of JSON: the same, with a first field "graph" unless `graph` is empty. */
void record_encode_graph_event(struct record_encoder *encoder, struct accrete_text graph,
                               const struct accrete_event *event, struct buffer *out);
void record_encode_graph_change(struct record_encoder *encoder, struct accrete_text graph,
                                const struct accrete_change *change, struct buffer *out);

/* Read back a change in either format. It is valid until the next call and while `value` is. */
enum accrete_status record_decode_change(struct record_decoder *decoder, struct accrete_text value,
                                         struct accrete_change *change, struct accrete_error *error);

#endif
