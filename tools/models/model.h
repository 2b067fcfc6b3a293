/* The growth models and their parameters, which are named as the options that set them. */
#ifndef ACCRETE_MODELS_MODEL_H
#define ACCRETE_MODELS_MODEL_H

#include "accrete.h"

enum model_kind { MODEL_EVOLVING, MODEL_WEB, MODEL_PLANTED };
enum model_removal { REMOVAL_LINK, REMOVAL_PAIR };

enum {
    MODEL_LINKS_MAX = 1000,    /* For m, c and links. */
    WEB_FIRST_COMMUNITIES = 2, /* The value that the paper's Tables 7 to 10 were worked out with. */
};

/* Each field's own range is the option table's to check. */
struct model {
    int64_t steps, seed, interval_us;

    /* Evolving. */
    int64_t m, c;
    double p;
    enum model_removal removal;

    /* Web. Planted uses the first two as well. */
    int64_t links;
    double pro_inside;
    double pro, lambda;
    int64_t size;

    /* Planted. */
    int64_t groups, group_size;
};

/* BAD_SETTING, naming the options, if the parameters cannot hold together. */
enum accrete_status model_check(enum model_kind kind, const struct model *model, struct accrete_error *error);

static inline double web_pages_per_step(const struct model *model)
{
    return 1 - model->pro + model->pro * (double)model->size;
}

/* A founder of a web community links to this many of the founders just before it. */
static inline int64_t web_founder_links(const struct model *model, int64_t founder)
{
    return founder < model->links ? founder : model->links;
}

#endif
