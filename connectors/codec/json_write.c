/* Writing JSON. yajl writes every id, and so does all escaping. The keys between are constant text, which
 * saves several calls for each field of each change. */
#include "codec/json_write.h"

#include "codec/decimal.h"
#include "codec/fields.h"

#include <yajl/yajl_gen.h>

const struct accrete_text CHANGE_TYPE_NAMES[] = {
    {"born", 4}, {"split", 5}, {"moved", 5}, {"merged", 6}, {"died", 4}};

static void on_output(void *context, const char *bytes, size_t length)
{
    const struct json_writer *writer = context;
    if (writer->out != NULL) buffer_append(writer->out, bytes, length);
}

bool json_writer_start(struct json_writer *writer)
{
    /* With a callback for its output, a generator allocates only here. */
    const yajl_alloc_funcs functions = json_memory_functions(&writer->memory);
    if (setjmp(writer->memory.escape) != 0) return false;
    writer->generator = yajl_gen_alloc(&functions);
    return writer->generator &&
           yajl_gen_config(writer->generator, yajl_gen_print_callback, on_output, writer);
}

/* Resetting the generator for each id would cost more than the id, so it stays within one endless array,
 * whose opening is written nowhere. */
bool json_writer_start_records(struct json_writer *writer)
{
    return json_writer_start(writer) && yajl_gen_array_open(writer->generator) == yajl_gen_status_ok &&
           yajl_gen_null(writer->generator) == yajl_gen_status_ok;
}

void json_writer_free(struct json_writer *writer)
{
    json_memory_free(&writer->memory);
}

static inline void put(struct buffer *out, const char *constant)
{
    buffer_append(out, constant, strlen(constant));
}

static inline void put_whole(struct buffer *out, const char *before, uint64_t value)
{
    put(out, before);
    if (buffer_reserve(out, DECIMAL_MAX)) out->length += decimal_write_whole(out->bytes + out->length, value);
}

static inline void put_millionths(struct buffer *out, const char *before, int64_t value)
{
    put(out, before);
    if (buffer_reserve(out, DECIMAL_MAX))
        out->length += decimal_write_millionths(out->bytes + out->length, value);
}

/* The generator writes a comma before each id, and `opener` takes its place. */
static inline void put_id(struct json_writer *writer, const char *before, char opener, struct accrete_text id)
{
    struct buffer *out = writer->out;
    put(out, before);
    const size_t comma = out->length;
    yajl_gen_string(writer->generator, (const unsigned char *)(id.length ? id.bytes : ""), id.length);
    if (!out->failed) out->bytes[comma] = opener;
}

static inline void open_object(struct json_writer *writer, struct accrete_text graph, struct buffer *out)
{
    writer->out = out;
    put(out, "{");
    if (graph.length == 0) return;
    put_id(writer, "\"graph\"", ':', graph);
    put(out, ",");
}

void json_write_graph_event(struct json_writer *writer, struct accrete_text graph,
                            const struct accrete_event *event, struct buffer *out)
{
    open_object(writer, graph, out);
    put(out, "\"op\":\"");
    buffer_append(out, OP_NAMES[event->op].bytes, OP_NAMES[event->op].length);
    put(out, "\"");
    if (op_is_on_edge(event->op)) {
        put_id(writer, ",\"src\"", ':', event->src);
        put_id(writer, ",\"dst\"", ':', event->dst);
    }
    if (op_is_on_node(event->op)) put_id(writer, ",\"node\"", ':', event->src);
    if (event->time_us != ACCRETE_NO_TIME) put_millionths(out, ",\"time\":", event->time_us);
    if (event->op == ACCRETE_ADD_EDGE && event->weight != ACCRETE_MILLION)
        put_millionths(out, ",\"weight\":", event->weight);
    put(out, "}");
}

void json_write_events(struct json_writer *writer, const struct accrete_event *events, size_t count,
                       struct buffer *out)
{
    if (count != 1) put(out, "[");
    for (size_t i = 0; i < count; i++) {
        if (i > 0) put(out, ",");
        json_write_graph_event(writer, text_of(""), &events[i], out);
    }
    if (count != 1) put(out, "]");
}

static void put_move(struct json_writer *writer, const struct accrete_change *change)
{
    struct buffer *out = writer->out;
    put(out, change->node_count > 0 ? "\",\"nodes\":" : "\",\"nodes\":[");
    for (size_t i = 0; i < change->node_count; i++) put_id(writer, "", i > 0 ? ',' : '[', change->nodes[i]);
    put_whole(out, "],\"from\":", change->from);
    put_whole(out, ",\"to\":", change->to);
    if (change->by.length == 0) return;
    put_id(writer, ",\"by\"", ':', change->by);
    put(out, ",\"attraction\":");
    if (buffer_reserve(out, DECIMAL_MAX))
        out->length += decimal_write_rounded(out->bytes + out->length, change->attraction);
}

static void put_community(struct buffer *out, const struct accrete_change *change)
{
    put_whole(out, "\",\"community\":", change->community);
    if (change->type == ACCRETE_MERGED) put_whole(out, ",\"into\":", change->into);
    if (change->type == ACCRETE_SPLIT) {
        put(out, ",\"parts\":[");
        for (size_t i = 0; i < change->part_count; i++) put_whole(out, i > 0 ? "," : "", change->parts[i]);
        put(out, "]");
    }
    put_whole(out, ",\"size\":", change->size);
}

void json_write_graph_change(struct json_writer *writer, struct accrete_text graph,
                             const struct accrete_change *change, struct buffer *out)
{
    open_object(writer, graph, out);
    put_whole(out, "\"seq\":", change->seq);
    put_whole(out, ",\"event\":", change->event);
    put_millionths(out, ",\"time\":", change->time_us);
    put(out, ",\"type\":\"");
    buffer_append(out, CHANGE_TYPE_NAMES[change->type].bytes, CHANGE_TYPE_NAMES[change->type].length);
    if (change->type == ACCRETE_MOVED) {
        put_move(writer, change);
    } else {
        put_community(out, change);
    }
    if (change->last) put(out, ",\"last\":true");
    put(out, "}");
}

void json_write_change(struct json_writer *writer, const struct accrete_change *change, struct buffer *out)
{
    json_write_graph_change(writer, text_of(""), change, out);
}
