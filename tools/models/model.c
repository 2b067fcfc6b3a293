/* Refusing parameters that contradict each other. */
#include "models/model.h"

#include "support/error.h"

#include <inttypes.h>

/* The generators number nodes and links in 32 bits. */
#define ITEMS_MAX 4e9

static enum accrete_status check_scale(enum model_kind kind, const struct model *model,
                                       struct accrete_error *error)
{
    const double steps = (double)model->steps;
    if (kind == MODEL_EVOLVING && steps * (double)model->m > ITEMS_MAX)
        return error_set(error, ACCRETE_BAD_SETTING, "--steps and --m ask for over 4 billion links");
    if (kind == MODEL_WEB && steps * web_pages_per_step(model) > ITEMS_MAX)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--steps, --pro and --size ask for over 4 billion pages");
    /* Joins and births together bring at most one node in two steps. */
    if (kind == MODEL_PLANTED &&
        ((double)(model->groups * model->group_size) + steps / 2) * (double)model->links > ITEMS_MAX)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--steps, --groups, --group-size and --links ask for over 4 billion links");
    return ACCRETE_OK;
}

enum accrete_status model_check(enum model_kind kind, const struct model *model, struct accrete_error *error)
{
    if (model->interval_us > (ACCRETE_TIME_LIMIT_US - 1) / (model->steps + 1))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--steps times --interval must stay under 10^11 seconds, the latest event time");
    if (kind == MODEL_EVOLVING && model->removal == REMOVAL_LINK && model->c >= model->m)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--c %" PRId64 " must be less than --m %" PRId64
                         " with --removal link, or links go as fast as they come",
                         model->c, model->m);
    if (kind == MODEL_WEB && model->lambda < (double)-model->links)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--lambda %g must be at least -%" PRId64 " with --links %" PRId64
                         ", or a new page's chance of a link is negative",
                         model->lambda, model->links, model->links);
    if (kind == MODEL_PLANTED && model->group_size <= 2 * model->links)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "--group-size %" PRId64 " must be more than twice --links %" PRId64
                         ", or a group has no room for its members' links",
                         model->group_size, model->links);
    return check_scale(kind, model, error);
}
