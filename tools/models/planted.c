/* Known groups that are born, grow, merge, split and die, while members come, go and change their links.
 *
 * Each node owns up to `links` links. When a group changes shape, its members draw the links that no longer
 * fit again within that step, so the groups are the truth after every step.
 */
#include "models/run.h"

enum {
    PATIENCE = 16,   /* Draws for one link, before it is left unmade. */
    STORY_SIZES = 4, /* A group changes shape every this many times group_size steps. */
    CONTESTANTS = 3, /* Groups that are drawn in order to pick a large or a small one. */
};

struct group {
    index_list members;
    uint32_t label; /* From 1, never reused. */
};

struct planted {
    struct run *run;
    size_t links;
    LIST(struct group) groups; /* The living ones, in no order. */
    index_list label_of;       /* By node; 0 once it has left. Item 0 is not a node. */
    index_list targets;        /* `links` for each node. A link to a node that has left is gone. */
    uint32_t labels;
    int64_t population, steps;
};

static uint32_t *targets_of(const struct planted *world, uint32_t node)
{
    return world->targets.items + node * world->links;
}

static index_list *members_of(const struct planted *world, size_t group)
{
    return &world->groups.items[group].members;
}

static bool is_present(const struct planted *world, uint32_t node)
{
    return world->label_of.items[node] != 0;
}

static bool can_link(const struct planted *world, uint32_t node, uint32_t target)
{
    return node != target && !is_among(target, targets_of(world, node), world->links) &&
           !is_among(node, targets_of(world, target), world->links);
}

/* ---- Links ---- */

/* Remove the node's link in `slot`, if it is still there, and draw another. */
static void redraw_link(struct planted *world, size_t group, uint32_t node, size_t slot)
{
    struct run *run = world->run;
    uint32_t *target = &targets_of(world, node)[slot];
    if (is_present(world, *target)) run_put_event(run, ACCRETE_REMOVE_EDGE, node, *target);
    *target = 0;
    const bool inside = draw_chance(run, run->model.pro_inside, 1);
    for (int tries = 0; tries < PATIENCE; tries++) {
        const size_t among = inside ? group : draw_other(run, world->groups.count, group);
        const uint32_t drawn = draw_from(run, members_of(world, among));
        if (!can_link(world, node, drawn)) continue;
        *target = drawn;
        run_put_event(run, ACCRETE_ADD_EDGE, node, drawn);
        return;
    }
}

/* Draw again the node's links that are gone, and those that lead into the group labelled `label`. */
static void renew_links(struct planted *world, size_t group, uint32_t node, uint32_t label)
{
    for (size_t slot = 0; slot < world->links; slot++) {
        const uint32_t reached = world->label_of.items[targets_of(world, node)[slot]];
        if (reached == 0 || reached == label) redraw_link(world, group, node, slot);
    }
}

static void renew_group(struct planted *world, size_t group, uint32_t label)
{
    const index_list *members = members_of(world, group);
    for (size_t i = 0; i < members->count; i++) renew_links(world, group, members->items[i], label);
}

/* ---- Members ---- */

static void enrol(struct planted *world, size_t group, uint32_t node)
{
    list_push(&world->run->memory, *members_of(world, group), node);
    world->label_of.items[node] = world->groups.items[group].label;
}

static uint32_t add_member(struct planted *world, size_t group)
{
    const size_t node = world->label_of.count;
    list_extend(&world->run->memory, world->label_of, node + 1);
    list_extend(&world->run->memory, world->targets, (node + 1) * world->links);
    enrol(world, group, (uint32_t)node);
    world->population++;
    run_put_event(world->run, ACCRETE_ADD_NODE, (uint32_t)node, 0);
    return (uint32_t)node;
}

static uint32_t take_member(struct planted *world, size_t group)
{
    index_list *members = members_of(world, group);
    const size_t place = draw_below(world->run, members->count);
    const uint32_t node = members->items[place];
    members->items[place] = members->items[--members->count];
    return node;
}

static void remove_member(struct planted *world, size_t group)
{
    const uint32_t node = take_member(world, group);
    world->label_of.items[node] = 0;
    world->population--;
    run_put_event(world->run, ACCRETE_REMOVE_NODE, node, 0);
}

