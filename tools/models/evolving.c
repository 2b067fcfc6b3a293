/* Zhang and Zhao's evolving network: each step removes c links and adds a node with m. */
#include "models/run.h"

struct link {
    uint32_t newer, older; /* Both 0 once removed as a pair. */
};

struct evolving {
    struct run *run;
    uint32_t nodes, first_nodes;
    size_t live_links;

    /* Removing a link fills its place with the last one. Removing a pair leaves a gap instead, so that each
     * node's m links stay where they were put, and can be found. Such gaps are few. */
    LIST(struct link) links;
};

/* By add_node, so that a node that loses its last link stays, as it does in the model. */
static uint32_t add_node(struct evolving *net)
{
    run_put_event(net->run, ACCRETE_ADD_NODE, ++net->nodes, 0);
    return net->nodes;
}

static void start(void *state, struct run *run)
{
    struct evolving *net = state;
    net->run = run;
    /* The paper asks for m ≤ m0 and c < m0, and a pair needs two nodes. */
    net->first_nodes = (uint32_t)(run->model.m > run->model.c ? run->model.m : run->model.c) + 1;
    while (net->nodes < net->first_nodes) add_node(net);
}

static void remove_link(struct evolving *net)
{
    if (net->links.count == 0) return;
    struct link *link = &net->links.items[draw_below(net->run, net->links.count)];
    run_put_event(net->run, ACCRETE_REMOVE_EDGE, link->newer, link->older);
    *link = net->links.items[--net->links.count];
    net->live_links--;
}

static void remove_pair(struct evolving *net)
{
    const size_t one = draw_below(net->run, net->nodes);
    const size_t other = draw_other(net->run, net->nodes, one);
    const size_t newer = (one > other ? one : other) + 1, older = (one > other ? other : one) + 1;
    if (newer <= net->first_nodes) return;
    const size_t m = (size_t)net->run->model.m;
    struct link *links = net->links.items + (newer - net->first_nodes - 1) * m;
    for (struct link *link = links; link < links + m; link++) {
        if (link->older != older) continue;
        run_put_event(net->run, ACCRETE_REMOVE_EDGE, link->newer, link->older);
        *link = (struct link){0};
        net->live_links--;
    }
}

/* Eq. 1. Its weight is (1 − p)k + 1: a share for each end of a link, and a share for each node. */
static uint32_t draw_target(struct evolving *net)
{
    struct run *run = net->run;
    const double by_degree = (1 - run->model.p) * 2 * (double)net->live_links;
    if (!draw_chance(run, by_degree, by_degree + net->nodes))
        return (uint32_t)draw_below(run, net->nodes) + 1;
    for (;;) {
        const size_t end = draw_below(run, 2 * net->links.count);
        const struct link link = net->links.items[end / 2];
        if (link.newer != 0) return end % 2 == 0 ? link.newer : link.older;
    }
}

static void step(void *state)
{
    struct evolving *net = state;
    struct run *run = net->run;
    /* Removals come first, because they are of links between old nodes. */
    for (int64_t i = 0; i < run->model.c; i++) {
        if (run->model.removal == REMOVAL_LINK)
            remove_link(net);
        else
            remove_pair(net);
    }

    uint32_t targets[MODEL_LINKS_MAX];
    size_t count = 0;
    while (count < (size_t)run->model.m) {
        const uint32_t target = draw_target(net);
        if (!is_among(target, targets, count)) targets[count++] = target;
    }
    const uint32_t node = add_node(net);
    for (size_t i = 0; i < count; i++) {
        list_push(&run->memory, net->links, (struct link){node, targets[i]});
        run_put_event(run, ACCRETE_ADD_EDGE, node, targets[i]);
    }
    net->live_links += count;
}

static void release(void *state)
{
    struct evolving *net = state;
    list_free(net->links);
}

const struct generator evolving_generator = {sizeof(struct evolving), start, step, NULL, release};
