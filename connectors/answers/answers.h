/* The answers to questions about a store, as JSON. The command line and the HTTP API both give these. */
#ifndef ACCRETE_ANSWERS_ANSWERS_H
#define ACCRETE_ANSWERS_ANSWERS_H

#include "accrete_view.h"
#include "answers/question.h"
#include "answers/reply.h"

/* One question while it is being answered. */
struct inquiry {
    struct question question;
    bool indented;
    const void *context; /* For answers that are written elsewhere. */
    bool absent;         /* Set with BAD_INPUT if there is no such node or community. */

    /* Set by `answer`. */
    struct accrete_view *view;
    struct accrete_view_state state;
    yajl_gen json;
};

/* Writes the members of an object. BAD_SETTING is a question that makes no sense, and BAD_INPUT one about
 * what is absent or no longer kept. */
typedef enum accrete_status answer_function(struct inquiry *inquiry, struct accrete_error *error);

answer_function answer_node, answer_community, answer_top, answer_stats;
answer_function answer_map; /* The largest communities and the links between them. */

/* Append to `out` one object, made from one view of the store, that first names the event that it is current
 * to. After a failure `out` holds nothing of use. */
enum accrete_status answer(struct accrete_viewer *viewer, answer_function *function, struct inquiry *inquiry,
                           struct buffer *out, struct accrete_error *error);

/* Write "at", or refuse a time that the store cannot tell about. */
enum accrete_status answer_put_at(struct inquiry *inquiry, struct accrete_error *error);

#endif
