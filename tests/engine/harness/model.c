/* The naive model of the rules for events. */
#include "model.h"

#include <stdlib.h>

struct model *model_create(const struct accrete_settings *settings, int node_limit)
{
    struct model *model = allocate(1, sizeof *model);
    model->settings = *settings;
    model->node_limit = node_limit;
    model->nodes = allocate((size_t)node_limit, sizeof *model->nodes);
    model->clock_us = ACCRETE_NO_TIME;
    return model;
}

void model_destroy(struct model *model)
{
    if (model == NULL) return;
    free(model->nodes);
    free(model->contributions);
    free(model);
}

static struct contribution edge_of(const struct model *model, struct step step)
{
    const bool swap = !model->settings.directed && step.src > step.dst;
    return (struct contribution){
        .src = swap ? step.dst : step.src,
        .dst = swap ? step.src : step.dst,
        .weight = step.weight,
        .time_us = step.time_us == ACCRETE_NO_TIME ? model->clock_us : step.time_us,
    };
}

static struct contribution *find(const struct model *model, int src, int dst)
{
    for (size_t i = 0; i < model->contribution_count; i++) {
        struct contribution *part = &model->contributions[i];
        if (part->src == src && part->dst == dst) return part;
    }
    return NULL;
}

static bool linked(const struct model *model, int a, int b)
{
    return find(model, a, b) != NULL || find(model, b, a) != NULL;
}

static void drop(struct model *model, struct contribution *part)
{
    const int src = part->src, dst = part->dst;
    *part = model->contributions[--model->contribution_count];
    if (!linked(model, src, dst))
        model->nodes[src].sampled_us = model->nodes[dst].sampled_us = model->clock_us;
}

static bool outside_window(const struct model *model, int64_t time_us, int64_t clock_us)
{
    return model->settings.window_us != 0 && clock_us - time_us >= model->settings.window_us;
}

/* Judge an added edge against the graph as it will be once the clock stands at `clock_us`. */
static enum accrete_status admit(const struct model *model, struct contribution edge, int64_t clock_us)
{
    if (edge.weight < 1 || edge.weight > ACCRETE_WEIGHT_MAX) return ACCRETE_BAD_INPUT;
    if (edge.src == edge.dst) return ACCRETE_OK;
    if (model->settings.window_us != 0 && clock_us == ACCRETE_NO_TIME) return ACCRETE_NO_CLOCK;
    if (outside_window(model, edge.time_us, clock_us)) return ACCRETE_TOO_LATE;
    if (model->settings.repeats == ACCRETE_KEEP || model->settings.unweighted) return ACCRETE_OK;
    int64_t sum = edge.weight;
    for (size_t i = 0; i < model->contribution_count; i++) {
        const struct contribution *part = &model->contributions[i];
        const bool same_pair = (part->src == edge.src && part->dst == edge.dst) ||
                               (part->src == edge.dst && part->dst == edge.src);
        if (same_pair && !outside_window(model, part->time_us, clock_us)) sum += part->weight;
    }
    return sum > ACCRETE_WEIGHT_SUM_MAX ? ACCRETE_BAD_INPUT : ACCRETE_OK;
}

static void set_clock(struct model *model, int64_t clock_us)
{
    if (model->clock_us == ACCRETE_NO_TIME) {
        for (int node = 0; node < model->node_limit; node++)
            model->nodes[node].joined_us = model->nodes[node].sampled_us = clock_us;
    }
    model->clock_us = clock_us;
    for (int i = 0; i < model->node_limit; i++) {
        struct model_node *node = &model->nodes[i];
        const int64_t age_us = clock_us - node->joined_us;
        if (age_us >= 2 * model->settings.time_scale_us && age_us >= 2 * (node->sampled_us - node->joined_us))
            node->sampled_us = clock_us;
    }
    for (size_t i = model->contribution_count; i-- > 0;) {
        const struct contribution part = model->contributions[i];
        if (!outside_window(model, part.time_us, clock_us)) continue;
        drop(model, &model->contributions[i]);
        if (find(model, part.src, part.dst) == NULL) model->expired++;
    }
}

static struct model_node *meet(struct model *model, int number, int64_t time_us)
{
    struct model_node *node = &model->nodes[number];
    if (!node->exists)
        *node = (struct model_node){.exists = true, .arrival = ++model->arrivals, .joined_us = time_us};
    return node;
}

static void apply_add_edge(struct model *model, struct step step, struct contribution edge)
{
    if (edge.src == edge.dst) {
        model->self_loops++;
        return;
    }
    struct model_node *src = meet(model, step.src, edge.time_us);
    struct model_node *dst = meet(model, step.dst, edge.time_us);
    src->sampled_us = dst->sampled_us = model->clock_us;
    struct contribution *known = find(model, edge.src, edge.dst);
    if (!linked(model, edge.src, edge.dst)) {
        src->gained++;
        dst->gained++;
    }
    if (known != NULL && model->settings.repeats == ACCRETE_KEEP) {
        known->weight = edge.weight;
        if (edge.time_us > known->time_us) known->time_us = edge.time_us;
        return;
    }
    struct contribution *grown =
        reallocarray(model->contributions, model->contribution_count + 1, sizeof edge);
    if (grown == NULL) abort();
    grown[model->contribution_count++] = edge;
    model->contributions = grown;
}

static void apply_remove_edge(struct model *model, struct contribution edge)
{
    if (edge.src == edge.dst) {
        model->self_loops++;
        return;
    }
    struct contribution *part = find(model, edge.src, edge.dst);
    if (part == NULL) model->absent_removals++;
    for (; part != NULL; part = find(model, edge.src, edge.dst)) drop(model, part);
}

static void apply_remove_node(struct model *model, int node)
{
    if (!model->nodes[node].exists) model->absent_removals++;
    model->nodes[node].exists = false;
    for (size_t i = model->contribution_count; i-- > 0;) {
        struct contribution *part = &model->contributions[i];
        if (part->src == node || part->dst == node) drop(model, part);
    }
}

static void remove_bare_nodes(struct model *model)
{
    for (int i = 0; i < model->node_limit; i++) model->nodes[i].exists &= model->nodes[i].pinned;
    for (size_t i = 0; i < model->contribution_count; i++) {
        model->nodes[model->contributions[i].src].exists = true;
        model->nodes[model->contributions[i].dst].exists = true;
    }
}

enum accrete_status model_apply(struct model *model, struct step step)
{
    const struct contribution edge = edge_of(model, step);
    const int64_t clock_us = edge.time_us > model->clock_us ? edge.time_us : model->clock_us;
    if (step.time_us == ACCRETE_NO_TIME) {
        if (step.op == ACCRETE_TICK) return ACCRETE_BAD_INPUT;
    } else if (llabs(step.time_us) >= ACCRETE_TIME_LIMIT_US) {
        return ACCRETE_BAD_INPUT;
    }
    if (step.op == ACCRETE_ADD_EDGE) TRY(admit(model, edge, clock_us));

    model->events++;
    if (clock_us != model->clock_us) set_clock(model, clock_us);
    if (step.op == ACCRETE_ADD_EDGE) apply_add_edge(model, step, edge);
    if (step.op == ACCRETE_REMOVE_EDGE) apply_remove_edge(model, edge);
    if (step.op == ACCRETE_ADD_NODE) meet(model, step.src, edge.time_us)->pinned = true;
    if (step.op == ACCRETE_REMOVE_NODE) apply_remove_node(model, step.src);
    remove_bare_nodes(model);
    return ACCRETE_OK;
}
