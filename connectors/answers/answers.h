/* The answers to questions about a store, as JSON. The command line and the HTTP API both give these. */
#ifndef ACCRETE_ANSWERS_ANSWERS_H
#define ACCRETE_ANSWERS_ANSWERS_H

#include "answers/question.h"
#include "answers/reply.h"
#include "shards/source.h"

/* One question while it is being answered. */
struct inquiry {
    struct graph_source source;
    struct question question;
    bool indented;
    const void *context; /* For answers that are written elsewhere. */
    bool absent;         /* Set with BAD_INPUT if there is no such node or community. */

    /* Set by `answer`. There is no view or state if the source is many. */
    struct accrete_view *view;
    struct accrete_view_state state;
    yajl_gen json;
};

/* Writes the members of an object. BAD_SETTING is a question that makes no sense, and BAD_INPUT one about
 * what is absent or no longer kept. */
typedef enum accrete_status answer_function(struct inquiry *inquiry, struct accrete_error *error);

answer_function answer_node, answer_community, answer_top, answer_stats;
answer_function answer_map; /* The largest communities and the links between them. */

/* Append to `out` one object, made from one view of the graph, that first names the event that it is current
 * to. A source that is many takes only the answers in graphs.h, and answer_stats, which then gives the
 * totals. After a failure `out` holds nothing of use. */
enum accrete_status answer(answer_function *function, struct inquiry *inquiry, struct buffer *out,
                           struct accrete_error *error);
/* The same with no view, and nothing but what the function writes. */
enum accrete_status answer_plainly(answer_function *function, struct inquiry *inquiry, struct buffer *out,
                                   struct accrete_error *error);

/* Write the event, seq and time that an answer is current to. */
void answer_put_position(yajl_gen json, const struct accrete_stats *stats);

/* Write "at", or refuse a time that the store cannot tell about. */
enum accrete_status answer_put_at(struct inquiry *inquiry, struct accrete_error *error);

#endif
