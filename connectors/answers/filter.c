/* Testing a change against a filter. */
#include "answers/filter.h"

#include "support/buffer.h"

static bool names_community(const struct accrete_change *change, uint64_t id)
{
    for (size_t i = 0; i < change->part_count; i++)
        if (change->parts[i] == id) return true;
    return change->community == id || change->into == id || change->from == id || change->to == id;
}

static bool moves_node(const struct accrete_change *change, struct accrete_text id)
{
    for (size_t i = 0; i < change->node_count; i++)
        if (text_equal(change->nodes[i], id)) return true;
    return false;
}

bool change_filter_passes(const struct change_filter *filter, const struct accrete_change *change)
{
    const uint64_t size = change->type == ACCRETE_MOVED ? change->node_count : change->size;
    return change->seq > (uint64_t)filter->after_seq && size >= (uint64_t)filter->min_size &&
           (filter->types == 0 || (filter->types & (1U << (unsigned)change->type)) != 0) &&
           (filter->community == 0 || names_community(change, (uint64_t)filter->community)) &&
           (filter->node == NULL || moves_node(change, text_of(filter->node)));
}
