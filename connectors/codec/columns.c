/* Parsing --columns, in both forms: src,dst,-,time and src=payer.id,dst=payee.id. */
#include "codec/columns.h"

#include "support/buffer.h"
#include "support/error.h"

#include <stdlib.h>

static struct accrete_text trimmed(const char *start)
{
    struct accrete_text text = text_of(start + strspn(start, " "));
    while (text.length > 0 && text.bytes[text.length - 1] == ' ') text.length--;
    return text;
}

static enum accrete_status add_entry(struct columns *columns, char *entry, bool by_name,
                                     struct accrete_error *error)
{
    const struct accrete_text skip = text_of("-");
    const struct accrete_text key = trimmed(strsep(&entry, "="));
    const struct accrete_text name = trimmed(entry ? entry : "");
    if (by_name && name.length == 0) {
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--columns: %s has no name after it; write either src,dst,time or "
                         "src=NAME,dst=NAME,time=NAME",
                         quote(key).text);
    }
    if (!by_name) columns->width++;
    if (!by_name && text_equal(key, skip)) return ACCRETE_OK;

    enum field field = FIELD_OP;
    while (field < FIELD_COUNT && !text_equal(key, FIELD_NAMES[field])) field++;
    if (field == FIELD_COUNT) {
        return error_set(
            error, ACCRETE_BAD_SETTING,
            "--columns: unknown field %s: expected op, src, dst, node, time, weight, graph, or - to "
            "skip a column",
            quote(key).text);
    }
    if (columns->mapped[field] || columns->positions[field] != COLUMN_NONE)
        return error_set(error, ACCRETE_BAD_SETTING, "--columns names %s twice", FIELD_NAMES[field].bytes);
    if (by_name) {
        columns->mapped[field] = true;
        columns->names[field] = text_equal(name, skip) ? text_of("") : name;
    } else {
        columns->positions[field] = columns->width - 1;
    }
    return ACCRETE_OK;
}

/* After src=node, the column called "node" is not also the field node. */
static void drop_claimed_defaults(struct columns *columns)
{
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++) {
        for (enum field other = FIELD_OP; other < FIELD_COUNT && !columns->mapped[field]; other++) {
            if (columns->mapped[other] && text_equal(columns->names[other], columns->names[field]))
                columns->names[field].length = 0;
        }
    }
}

static enum accrete_status parse(const char *option, struct columns *columns, struct accrete_error *error)
{
    *columns = (struct columns){0};
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++) {
        columns->positions[field] = COLUMN_NONE;
        columns->names[field] = FIELD_NAMES[field];
    }
    if (option == NULL) return ACCRETE_OK;
    columns->text = strdup(option);
    if (columns->text == NULL) return error_no_memory(error);

    const bool by_name = strchr(option, '=') != NULL;
    for (char *rest = columns->text; rest != NULL;)
        TRY(add_entry(columns, strsep(&rest, ","), by_name, error));
    drop_claimed_defaults(columns);

    const size_t *positions = columns->positions;
    const bool has_edge = positions[FIELD_SRC] != COLUMN_NONE && positions[FIELD_DST] != COLUMN_NONE;
    if (by_name || has_edge || positions[FIELD_OP] != COLUMN_NONE) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "--columns must name both src and dst");
}

enum accrete_status columns_parse(const struct input_options *options, struct columns *columns,
                                  struct accrete_error *error)
{
    TRY(parse(options->columns, columns, error));
    if (options->graph != NULL || options->graph_per_key) return ACCRETE_OK;
    const bool is_mapped = columns->mapped[FIELD_GRAPH] && columns->names[FIELD_GRAPH].length > 0;
    if (is_mapped || columns->positions[FIELD_GRAPH] != COLUMN_NONE) {
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--columns names graph, which is read only from a trace, with --graph or "
                         "--graph-per-key; in a topic the record's key names the graph");
    }
    columns->graph_unasked = columns->width == 0 && !columns->mapped[FIELD_GRAPH];
    /* As after graph=-. */
    columns->mapped[FIELD_GRAPH] = true;
    columns->names[FIELD_GRAPH].length = 0;
    return ACCRETE_OK;
}

void columns_free(struct columns *columns)
{
    free(columns->text);
    columns->text = NULL;
}
