/* The changes as server-sent events. A stream reads a slice from the store whenever its client has taken the
 * last one, and holds no view in between, so a client that is slow costs only its own buffer. */
#include "http/exchange.h"

#include "codec/decimal.h"
#include "codec/record.h"
#include "pipeline/clock.h"
#include "pipeline/position.h"
#include "support/error.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

enum {
    STREAMS_MAX = 64,
    SLICE_CHANGES = 16384,
    SLICE_BYTES = 256 * 1024,
    IDLE_MS = 20,
    RETRY_MS = 250, /* Looking for a graph that is not to be had opens every shard. */
    HEARTBEAT_US = 2000 * 1000,
};

struct stream {
    struct http_server *server;
    struct change_filter filter; /* Its after_seq moves on. */
    struct graph_source source;
    char *node, *graph; /* For the filter and the source, which outlive the request. */
    struct record_encoder *encoder;
    struct buffer pending;
    size_t sent;
    int64_t heartbeat_us;
    bool ended;
};

static void put(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static void put_id(struct stream *stream)
{
    char number[DECIMAL_MAX];
    put(&stream->pending, "id: ");
    buffer_append(&stream->pending, number, decimal_write_whole(number, (uint64_t)stream->filter.after_seq));
    put(&stream->pending, "\n");
}

static bool is_full(const struct stream *stream)
{
    return stream->pending.length >= SLICE_BYTES;
}

static enum accrete_status put_change(void *context, const struct accrete_change *change,
                                      struct accrete_error *error)
{
    (void)error;
    struct stream *stream = context;
    const bool wanted = change_filter_passes(&stream->filter, change);
    stream->filter.after_seq = (int64_t)change->seq;
    if (!wanted) return ACCRETE_OK;
    put_id(stream);
    put(&stream->pending, "data: ");
    record_encode_change(stream->encoder, change, &stream->pending);
    put(&stream->pending, "\n\n");
    /* Only a failure stops the walk. */
    return is_full(stream) ? ACCRETE_FAILED : ACCRETE_OK;
}

static enum accrete_status check_kept(const struct accrete_store_state *stored, int64_t after_seq,
                                      struct accrete_error *error)
{
    if ((uint64_t)after_seq >= stored->dropped) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the store no longer keeps the changes up to seq %" PRIu64 " (see --history)",
                     stored->dropped);
}

uint64_t final_seq(const struct graph_source *source, const struct accrete_view_state *state)
{
    struct cursor position = cursor_over(state->store.position);
    const bool from_kafka = source->folder != NULL || cursor_number(&position) == POSITION_KAFKA;
    return from_kafka ? state->released_seq : state->store.seq;
}

static enum accrete_status read_slice(struct stream *stream, bool *caught_up, struct accrete_error *error)
{
    struct accrete_view *view = NULL;
    TRY(source_open_view(&stream->source, &view, error));
    const struct accrete_view_state state = accrete_view_state(view);
    const uint64_t first = (uint64_t)stream->filter.after_seq;
    const uint64_t last = final_seq(&stream->source, &state);
    enum accrete_status status = check_kept(&state.store, stream->filter.after_seq, error);
    if (status == ACCRETE_OK && first < last)
        status =
            accrete_view_each_change(view, first, last - first < SLICE_CHANGES ? last - first : SLICE_CHANGES,
                                     put_change, stream, error);
    source_close_view(&stream->source, view);
    *caught_up = (uint64_t)stream->filter.after_seq >= last;
    return is_full(stream) ? ACCRETE_OK : status;
}

/* It may find nothing to send. The library then asks again, once it has seen that it is not being stopped. */
static void refill(struct stream *stream)
{
    stream->pending.length = stream->sent = 0;
    const bool stopping = atomic_load(&stream->server->stopping);
    bool caught_up = true;
    struct accrete_error error;
    take_turn(stream->server);
    const enum accrete_status status = read_slice(stream, &caught_up, &error);
    end_turn(stream->server);
    /* A store that is being restored will be back, with the same changes. */
    if (status != ACCRETE_OK && stream->source.miss != GRAPH_UNAVAILABLE) {
        put(&stream->pending, "event: error\ndata: ");
        write_error(&stream->pending, error.message);
        put(&stream->pending, "\n\n");
        stream->ended = true;
    } else if (stopping && caught_up) {
        stream->ended = true;
    } else if (stream->pending.length == 0 && monotonic_us() >= stream->heartbeat_us) {
        /* An id alone is no event. It shows whether the client is still there, and lets one that filters
         * resume from here. */
        put_id(stream);
        put(&stream->pending, "\n");
    } else if (stream->pending.length == 0 && caught_up) {
        (void)poll(NULL, 0, status == ACCRETE_OK ? IDLE_MS : RETRY_MS);
    }
    if (stream->pending.length > 0) stream->heartbeat_us = monotonic_us() + HEARTBEAT_US;
}

