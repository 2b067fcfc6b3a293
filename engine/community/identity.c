/* Decides which group carries which id after an event. story.h gives the rule. */
#include "community/story.h"
#include "support/sort.h"

#include <stdlib.h>

static uint32_t actor_of(struct story *story, uint32_t slot)
{
    struct group *group = &story->partition->groups.items[slot];
    if (group->mark == 0) {
        list_push(story->partition->memory, story->actors,
                  (struct actor){.group = slot, .old_id = group->id});
        group->mark = (uint32_t)story->actors.count;
    }
    return group->mark - 1;
}

static int compare_journeys(const void *left, const void *right)
{
    const struct journey *a = left;
    const struct journey *b = right;
    if (a->from != b->from) return sort_order(a->from, b->from);
    if (a->to != b->to) return sort_order(a->to, b->to);
    return a->drawn != b->drawn ? sort_order(a->drawn, b->drawn) : sort_order(a->arrival, b->arrival);
}

static void sort_journeys(struct story *story)
{
    if (story->journeys.count > 1)
        qsort(story->journeys.items, story->journeys.count, sizeof(struct journey), compare_journeys);
}

static void add_journey(struct story *story, uint32_t node, uint64_t from, uint64_t to)
{
    const struct partition *partition = story->partition;
    list_push(partition->memory, story->journeys,
              (struct journey){from, to, partition->graph->nodes.items[node].arrival, node,
                               partition->members.items[node].drawn});
}

/* Journeys between actors, of whom the first is "no group". Afterwards `logged` marks just their nodes. */
static void list_journeys(struct story *story)
{
    struct partition *partition = story->partition;
    actor_of(story, 0);
    for (size_t i = 0; i < partition->opened.count; i++) actor_of(story, partition->opened.items[i]);
    for (size_t i = 0; i < partition->log.count; i++) {
        const struct departure departure = partition->log.items[i];
        const uint32_t to = actor_of(story, partition_group_of(partition, departure.node));
        const uint32_t from = actor_of(story, departure.from);
        partition->members.items[departure.node].logged = from != to;
        if (from == to) continue;
        add_journey(story, departure.node, from, to);
        story->actors.items[to].newcomers++;
    }
    sort_journeys(story);
}

static uint64_t oldest_stayer(const struct partition *partition, const struct group *group)
{
    uint64_t oldest = UINT64_MAX;
    for (size_t i = 0; i < group->members.count; i++) {
        const uint32_t node = group->members.items[i];
        const uint64_t arrival = partition->graph->nodes.items[node].arrival;
        if (!partition->members.items[node].logged && arrival < oldest) oldest = arrival;
    }
    return oldest;
}

static int compare_flows(const void *left, const void *right)
{
    const struct flow *a = left;
    const struct flow *b = right;
    if ((a->from == 0) != (b->from == 0)) return a->from == 0 ? 1 : -1;
    if (a->size != b->size) return sort_order(b->size, a->size);
    return a->old_id != b->old_id ? sort_order(a->old_id, b->old_id) : sort_order(a->oldest, b->oldest);
}

static size_t size_of(const struct story *story, const struct actor *actor)
{
    return story->partition->groups.items[actor->group].members.count;
}

/* The flows into groups, by precedence. Those of new nodes come last. */
static void list_flows(struct story *story)
{
    const struct partition *partition = story->partition;
    story->flows.count = 0;
    for (size_t i = 0; i < story->journeys.count; i++) {
        const struct journey *journey = &story->journeys.items[i];
        if (journey->to == 0) continue;
        if (i == 0 || journey[-1].from != journey->from || journey[-1].to != journey->to)
            list_push(partition->memory, story->flows,
                      (struct flow){(uint32_t)journey->from, (uint32_t)journey->to, 0,
                                    story->actors.items[journey->from].old_id, UINT64_MAX});
        struct flow *flow = &story->flows.items[story->flows.count - 1];
        flow->size++;
        if (journey->arrival < flow->oldest) flow->oldest = journey->arrival;
    }
    for (size_t i = 0; i < story->flows.count; i++) {
        struct actor *from = &story->actors.items[story->flows.items[i].from];
        from->tied |= story->flows.items[i].size == size_of(story, from) - from->newcomers;
    }
    for (uint32_t at = 1; at < story->actors.count; at++) {
        const struct actor *actor = &story->actors.items[at];
        const struct group *group = &partition->groups.items[actor->group];
        const size_t stayers = size_of(story, actor) - actor->newcomers;
        if (stayers == 0) continue;
        const uint64_t oldest = actor->tied ? oldest_stayer(partition, group) : 0;
        list_push(partition->memory, story->flows, (struct flow){at, at, stayers, actor->old_id, oldest});
    }
    if (story->flows.count > 1)
        qsort(story->flows.items, story->flows.count, sizeof(struct flow), compare_flows);
}

