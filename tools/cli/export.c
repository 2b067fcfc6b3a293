/* `accrete export`: a store's members or edges as CSV, its changes as JSON Lines, or its graph as GraphML. */
#include "codec/decimal.h"
#include "commands.h"
#include "graphml.h"
#include "output.h"
#include "progress.h"
#include "state.h"
#include "support/error.h"

#include <inttypes.h>

struct table {
    struct buffer pending;
    uint64_t split_edges;
    enum accrete_status status;
    struct accrete_error *error;
};

/* Beyond what RFC 4180 demands, this quotes what readers of traces would trim or take for a comment. */
static bool needs_quotes(struct accrete_text id)
{
    if (strchr(" #%/", id.bytes[0]) != NULL || id.bytes[id.length - 1] == ' ') return true;
    for (size_t i = 0; i < id.length; i++)
        if (id.bytes[i] == ',' || id.bytes[i] == '"' || (unsigned char)id.bytes[i] < ' ') return true;
    return false;
}

static void put_id(struct buffer *out, struct accrete_text id)
{
    if (needs_quotes(id)) {
        buffer_append(out, "\"", 1);
        for (size_t i = 0; i < id.length; i++) {
            if (id.bytes[i] == '"') buffer_append(out, "\"", 1);
            buffer_append(out, id.bytes + i, 1);
        }
        buffer_append(out, "\"", 1);
    } else {
        buffer_append(out, id.bytes, id.length);
    }
    buffer_append(out, ",", 1);
}

static bool end_row(struct table *table, const char *number, size_t length)
{
    buffer_append(&table->pending, number, length);
    buffer_append(&table->pending, "\n", 1);
    table->status = output_flush_if_full(&table->pending, table->error);
    return table->status == ACCRETE_OK;
}

static bool put_member(void *context, const struct accrete_node *node)
{
    struct table *table = context;
    if (node->community == 0) return true;
    char number[DECIMAL_MAX];
    put_id(&table->pending, node->id);
    return end_row(table, number, decimal_write_whole(number, node->community));
}

/* Summed repeats may weigh more than one event may, and the rows must be fit to replay. */
static bool put_edge(void *context, const struct accrete_edge *edge)
{
    struct table *table = context;
    table->split_edges += edge->weight > ACCRETE_WEIGHT_MAX;
    for (int64_t left = edge->weight; left > 0; left -= ACCRETE_WEIGHT_MAX) {
        char number[DECIMAL_MAX];
        put_id(&table->pending, edge->src);
        put_id(&table->pending, edge->dst);
        const int64_t part = left < ACCRETE_WEIGHT_MAX ? left : ACCRETE_WEIGHT_MAX;
        if (!end_row(table, number, decimal_write_millionths(number, part))) return false;
    }
    return true;
}

static enum accrete_status export_table(const struct state *state, bool members, struct accrete_error *error)
{
    struct table table = {.error = error};
    const char *header = members ? "node,community\n" : "src,dst,weight\n";
    buffer_append(&table.pending, header, strlen(header));
    if (members)
        accrete_each_node(state->engine, put_member, &table);
    else
        accrete_each_edge(state->engine, put_edge, &table);
    if (table.status == ACCRETE_OK) table.status = output_flush(&table.pending, error);
    buffer_free(&table.pending);
    if (table.split_edges > 0)
        note("edges that weigh more than 10^12 (%" PRIu64
             " here) take several rows, which --repeats sum adds up again",
             table.split_edges);
    return table.status;
}

static enum accrete_status export_graph(struct state *state, const struct options *options,
                                        struct accrete_error *error)
{
    TRY(state_load(state, options, error));
    const bool directed = state_settings(state).directed;
    /* A slow reader of stdout must not keep the store's writer from reusing its pages. */
    accrete_store_close(state->store);
    state->store = NULL;
    if (strcmp(options->operand, "graphml") == 0) return graphml_print(state->engine, directed, error);
    return export_table(state, strcmp(options->operand, "members") == 0, error);
}

static enum accrete_status export_changes(struct accrete_store *store, const struct options *options,
                                          struct accrete_error *error)
{
    const struct change_filter *filter = &options->filter;
    const uint64_t dropped = accrete_store_state(store).dropped;
    if ((uint64_t)filter->after_seq < dropped) {
        error_format(error,
                     "the store no longer keeps the changes up to seq %" PRIu64
                     " (see --history); `export members` has the current communities",
                     dropped);
        /* Whoever names a seq means to go on from it without a gap. */
        if (options_has(options, "after-seq")) return ACCRETE_FAILED;
        note("%s", error->message);
    }
    struct change_printer printer;
    enum accrete_status status = change_printer_open(&printer, filter, error);
    if (status == ACCRETE_OK)
        status = accrete_store_each_change(store, (uint64_t)filter->after_seq, change_printer_print, &printer,
                                           error);
    if (status == ACCRETE_OK) status = output_flush(&printer.pending, error);
    change_printer_close(&printer);
    return status;
}

static bool is_filtered(const struct change_filter *filter)
{
    return filter->types != 0 || filter->community != 0 || filter->node != NULL || filter->min_size != 0 ||
           filter->after_seq != 0;
}

enum accrete_status command_export(const struct options *options, struct accrete_error *error)
{
    static const char *const forms[] = {"members", "edges", "changes", "graphml", NULL};
    unsigned form = 0;
    if (read_choice(text_of(options->operand), forms, &form, error) != ACCRETE_OK)
        return error_set(error, ACCRETE_BAD_SETTING, "export expects %s, not %s", error->message,
                         quote(text_of(options->operand)).text);
    const bool changes = strcmp(forms[form], "changes") == 0;
    if (!changes && is_filtered(&options->filter))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--type, --community, --node, --min-size and --after-seq filter changes, not %s",
                         options->operand);

    struct state state;
    enum accrete_status status = state_open(&state, options, ACCRETE_READ, error);
    if (status == ACCRETE_OK)
        status = changes ? export_changes(state.store, options, error) : export_graph(&state, options, error);
    state_close(&state);
    return status;
}
