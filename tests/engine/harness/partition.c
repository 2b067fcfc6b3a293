/* Checks on the subscriber's partition: that it is the engine's, and that ids stay with the right nodes. */
#include "checks.h"

#include <inttypes.h>
#include <stdlib.h>

struct listing {
    const struct subscriber *subscriber;
    uint64_t *communities; /* By node. */
    bool *listed;
    uint64_t count;
    bool stray;
};

static bool list_node(void *context, const struct accrete_node *node)
{
    struct listing *listing = context;
    const int number = node_number(node->id, listing->subscriber->node_limit);
    listing->stray = number == NOBODY || listing->listed[number];
    if (listing->stray) return false;
    listing->listed[number] = true;
    listing->communities[number] = node->community;
    listing->count++;
    return true;
}

static enum accrete_status check_listing(const struct listing *listing, struct accrete_stats stats,
                                         struct accrete_error *error)
{
    const struct subscriber *subscriber = listing->subscriber;
    REQUIRE(!listing->stray && listing->count == stats.nodes, "the nodes are not listed once each");
    REQUIRE(!subscriber->open, "event %" PRIu64 " lacks `last`", subscriber->event);
    REQUIRE(subscriber->event <= stats.events, "event %" PRIu64 " has not happened", subscriber->event);
    REQUIRE(stats.changes == subscriber->seq, "stats.changes is %" PRIu64 ", not %" PRIu64, stats.changes,
            subscriber->seq);
    REQUIRE(stats.communities == subscriber->communities, "stats.communities is %" PRIu64 ", not %" PRIu64,
            stats.communities, subscriber->communities);
    for (int node = 0; node < subscriber->node_limit; node++) {
        REQUIRE(listing->communities[node] == subscriber->members[node].community,
                "node %d is in %" PRIu64 ", but the changes put it in %" PRIu64, node,
                listing->communities[node], subscriber->members[node].community);
    }
    return ACCRETE_OK;
}

enum accrete_status check_folded_output(const struct accrete *engine, const struct subscriber *subscriber,
                                        struct accrete_error *error)
{
    struct listing listing = {
        .subscriber = subscriber,
        .communities = allocate((size_t)subscriber->node_limit, sizeof(uint64_t)),
        .listed = allocate((size_t)subscriber->node_limit, sizeof(bool)),
    };
    accrete_each_node(engine, list_node, &listing);
    const enum accrete_status status = check_listing(&listing, accrete_stats(engine), error);
    free(listing.communities);
    free(listing.listed);
    return status;
}

/* The nodes that were in one community before the event and are in another, or the same, after it. */
struct flow {
    uint64_t from, to, count;
    uint64_t oldest; /* The lowest arrival. */
};

struct flows {
    struct flow *list;
    size_t count;
};

static void trace_flows(const struct model *model, const struct subscriber *subscriber, struct flows *flows)
{
    for (int node = 0; node < subscriber->node_limit; node++) {
        const struct member *member = &subscriber->members[node];
        const uint64_t from = member->moved_in == subscriber->event ? member->from : member->community;
        if (from == 0 && member->community == 0) continue;
        size_t i = 0;
        while (i < flows->count && (flows->list[i].from != from || flows->list[i].to != member->community))
            i++;
        struct flow *flow = &flows->list[i];
        if (i == flows->count) {
            *flow = (struct flow){from, member->community, 0, UINT64_MAX};
            flows->count++;
        }
        flow->count++;
        if (model->nodes[node].arrival < flow->oldest) flow->oldest = model->nodes[node].arrival;
    }
}

static bool has_flow(const struct flows *flows, uint64_t from, uint64_t to)
{
    for (size_t i = 0; i < flows->count; i++) {
        if (flows->list[i].from == from && flows->list[i].to == to) return true;
    }
    return false;
}

/* A split is plain if its sides hold only nodes of the one old community. A single side counts too: then
 * nothing but removals happened to the community, and it must keep its id. */
static enum accrete_status check_split(const struct flows *flows, const struct life *lives, uint64_t id,
                                       struct accrete_error *error)
{
    const struct flow *keeper = NULL;
    bool announced = true;
    for (size_t i = 0; i < flows->count; i++) {
        const struct flow *side = &flows->list[i];
        if (side->from != id || side->to == 0) continue;
        if (side->count != lives[side->to].size) return ACCRETE_OK;
        if (side->to != id && lives[side->to].parent != id) announced = false;
        if (keeper == NULL || side->count > keeper->count ||
            (side->count == keeper->count && side->oldest < keeper->oldest))
            keeper = side;
    }
    if (keeper == NULL) return ACCRETE_OK;
    REQUIRE(keeper->to == id, "the side of %" PRIu64 " that should keep its id became %" PRIu64, id,
            keeper->to);
    REQUIRE(announced, "%" PRIu64 " fell apart, but not every side is a part of a split", id);
    return ACCRETE_OK;
}

/* A merge is plain if two or more old communities went whole into one, and no other gave it a node. */
static enum accrete_status check_merge(const struct flows *flows, const struct life *lives, uint64_t id,
                                       struct accrete_error *error)
{
    const struct flow *keeper = NULL;
    size_t sides = 0;
    bool announced = true;
    for (size_t i = 0; i < flows->count; i++) {
        const struct flow *side = &flows->list[i];
        if (side->to != id || side->from == 0) continue;
        for (size_t j = 0; j < flows->count; j++) {
            if (j != i && flows->list[j].from == side->from) return ACCRETE_OK;
        }
        sides++;
        if (side->from != id && lives[side->from].into != id) announced = false;
        if (keeper == NULL || side->count > keeper->count ||
            (side->count == keeper->count && side->from < keeper->from))
            keeper = side;
    }
    if (sides < 2) return ACCRETE_OK;
    REQUIRE(keeper->from == id, "a merge should keep id %" PRIu64 ", not %" PRIu64, keeper->from, id);
    REQUIRE(announced, "%" PRIu64 " took in a whole community that is not said to have merged into it", id);
    return ACCRETE_OK;
}

static enum accrete_status check_flows(const struct flows *flows, const struct subscriber *subscriber,
                                       struct accrete_error *error)
{
    const struct life *lives = subscriber->lives;
    for (size_t i = 0; i < flows->count; i++) {
        const uint64_t from = flows->list[i].from, to = flows->list[i].to;
        if (from != 0) {
            TRY(check_split(flows, lives, from, error));
            REQUIRE(lives[from].into == 0 || has_flow(flows, from, lives[from].into),
                    "%" PRIu64 " merged into an id that got none of its nodes", from);
        }
        if (to != 0) {
            TRY(check_merge(flows, lives, to, error));
            REQUIRE(lives[to].began_in != subscriber->event || lives[to].parent == 0 ||
                        has_flow(flows, lives[to].parent, to),
                    "%" PRIu64 " split from an id that gave it no node", to);
        }
    }
    return ACCRETE_OK;
}

enum accrete_status check_identity(const struct model *model, const struct subscriber *subscriber,
                                   struct accrete_error *error)
{
    if (subscriber->event == 0 || subscriber->event != model->events) return ACCRETE_OK;
    struct flows flows = {.list = allocate((size_t)subscriber->node_limit, sizeof(struct flow))};
    trace_flows(model, subscriber, &flows);
    const enum accrete_status status = check_flows(&flows, subscriber, error);
    free(flows.list);
    return status;
}
