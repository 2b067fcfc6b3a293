#include "community/story.h"

/* Of the ids in one record. Even escaped six-fold as JSON, that is within Kafka's default limit. */
enum { RECORD_ID_BYTES_MAX = 128 * 1024 };

void story_free(struct story *story)
{
    buffer_free(&story->log.bytes);
    list_free(story->lives.of);
    list_free(story->lives.passing);
    list_free(story->journeys);
    list_free(story->actors);
    list_free(story->flows);
    list_free(story->births);
    list_free(story->ends);
}

static void tell(struct story *story, uint64_t event, struct accrete_change *change)
{
    change->seq = ++story->seq;
    change->event = event;
    change->time_us = story->field->clock_us != ACCRETE_NO_TIME ? story->field->clock_us : 0;
    change_log_add(&story->log, change);
}

static void tell_births(struct story *story, uint64_t event)
{
    const struct lineage *births = story->births.items;
    const size_t count = story->births.count;
    for (size_t at = 0; at < count;) {
        const struct lineage first = births[at];
        if (first.old_id == 0) {
            tell(story, event,
                 &(struct accrete_change){
                     .type = ACCRETE_BORN, .community = first.new_id, .size = first.size});
            at++;
            continue;
        }
        uint64_t parts[ACCRETE_LIST_MAX];
        struct accrete_change change = {
            .type = ACCRETE_SPLIT, .community = first.old_id, .size = first.size, .parts = parts};
        parts[change.part_count++] = first.old_id;
        while (at < count && births[at].old_id == first.old_id && change.part_count < ACCRETE_LIST_MAX)
            parts[change.part_count++] = births[at++].new_id;
        tell(story, event, &change);
    }
}

static void explain(const struct story *story, uint32_t node, struct accrete_change *change)
{
    const struct attractor attractor = story->method.calls->explain(story->method.state, node);
    if (attractor.pull < 0) return;
    change->by = names_text(story->names, attractor.node);
    change->attraction = attractor.pull;
}

static void tell_moves(struct story *story, uint64_t event)
{
    const struct journey *journeys = story->journeys.items;
    const size_t count = story->journeys.count;
    for (size_t at = 0; at < count; at++) prefetch(&story->names->of.items[journeys[at].node]);
    for (size_t at = 0; at < count;) {
        const struct journey first = journeys[at];
        struct accrete_text nodes[ACCRETE_LIST_MAX];
        struct accrete_change change = {
            .type = ACCRETE_MOVED, .from = first.from, .to = first.to, .nodes = nodes};
        size_t bytes = 0;
        do {
            nodes[change.node_count] = names_text(story->names, journeys[at++].node);
            bytes += nodes[change.node_count++].length;
        } while (at < count && !journeys[at].drawn && journeys[at].from == first.from &&
                 journeys[at].to == first.to && change.node_count < ACCRETE_LIST_MAX &&
                 bytes < RECORD_ID_BYTES_MAX);
        if (first.from != 0 && first.to != 0) story->moves += change.node_count;
        if (first.drawn) explain(story, first.node, &change);
        tell(story, event, &change);
    }
}

static void tell_ends(struct story *story, uint64_t event)
{
    for (size_t at = 0; at < story->ends.count; at++) {
        const struct lineage end = story->ends.items[at];
        tell(story, event,
             &(struct accrete_change){.type = end.new_id != 0 ? ACCRETE_MERGED : ACCRETE_DIED,
                                      .community = end.old_id,
                                      .into = end.new_id,
                                      .size = end.size});
    }
}

static void clear_event(struct story *story)
{
    struct partition *partition = story->partition;
    for (size_t at = 0; at < story->actors.count; at++) {
        const struct actor *actor = &story->actors.items[at];
        struct group *group = &partition->groups.items[actor->group];
        group->mark = 0;
        group->id = actor->new_id;
        if (at > 0 && group->members.count == 0) partition_close_group(partition, actor->group);
    }
    for (size_t i = 0; i < partition->log.count; i++) {
        struct member *member = &partition->members.items[partition->log.items[i].node];
        member->logged = false;
        member->drawn = false;
    }
    partition->log.count = 0;
    partition->opened.count = 0;
}

void story_end_event(struct story *story, uint64_t event)
{
    if (story->partition->log.count + story->partition->opened.count == 0) return;
    const uint64_t seq = story->seq;
    lives_fetch(story);
    partition_count_inside(story->partition);
    identity_settle(story);
    tell_births(story, event);
    tell_moves(story, event);
    tell_ends(story, event);
    if (story->seq > seq) change_log_end_event(&story->log);
    lives_update(story, event);
    clear_event(story);
}

void story_end_all(struct story *story, uint64_t event)
{
    identity_end_all(story);
    tell_moves(story, event);
    tell_ends(story, event);
    if (story->ends.count > 0) change_log_end_event(&story->log);
}
