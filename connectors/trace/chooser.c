/* A trace that names no graph can stand for any one. In a trace that names them, a nameless event is bad. */
#include "trace/chooser.h"

#include "store/graphs.h"
#include "support/buffer.h"
#include "support/error.h"

static enum accrete_status check_name(const struct chooser *chooser, struct accrete_text name,
                                      struct accrete_error *error)
{
    if (name.length > 0) return graph_name_check("graph", name, error);
    if (chooser->has_names)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "graph is missing or empty, though earlier events name theirs");
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the event names no graph: give it a column or field called graph, map another with "
                     "--columns, or pass --graph NAME for all");
}

bool chooser_keeps(struct chooser *chooser, struct input_item *item)
{
    if (item->fault != NULL) return true;
    const bool wants_one = chooser->wanted.length > 0;
    if (item->graph.length > 0) {
        chooser->has_names = true;
        if (wants_one && !text_equal(item->graph, chooser->wanted)) return false;
    } else if (!chooser->has_names) {
        item->graph = chooser->wanted;
    }
    if (wants_one && item->graph.length > 0)
        chooser->has_wanted = true;
    else if (check_name(chooser, item->graph, &chooser->fault) != ACCRETE_OK)
        *item = (struct input_item){.event.time_us = ACCRETE_NO_TIME, .fault = chooser->fault.message};
    return true;
}

enum accrete_status chooser_check_end(const struct chooser *chooser, struct accrete_error *error)
{
    if (chooser->wanted.length == 0 || chooser->has_wanted || !chooser->has_names) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "no event is of graph %s: all name others. To ignore their names, pass --columns graph=-",
        quote(chooser->wanted).text);
}