static void pass_ids_on(struct story *story)
{
    for (size_t i = 0; i < story->flows.count; i++) {
        const struct flow *flow = &story->flows.items[i];
        struct actor *from = &story->actors.items[flow->from];
        struct actor *to = &story->actors.items[flow->to];
        if (from->outlet == 0) from->outlet = flow->to;
        if (flow->from == 0 || from->passed_on || to->new_id != 0) continue;
        to->new_id = from->old_id;
        from->passed_on = true;
        from->outlet = flow->to;
    }
}

static int compare_lineages(const void *left, const void *right)
{
    const struct lineage *a = left;
    const struct lineage *b = right;
    return a->old_id != b->old_id ? sort_order(a->old_id, b->old_id) : sort_order(a->new_id, b->new_id);
}

static void sort_lineages(lineage_list *list)
{
    if (list->count > 1) qsort(list->items, list->count, sizeof *list->items, compare_lineages);
}

/* A group that got no id is a new part of the community that gave it most, whose id lives on elsewhere. */
static void issue_new_ids(struct story *story)
{
    for (size_t i = 0; i < story->flows.count; i++) {
        const struct flow *flow = &story->flows.items[i];
        const struct actor *from = &story->actors.items[flow->from];
        struct actor *to = &story->actors.items[flow->to];
        if (to->new_id != 0) continue;
        to->new_id = ++story->ids;
        const struct actor *sized = flow->from != 0 ? &story->actors.items[from->outlet] : to;
        list_push(story->partition->memory, story->births,
                  (struct lineage){from->old_id, to->new_id, size_of(story, sized)});
    }
    sort_lineages(&story->births);
}

static void list_ends(struct story *story)
{
    for (size_t at = 1; at < story->actors.count; at++) {
        const struct actor *actor = &story->actors.items[at];
        const struct actor *outlet = &story->actors.items[actor->outlet];
        if (actor->old_id != 0 && !actor->passed_on)
            list_push(story->partition->memory, story->ends,
                      (struct lineage){actor->old_id, outlet->new_id, size_of(story, outlet)});
    }
    sort_lineages(&story->ends);
}

/* Restate the journeys between ids. Nodes that stayed in a group whose id changed have made one too. */
static void translate_journeys(struct story *story)
{
    const struct partition *partition = story->partition;
    size_t kept = 0;
    for (size_t i = 0; i < story->journeys.count; i++) {
        struct journey journey = story->journeys.items[i];
        journey.from = story->actors.items[journey.from].old_id;
        journey.to = story->actors.items[journey.to].new_id;
        if (journey.from != journey.to) story->journeys.items[kept++] = journey;
    }
    story->journeys.count = kept;
    for (size_t at = 1; at < story->actors.count; at++) {
        const struct actor *actor = &story->actors.items[at];
        const index_list *members = &partition->groups.items[actor->group].members;
        for (size_t i = 0; actor->old_id != actor->new_id && i < members->count; i++)
            if (!partition->members.items[members->items[i]].logged)
                add_journey(story, members->items[i], actor->old_id, actor->new_id);
    }
    sort_journeys(story);
}

/* Most often one node has moved between groups that both keep more nodes than that, and so their ids. */
static bool is_lone_move(const struct partition *partition)
{
    if (partition->log.count != 1 || partition->opened.count != 0) return false;
    const uint32_t from = partition->log.items[0].from;
    const uint32_t to = partition_group_of(partition, partition->log.items[0].node);
    return from != to && (from == 0 || partition->groups.items[from].members.count > 1) &&
           (to == 0 || partition->groups.items[to].members.count > 1);
}

void identity_settle(struct story *story)
{
    const struct partition *partition = story->partition;
    story->actors.count = story->journeys.count = story->births.count = story->ends.count = 0;
    if (is_lone_move(partition)) {
        const struct departure only = partition->log.items[0];
        add_journey(story, only.node, partition->groups.items[only.from].id,
                    partition_id_of(partition, only.node));
        return;
    }
    list_journeys(story);
    list_flows(story);
    pass_ids_on(story);
    issue_new_ids(story);
    list_ends(story);
    translate_journeys(story);
}

/* Sorted as in any event, because the slots of groups can depend on where restarts fell. */
void identity_end_all(struct story *story)
{
    const struct partition *partition = story->partition;
    story->journeys.count = story->ends.count = 0;
    for (uint32_t slot = 1; slot < partition->groups.count; slot++) {
        const struct group *group = &partition->groups.items[slot];
        if (group->id == 0) continue;
        list_push(partition->memory, story->ends, (struct lineage){.old_id = group->id});
        for (size_t i = 0; i < group->members.count; i++) {
            const uint32_t node = group->members.items[i];
            const uint64_t arrival = partition->graph->nodes.items[node].arrival;
            list_push(partition->memory, story->journeys,
                      (struct journey){.from = group->id, .arrival = arrival, .node = node});
        }
    }
    sort_journeys(story);
    sort_lineages(&story->ends);
}
