/* Recounting everything that the engine shows, from an adjacency matrix of the model. */
#include "checks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct recount {
    const struct accrete *engine;
    const struct model *model;
    const struct member *members;
    int limit;
    int64_t *arcs; /* By cell; 0 for none. An undirected edge is filed under src < dst. */
    bool *linked;  /* By cell, both ways. */
    uint64_t *degrees;
    uint64_t arc_count, pair_count;
};

/* For the visitors, which strike off what they have seen so that a repeat is noticed. */
struct roll_call {
    const struct recount *recount;
    bool *seen;
    uint64_t count;
    struct accrete_error *error;
    enum accrete_status status;
};

static size_t cell(const struct recount *recount, int row, int column)
{
    return (size_t)row * (size_t)recount->limit + (size_t)column;
}

static bool close_to(double actual, double expected)
{
    return fabs(actual - expected) <= 1e-9 * fabs(expected);
}

static void fill(struct recount *recount)
{
    const struct model *model = recount->model;
    for (size_t i = 0; i < model->contribution_count; i++) {
        const struct contribution *part = &model->contributions[i];
        const size_t here = cell(recount, part->src, part->dst);
        if (recount->arcs[here] == 0) recount->arc_count++;
        recount->arcs[here] = model->settings.unweighted ? UNIT : recount->arcs[here] + part->weight;
        if (recount->linked[here]) continue;
        recount->linked[here] = recount->linked[cell(recount, part->dst, part->src)] = true;
        recount->degrees[part->src]++;
        recount->degrees[part->dst]++;
        recount->pair_count++;
    }
}

static enum accrete_status check_stats(const struct recount *recount, struct accrete_error *error)
{
    const struct model *model = recount->model;
    const struct accrete_stats stats = accrete_stats(recount->engine);
    uint64_t nodes = 0;
    for (int node = 0; node < recount->limit; node++) nodes += model->nodes[node].exists;
    const struct {
        const char *name;
        uint64_t actual, expected;
    } rows[] = {
        {"events", stats.events, model->events},
        {"nodes", stats.nodes, nodes},
        {"edges", stats.edges, recount->pair_count},
        {"self_loops", stats.self_loops, model->self_loops},
        {"absent_removals", stats.absent_removals, model->absent_removals},
        {"expired", stats.expired, model->expired},
        {"clock_us", (uint64_t)stats.clock_us, (uint64_t)model->clock_us},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        REQUIRE(rows[i].actual == rows[i].expected, "stats.%s is %" PRIu64 ", not %" PRIu64, rows[i].name,
                rows[i].actual, rows[i].expected);
    }
    return ACCRETE_OK;
}

static enum accrete_status check_node(const struct recount *recount, int number, struct accrete_error *error)
{
    const struct model_node *expected = &recount->model->nodes[number];
    struct name name;
    struct accrete_node node;
    const struct accrete_text id = node_name(number, &name);
    REQUIRE(accrete_find_node(recount->engine, id, &node) == expected->exists, "node %d should %sexist",
            number, expected->exists ? "" : "not ");
    if (!expected->exists) return ACCRETE_OK;
    REQUIRE(text_equal(node.id, id), "node %d has another id", number);
    REQUIRE(node.degree == recount->degrees[number], "node %d has degree %" PRIu64 ", not %" PRIu64, number,
            node.degree, recount->degrees[number]);
    REQUIRE(node.gained == expected->gained, "node %d gained %" PRIu64 ", not %" PRIu64, number, node.gained,
            expected->gained);
    REQUIRE(node.joined_us == expected->joined_us, "node %d joined at %" PRId64 ", not %" PRId64, number,
            node.joined_us, expected->joined_us);
    REQUIRE((node.community != 0) == (node.degree != 0),
            "node %d has community %" PRIu64 " at degree %" PRIu64, number, node.community, node.degree);
    return ACCRETE_OK;
}

static bool call_edge(void *context, const struct accrete_edge *edge)
{
    struct roll_call *call = context;
    const struct recount *recount = call->recount;
    const int src = node_number(edge->src, recount->limit), dst = node_number(edge->dst, recount->limit);
    const bool swap = !recount->model->settings.directed && src > dst;
    /* Cell 0 is a self-loop, so it is always empty. */
    const size_t here =
        src == NOBODY || dst == NOBODY ? 0 : cell(recount, swap ? dst : src, swap ? src : dst);
    const int64_t expected = call->seen[here] ? 0 : recount->arcs[here];
    call->seen[here] = true;
    call->count++;
    if (expected != 0 && edge->weight == expected) return true;
    call->status = error_set(call->error, ACCRETE_CORRUPT, "edge %d %d weighs %" PRId64 ", not %" PRId64, src,
                             dst, edge->weight, expected);
    return false;
}

