/* What the theory expects of a model, beside what was measured. */
#ifndef ACCRETE_MODELS_PREDICT_H
#define ACCRETE_MODELS_PREDICT_H

#include "models/model.h"
#include "models/report.h"

/* The degree of each node, or the size of each community. With a count of 0, nothing was measured. */
struct sample {
    const uint32_t *values;
    size_t count;
};

/* Each fills an empty report, which the caller frees whatever happens. False if memory is short. */
bool predict_evolving(const struct model *model, struct sample degrees, struct report *report);

/* Sizes tell how many steps were taken, and so take the place of model->steps. */
bool predict_web(const struct model *model, struct sample degrees, struct sample sizes,
                 struct report *report);

#endif