/* ---- Groups ---- */

static size_t add_group(struct planted *world, int64_t size)
{
    const size_t group = world->groups.count;
    list_push(&world->run->memory, world->groups, (struct group){.label = ++world->labels});
    for (int64_t i = 0; i < size; i++) add_member(world, group);
    return group;
}

/* The last group takes its place. */
static void drop_group(struct planted *world, size_t group)
{
    list_free(*members_of(world, group));
    world->groups.items[group] = world->groups.items[--world->groups.count];
}

static size_t draw_group(struct planted *world, bool large)
{
    size_t best = draw_below(world->run, world->groups.count);
    for (int i = 1; i < CONTESTANTS; i++) {
        const size_t rival = draw_below(world->run, world->groups.count);
        if ((members_of(world, rival)->count > members_of(world, best)->count) == large) best = rival;
    }
    return best;
}

static void split(struct planted *world, size_t group)
{
    const size_t part = add_group(world, 0);
    while (members_of(world, part)->count + 1 < members_of(world, group)->count)
        enrol(world, part, take_member(world, group));
    renew_group(world, group, world->groups.items[part].label);
    renew_group(world, part, world->groups.items[group].label);
}

static void merge(struct planted *world, size_t one, size_t other)
{
    /* The earlier of the two stays, because dropping the later one cannot move it. */
    const size_t kept = one < other ? one : other, absorbed = one < other ? other : one;
    while (members_of(world, absorbed)->count > 0) enrol(world, kept, take_member(world, absorbed));
    drop_group(world, absorbed);
    renew_group(world, kept, world->groups.items[kept].label);
}

/* The number of groups stays within 1 of what was asked for, and at least 2. */
static void change_shape(struct planted *world)
{
    struct run *run = world->run;
    const size_t count = world->groups.count, wanted = (size_t)run->model.groups;
    const bool fewer = count > wanted || (count == wanted && count > 2 && draw_chance(run, 1, 2));
    const bool reshape = draw_chance(run, 1, 2);
    const size_t group = draw_group(world, !fewer);
    if (fewer && reshape) {
        merge(world, group, draw_other(run, count, group));
    } else if (fewer) {
        while (members_of(world, group)->count > 0) remove_member(world, group);
        drop_group(world, group);
    } else if (reshape && members_of(world, group)->count >= (size_t)run->model.group_size) {
        split(world, group);
    } else {
        renew_group(world, add_group(world, run->model.group_size / 2), 0);
    }
}

/* ---- The generator ---- */

static void start(void *state, struct run *run)
{
    struct planted *world = state;
    world->run = run;
    world->links = (size_t)run->model.links;
    list_extend(&run->memory, world->label_of, (size_t)1);
    for (int64_t i = 0; i < run->model.groups; i++) add_group(world, run->model.group_size);
    for (size_t group = 0; group < world->groups.count; group++) renew_group(world, group, 0);
}

static void step(void *state)
{
    struct planted *world = state;
    struct run *run = world->run;
    if (++world->steps % (STORY_SIZES * run->model.group_size) == 0) {
        change_shape(world);
    } else if (draw_chance(run, 3, 4)) {
        const size_t group = draw_below(run, world->groups.count);
        const uint32_t node = draw_from(run, members_of(world, group));
        redraw_link(world, group, node, draw_below(run, world->links));
        renew_links(world, group, node, 0);
    } else if (world->population < run->model.groups * run->model.group_size) {
        const size_t group = draw_group(world, false);
        renew_links(world, group, add_member(world, group), 0);
    } else {
        const size_t group = draw_group(world, true);
        if (members_of(world, group)->count > (size_t)run->model.group_size / 2) remove_member(world, group);
    }
}

static void tell_truth(void *state)
{
    const struct planted *world = state;
    for (uint32_t node = 1; node < world->label_of.count; node++)
        if (is_present(world, node)) run_put_member(world->run, node, world->label_of.items[node]);
}

static void release(void *state)
{
    struct planted *world = state;
    for (size_t group = 0; group < world->groups.count; group++) list_free(*members_of(world, group));
    list_free(world->groups);
    list_free(world->label_of);
    list_free(world->targets);
}

const struct generator planted_generator = {sizeof(struct planted), start, step, tell_truth, release};