static enum accrete_status check_edges(const struct recount *recount, struct accrete_error *error)
{
    bool *seen = allocate(cell(recount, recount->limit, 0), sizeof *seen);
    struct roll_call call = {.recount = recount, .seen = seen, .error = error};
    accrete_each_edge(recount->engine, call_edge, &call);
    free(seen);
    TRY(call.status);
    REQUIRE(call.count == recount->arc_count, "%" PRIu64 " edges are listed, not %" PRIu64, call.count,
            recount->arc_count);
    return ACCRETE_OK;
}

/* From the definition: r is the union over the intersection of the two closed neighbourhoods. */
static struct accrete_attraction attraction_of(const struct recount *recount, int from, int to)
{
    const struct model *model = recount->model;
    const bool *near_from = &recount->linked[cell(recount, from, 0)];
    const bool *near_to = &recount->linked[cell(recount, to, 0)];
    uint64_t either = 0, both = 0;
    for (int node = 0; node < recount->limit; node++) {
        const bool in_from = node == from || near_from[node], in_to = node == to || near_to[node];
        either += in_from || in_to;
        both += in_from && in_to;
    }
    const double distance = (double)either / (double)both;
    const double masses = (double)recount->degrees[from] * (double)recount->degrees[to];
    struct accrete_attraction attraction = {
        .shared = both - 2,
        .structure = model->settings.alpha * masses / (distance * distance),
    };
    if (model->clock_us != ACCRETE_NO_TIME) {
        const struct model_node *node = &model->nodes[from];
        const int64_t now_us = model->settings.method == ACCRETE_PAPER ? node->sampled_us : model->clock_us;
        const double age = (double)(now_us - node->joined_us) / (double)model->settings.time_scale_us;
        attraction.growth = (1 - model->settings.alpha) * (double)node->gained / fmax(1, age);
    }
    return attraction;
}

static enum accrete_status check_pair(const struct recount *recount, int from, int to,
                                      struct accrete_error *error)
{
    const bool linked = recount->linked[cell(recount, from, to)];
    struct name names[2];
    struct accrete_attraction actual;
    const bool found = accrete_find_attraction(recount->engine, node_name(from, &names[0]),
                                               node_name(to, &names[1]), &actual);
    REQUIRE(found == linked, "%d and %d should %sbe neighbours", from, to, linked ? "" : "not ");
    if (!linked) return ACCRETE_OK;
    const struct accrete_attraction expected = attraction_of(recount, from, to);
    REQUIRE(actual.shared == expected.shared, "%d and %d share %" PRIu64 " neighbours, not %" PRIu64, from,
            to, actual.shared, expected.shared);
    REQUIRE(close_to(actual.structure, expected.structure), "the structure term of %d on %d is %g, not %g",
            from, to, actual.structure, expected.structure);
    REQUIRE(close_to(actual.growth, expected.growth), "the growth term of %d on %d is %g, not %g", from, to,
            actual.growth, expected.growth);
    return ACCRETE_OK;
}

/* Every linked pair, and for each node one other pair that changes from event to event. */
static enum accrete_status check_pairs(const struct recount *recount, int from, struct accrete_error *error)
{
    const int sample = (int)(((uint64_t)from + recount->model->events) % (uint64_t)recount->limit);
    for (int to = 0; to < recount->limit; to++) {
        if (to == sample || recount->linked[cell(recount, from, to)])
            TRY(check_pair(recount, from, to, error));
    }
    return ACCRETE_OK;
}

static enum accrete_status check_attractor(const struct recount *recount, int node,
                                           struct accrete_error *error)
{
    const struct member *member = &recount->members[node];
    if (member->moved_in == 0 || member->moved_in != recount->model->events || member->by == NOBODY)
        return ACCRETE_OK;
    REQUIRE(recount->linked[cell(recount, node, member->by)] &&
                recount->members[member->by].community == member->community,
            "%d was drawn by %d, which is no neighbour in its new community", node, member->by);
    const struct accrete_attraction pull = attraction_of(recount, member->by, node);
    REQUIRE(close_to(member->attraction, pull.structure + pull.growth), "%d was drawn with %g, not %g", node,
            member->attraction, pull.structure + pull.growth);
    return ACCRETE_OK;
}

