/* The markup is constant text. Only ids need escaping, and some of those are beyond what XML can hold. */
#include "graphml.h"

#include "codec/decimal.h"
#include "output.h"
#include "progress.h"
#include "support/error.h"

#include <inttypes.h>
#include <stdio.h>

/* networkx names a node by its id, and igraph by the attribute `name`. */
static const char opening[] = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                              "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n"
                              "<key id=\"event\" for=\"graph\" attr.name=\"event\" attr.type=\"long\"/>\n"
                              "<key id=\"n\" for=\"node\" attr.name=\"name\" attr.type=\"string\"/>\n"
                              "<key id=\"c\" for=\"node\" attr.name=\"community\" attr.type=\"long\"/>\n"
                              "<key id=\"w\" for=\"edge\" attr.name=\"weight\" attr.type=\"double\"/>\n";

/* A reader would turn the white space in an attribute into spaces. */
static const char *const references[] = {['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;",  ['"'] = "&quot;",
                                         ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;"};

struct document {
    struct buffer pending;
    uint64_t altered; /* Ids that had to be changed. */
    enum accrete_status status;
    struct accrete_error *error;
};

static void put(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static void put_whole(struct buffer *out, uint64_t value)
{
    char number[DECIMAL_MAX];
    buffer_append(out, number, decimal_write_whole(number, value));
}

static bool starts_with(struct accrete_text text, const char *start)
{
    return text.length >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

/* The first character, if XML has no way to write it; otherwise 0. It is written as \u0001, and so is a
 * backslash that would look like the start of that, so that different ids stay different. */
static unsigned unwritable(struct accrete_text text)
{
    const unsigned char byte = (unsigned char)text.bytes[0];
    if (byte < ' ') return references[byte] == NULL ? byte : 0;
    if (byte == '\\') return starts_with(text, "\\u00") || starts_with(text, "\\ufff") ? byte : 0;
    if (starts_with(text, "\xef\xbf\xbe")) return 0xfffe;
    return starts_with(text, "\xef\xbf\xbf") ? 0xffff : 0;
}

/* True if the id had to be changed. */
static bool put_id(struct buffer *out, const char *before, struct accrete_text id)
{
    bool altered = false;
    put(out, before);
    for (size_t i = 0; i < id.length; i++) {
        const unsigned char byte = (unsigned char)id.bytes[i];
        const unsigned character = unwritable((struct accrete_text){id.bytes + i, id.length - i});
        if (character != 0) {
            char escape[DECIMAL_MAX];
            (void)snprintf(escape, sizeof escape, "\\u%04x", character);
            put(out, escape);
            i += character > 0xff ? 2 : 0;
            altered = true;
        } else if (byte < sizeof references / sizeof *references && references[byte] != NULL) {
            put(out, references[byte]);
        } else {
            buffer_append(out, &byte, 1);
        }
    }
    return altered;
}

static bool end_line(struct document *document, const char *rest)
{
    put(&document->pending, rest);
    document->status = output_flush_if_full(&document->pending, document->error);
    return document->status == ACCRETE_OK;
}

static bool put_node(void *context, const struct accrete_node *node)
{
    struct document *document = context;
    struct buffer *out = &document->pending;
    document->altered += put_id(out, "<node id=\"", node->id);
    put_id(out, "\"><data key=\"n\">", node->id);
    put(out, "</data><data key=\"c\">");
    put_whole(out, node->community);
    return end_line(document, "</data></node>\n");
}

static bool put_edge(void *context, const struct accrete_edge *edge)
{
    struct document *document = context;
    struct buffer *out = &document->pending;
    char number[DECIMAL_MAX];
    put_id(out, "<edge source=\"", edge->src);
    put_id(out, "\" target=\"", edge->dst);
    put(out, "\"><data key=\"w\">");
    buffer_append(out, number, decimal_write_millionths(number, edge->weight));
    return end_line(document, "</data></edge>\n");
}

enum accrete_status graphml_print(const struct accrete *engine, bool directed, struct accrete_error *error)
{
    struct document document = {.error = error};
    struct buffer *out = &document.pending;
    put(out, opening);
    put(out, directed ? "<graph edgedefault=\"directed\">\n" : "<graph edgedefault=\"undirected\">\n");
    put(out, "<data key=\"event\">");
    put_whole(out, accrete_stats(engine).events);
    put(out, "</data>\n");
    accrete_each_node(engine, put_node, &document);
    if (document.status == ACCRETE_OK) accrete_each_edge(engine, put_edge, &document);
    put(out, "</graph>\n</graphml>\n");
    if (document.status == ACCRETE_OK) document.status = output_flush(out, error);
    buffer_free(out);
    if (document.altered > 0)
        note("XML cannot hold control characters, so %" PRIu64 " ids have escapes such as \\u0001",
             document.altered);
    return document.status;
}
