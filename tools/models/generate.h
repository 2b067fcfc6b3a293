/* Running a model to make a trace. The same parameters and seed give the same bytes on every CPU. */
#ifndef ACCRETE_MODELS_GENERATE_H
#define ACCRETE_MODELS_GENERATE_H

#include "models/model.h"
#include "support/buffer.h"

/* Takes text as it gathers. `drain` writes out and empties `pending`, and fails if that ran out of memory. */
struct model_output {
    enum accrete_status (*drain)(void *context, struct buffer *pending, struct accrete_error *error);
    void *context;
};

/* Write the events to `trace` as JSON Lines, in time linear in the steps. If `truth` is not NULL, it then
 * gets the final communities as `node,community` CSV. The model has passed model_check. */
enum accrete_status model_generate(enum model_kind kind, const struct model *model,
                                   const struct model_output *trace, const struct model_output *truth,
                                   uint64_t *events, struct accrete_error *error);

#endif