static uint64_t flood(const struct recount *recount, int start, bool *reached, int *queue)
{
    uint64_t count = 0;
    queue[count++] = start;
    reached[start] = true;
    for (uint64_t next = 0; next < count; next++) {
        const bool *near = &recount->linked[cell(recount, queue[next], 0)];
        for (int node = 0; node < recount->limit; node++) {
            if (!near[node] || reached[node]) continue;
            if (recount->members[node].community != recount->members[start].community) continue;
            reached[node] = true;
            queue[count++] = node;
        }
    }
    return count;
}

static enum accrete_status check_connected(const struct recount *recount, const struct life *lives,
                                           struct accrete_error *error)
{
    bool *reached = allocate((size_t)recount->limit, sizeof *reached);
    int *queue = allocate((size_t)recount->limit, sizeof *queue);
    uint64_t broken = 0;
    for (int node = 0; node < recount->limit; node++) {
        const uint64_t id = recount->members[node].community;
        if (id != 0 && !reached[node] && flood(recount, node, reached, queue) != lives[id].size) broken = id;
    }
    free(reached);
    free(queue);
    REQUIRE(broken == 0, "community %" PRIu64 " is not connected", broken);
    return ACCRETE_OK;
}

static enum accrete_status check_modularity(const struct recount *recount, uint64_t greatest_id,
                                            struct accrete_error *error)
{
    double *volumes = allocate(greatest_id + 1, sizeof *volumes);
    double total = 0, inside = 0;
    for (int a = 0; a < recount->limit; a++) {
        for (int b = 0; b < recount->limit; b++) {
            if (!recount->linked[cell(recount, a, b)]) continue;
            const int64_t sum = recount->arcs[cell(recount, a, b)] + recount->arcs[cell(recount, b, a)];
            const double weight = recount->model->settings.unweighted ? 1 : (double)sum;
            total += weight;
            volumes[recount->members[a].community] += weight;
            if (recount->members[a].community == recount->members[b].community) inside += weight;
        }
    }
    double expected = 0;
    if (total > 0) {
        expected = inside / total;
        for (uint64_t id = 1; id <= greatest_id; id++)
            expected -= volumes[id] / total * (volumes[id] / total);
    }
    free(volumes);
    const double actual = accrete_modularity(recount->engine);
    REQUIRE(fabs(actual - expected) <= 1e-9, "modularity is %.12f, not %.12f", actual, expected);
    return ACCRETE_OK;
}

static enum accrete_status check_all(const struct recount *recount, const struct subscriber *subscriber,
                                     struct accrete_error *error)
{
    const struct model *model = recount->model;
    TRY(check_stats(recount, error));
    for (int node = 0; node < recount->limit; node++) TRY(check_node(recount, node, error));
    TRY(check_edges(recount, error));
    for (int node = 0; node < recount->limit; node++) {
        TRY(check_pairs(recount, node, error));
        TRY(check_attractor(recount, node, error));
    }
    if (subscriber->event == model->events) {
        REQUIRE(subscriber->time_us == (model->clock_us == ACCRETE_NO_TIME ? 0 : model->clock_us),
                "the changes carry time %" PRId64 ", which is not the clock", subscriber->time_us);
    }
    TRY(check_connected(recount, subscriber->lives, error));
    return check_modularity(recount, subscriber->greatest_id, error);
}

enum accrete_status check_recount(const struct accrete *engine, const struct model *model,
                                  const struct subscriber *subscriber, struct accrete_error *error)
{
    const size_t limit = (size_t)model->node_limit;
    struct recount recount = {
        .engine = engine,
        .model = model,
        .members = subscriber->members,
        .limit = model->node_limit,
        .arcs = allocate(limit * limit, sizeof(int64_t)),
        .linked = allocate(limit * limit, sizeof(bool)),
        .degrees = allocate(limit, sizeof(uint64_t)),
    };
    fill(&recount);
    const enum accrete_status status = check_all(&recount, subscriber, error);
    free(recount.arcs);
    free(recount.linked);
    free(recount.degrees);
    return status;
}
