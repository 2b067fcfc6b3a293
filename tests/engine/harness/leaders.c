/* The `paper` rule from scratch: each node follows its strongest attractor among those that outrank it.
 * Values of G come from the engine, so that rounding cannot turn a tie; check_recount vouches for them. */
#include "checks.h"

#include <inttypes.h>
#include <stdlib.h>

struct follower {
    int leader;
    double pull;
    uint64_t tree_size;
};

struct choice {
    const struct accrete *engine;
    const struct model *model;
    struct follower *followers;
};

static struct accrete_attraction pull_of(const struct choice *choice, int from, int to)
{
    struct name names[2];
    struct accrete_attraction pull = {0};
    accrete_find_attraction(choice->engine, node_name(from, &names[0]), node_name(to, &names[1]), &pull);
    return pull;
}

static uint64_t degree_of(const struct choice *choice, int node)
{
    struct name name;
    struct accrete_node found = {0};
    accrete_find_node(choice->engine, node_name(node, &name), &found);
    return found.degree;
}

static bool beats(const struct choice *choice, int a, double a_value, int b, double b_value)
{
    if (a_value != b_value) return a_value > b_value;
    if (degree_of(choice, a) != degree_of(choice, b)) return degree_of(choice, a) > degree_of(choice, b);
    return choice->model->nodes[a].arrival < choice->model->nodes[b].arrival;
}

static void consider(const struct choice *choice, int node, int neighbour)
{
    const struct accrete_attraction pull = pull_of(choice, neighbour, node);
    if (!beats(choice, neighbour, pull.growth, node, pull_of(choice, node, neighbour).growth)) return;
    struct follower *follower = &choice->followers[node];
    const double strength = pull.structure + pull.growth;
    if (follower->leader != NOBODY && !beats(choice, neighbour, strength, follower->leader, follower->pull))
        return;
    follower->leader = neighbour;
    follower->pull = strength;
}

static int root_of(const struct follower *followers, int node)
{
    while (followers[node].leader != NOBODY) node = followers[node].leader;
    return node;
}

static enum accrete_status check_trees(const struct choice *choice, const struct subscriber *subscriber,
                                       struct accrete_error *error)
{
    for (int node = 0; node < subscriber->node_limit; node++) {
        const struct member *member = &subscriber->members[node];
        if (member->community == 0) continue;
        const int root = root_of(choice->followers, node), leader = choice->followers[node].leader;
        REQUIRE(subscriber->members[root].community == member->community, "%d is apart from its root %d",
                node, root);
        REQUIRE(choice->followers[root].tree_size == subscriber->lives[member->community].size,
                "community %" PRIu64 " is more than the tree of %d", member->community, root);
        REQUIRE(member->moved_in != choice->model->events || member->by == NOBODY || member->by == leader,
                "%d was drawn by %d, not by its leader %d", node, member->by, leader);
    }
    return ACCRETE_OK;
}

enum accrete_status check_leaders(const struct accrete *engine, const struct model *model,
                                  const struct subscriber *subscriber, struct accrete_error *error)
{
    const struct choice choice = {engine, model,
                                  allocate((size_t)model->node_limit, sizeof(struct follower))};
    for (int node = 0; node < model->node_limit; node++) choice.followers[node].leader = NOBODY;
    for (size_t i = 0; i < model->contribution_count; i++) {
        consider(&choice, model->contributions[i].src, model->contributions[i].dst);
        consider(&choice, model->contributions[i].dst, model->contributions[i].src);
    }
    for (int node = 0; node < model->node_limit; node++)
        choice.followers[root_of(choice.followers, node)].tree_size++;
    const enum accrete_status status = check_trees(&choice, subscriber, error);
    free(choice.followers);
    return status;
}