static ssize_t give_bytes(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct stream *stream = context;
    if (stream->sent == stream->pending.length) {
        if (stream->ended) return MHD_CONTENT_READER_END_OF_STREAM;
        refill(stream);
    }
    if (stream->pending.failed) return MHD_CONTENT_READER_END_WITH_ERROR;
    const size_t left = stream->pending.length - stream->sent;
    const size_t length = left < room ? left : room;
    if (length > 0) memcpy(out, stream->pending.bytes + stream->sent, length);
    stream->sent += length;
    return (ssize_t)length;
}

static void close_stream(void *context)
{
    struct stream *stream = context;
    atomic_fetch_sub(&stream->server->streams, 1);
    if (stream->encoder != NULL) record_encoder_destroy(stream->encoder);
    buffer_free(&stream->pending);
    free(stream->node);
    free(stream->graph);
    free(stream);
}

static enum accrete_status find_start(struct exchange *exchange, struct accrete_error *error)
{
    int64_t *after_seq = &exchange->filter.after_seq;
    const char *last_id = header_of(exchange, "Last-Event-ID");
    if (last_id != NULL && read_count(last_id, 0, QUESTION_COUNT_MAX, after_seq, error) != ACCRETE_OK)
        return error_set(error, ACCRETE_BAD_SETTING, "Last-Event-ID expects %s, not %s", error->message,
                         quote(text_of(last_id)).text);
    struct graph_source *source = &exchange->inquiry.source;
    struct accrete_view *view = NULL;
    TRY(source_open_view(source, &view, error));
    const struct accrete_view_state state = accrete_view_state(view);
    const struct accrete_store_state stored = state.store;
    if (*after_seq < 0) *after_seq = (int64_t)final_seq(source, &state);
    source_close_view(source, view);
    if ((uint64_t)*after_seq > stored.seq)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "seq %" PRId64 " is not from this store, whose last change is %" PRIu64, *after_seq,
                         stored.seq);
    return check_kept(&stored, *after_seq, error);
}

static enum accrete_status open_stream(struct exchange *exchange, struct stream *stream,
                                       struct accrete_error *error)
{
    *stream = (struct stream){
        .server = exchange->server, .filter = exchange->filter, .source = exchange->inquiry.source};
    if (atomic_fetch_add(&stream->server->streams, 1) >= STREAMS_MAX) {
        exchange->code = MHD_HTTP_SERVICE_UNAVAILABLE;
        return error_set(error, ACCRETE_FAILED, "%d streams are open already", STREAMS_MAX);
    }
    if (stream->filter.node != NULL) {
        stream->filter.node = stream->node = strdup(stream->filter.node);
        if (stream->node == NULL) return error_no_memory(error);
    }
    if (stream->source.name != NULL) {
        stream->source.name = stream->graph = strdup(stream->source.name);
        if (stream->graph == NULL) return error_no_memory(error);
    }
    stream->encoder = record_encoder_create(RECORD_JSON);
    if (stream->encoder == NULL) return error_no_memory(error);
    exchange->type = "text/event-stream";
    exchange->response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SLICE_BYTES, give_bytes, stream, close_stream);
    return exchange->response != NULL ? ACCRETE_OK : error_no_memory(error);
}

enum accrete_status route_changes(struct exchange *exchange, struct accrete_error *error)
{
    TRY(find_start(exchange, error));
    struct stream *stream = malloc(sizeof *stream);
    if (stream == NULL) return error_no_memory(error);
    const enum accrete_status status = open_stream(exchange, stream, error);
    if (status != ACCRETE_OK) close_stream(stream);
    return status;
}
