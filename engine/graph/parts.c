#include "graph/parts.h"

void parts_init(struct parts *parts, struct memory *memory, bool expiring)
{
    parts->memory = memory;
    parts->expiring = expiring;
    parts->late.indexed = true;
}

void parts_free(struct parts *parts)
{
    slots_free(&parts->slots);
    list_free(parts->of);
    list_free(parts->by_edge);
    heap_free(&parts->late);
}

static void schedule(struct parts *parts, uint32_t slot)
{
    struct part *part = &parts->of.items[slot];
    part->late = parts->newest != 0 && part->time_us < parts->of.items[parts->newest].time_us;
    part->newer = 0;
    part->older = part->late ? 0 : parts->newest;
    if (part->late) {
        heap_push(parts->memory, &parts->late, part->time_us, slot);
        return;
    }
    *(parts->newest != 0 ? &parts->of.items[parts->newest].newer : &parts->oldest) = slot;
    parts->newest = slot;
}

/* Does nothing the second time. */
static void unschedule(struct parts *parts, uint32_t slot)
{
    struct part *part = &parts->of.items[slot];
    if (part->late) {
        heap_remove(&parts->late, slot);
    } else if (part->older != 0 || parts->oldest == slot) {
        *(part->older != 0 ? &parts->of.items[part->older].newer : &parts->oldest) = part->newer;
        *(part->newer != 0 ? &parts->of.items[part->newer].older : &parts->newest) = part->older;
    }
    part->late = false;
    part->older = part->newer = 0;
}

void parts_list_due(struct parts *parts, int64_t limit_us, index_list *due)
{
    while (parts_any_due(parts, limit_us)) {
        const bool listed = parts->oldest != 0 && parts->of.items[parts->oldest].time_us <= limit_us;
        const uint32_t slot = listed ? parts->oldest : parts->late.entries.items[0].item;
        list_push(parts->memory, *due, slot);
        unschedule(parts, slot);
    }
}

void parts_put(struct parts *parts, uint32_t slot, struct part part)
{
    list_extend(parts->memory, parts->of, (size_t)slot + 1);
    list_extend(parts->memory, parts->by_edge, (size_t)part.edge + 1);
    uint32_t *first = &parts->by_edge.items[part.edge].first[part.downward];
    part.previous = 0;
    part.next = *first;
    if (part.next != 0) parts->of.items[part.next].previous = slot;
    *first = slot;
    parts->of.items[slot] = part;
    if (parts->expiring) schedule(parts, slot);
}

void parts_remove(struct parts *parts, uint32_t slot)
{
    const struct part part = parts->of.items[slot];
    if (part.next != 0) parts->of.items[part.next].previous = part.previous;
    if (part.previous != 0)
        parts->of.items[part.previous].next = part.next;
    else
        parts->by_edge.items[part.edge].first[part.downward] = part.next;
    parts->of.items[slot].edge = 0;
    if (parts->expiring) unschedule(parts, slot);
    slots_give_back(parts->memory, &parts->slots, slot);
}

void parts_renew(struct parts *parts, uint32_t slot, int64_t weight, int64_t time_us)
{
    struct part *part = &parts->of.items[slot];
    part->weight = weight;
    if (parts->expiring && time_us > part->time_us) {
        part->time_us = time_us;
        unschedule(parts, slot);
        schedule(parts, slot);
    }
    changed_add(parts->memory, &parts->slots.changed, slot);
}

int64_t parts_weight_after(const struct parts *parts, uint32_t edge, bool downward, int64_t time_us)
{
    __int128 weight = 0;
    for (uint32_t slot = parts_first(parts, edge, downward); slot != 0; slot = parts->of.items[slot].next)
        if (parts->of.items[slot].time_us > time_us) weight += parts->of.items[slot].weight;
    /* Only a damaged store gets this far. The cap is above any true weight, and two of them still add up. */
    return weight < INT64_MAX / 2 ? (int64_t)weight : INT64_MAX / 2;
}
