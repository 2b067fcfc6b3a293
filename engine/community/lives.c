#include "community/lives.h"

#include "community/story.h"

#include <math.h>

enum { BEATS_PER_HALVING = 16, UNTIMED_HALVING_EVENTS = 100000 };

uint64_t lives_beat(const struct field *field, uint64_t event)
{
    if (field->clock_us == ACCRETE_NO_TIME) return event / (UNTIMED_HALVING_EVENTS / BEATS_PER_HALVING);
    /* Timed beats come after all that events could count. */
    return (UINT64_C(1) << 62) + ((uint64_t)field->clock_us - (uint64_t)field->first_us) * BEATS_PER_HALVING /
                                     (uint64_t)field->time_scale_us;
}

double lives_growth(const struct biography *life, uint64_t beat)
{
    if (beat == life->beat) return life->growth;
    return life->growth * exp2(-(double)(beat - life->beat) / BEATS_PER_HALVING);
}

static void follow_size(struct story *story, uint32_t group, uint64_t beat)
{
    if (group == 0) return;
    struct biography *life = &story->lives.of.items[group];
    const size_t size = story->partition->groups.items[group].members.count;
    if (size == life->size) return; /* Then its row may not be due to be stored. */
    life->growth = lives_growth(life, beat) + ((double)size - (double)life->size);
    life->size = size;
    life->beat = beat;
}

/* `passing` holds a life for each actor, and then one for each id that the event made. */
static void pass_lives_on(struct story *story, uint64_t event, uint64_t beat)
{
    struct lives *lives = &story->lives;
    const size_t actors = story->actors.count;
    const uint64_t first_new = story->ids - story->births.count + 1;
    list_extend(story->partition->memory, lives->of, story->partition->groups.count);
    list_resize(story->partition->memory, lives->passing, actors + story->births.count);
    for (size_t at = 1; at < actors; at++) {
        const struct actor *actor = &story->actors.items[at];
        if (actor->passed_on) lives->passing.items[actor->outlet] = lives->of.items[actor->group];
    }
    for (size_t i = 0; i < story->births.count; i++) {
        const struct lineage birth = story->births.items[i];
        lives->passing.items[actors + birth.new_id - first_new] = (struct biography){
            .born_event = event, .born_us = story->field->clock_us, .parent = birth.old_id, .beat = beat};
    }
    for (size_t at = 1; at < actors; at++) {
        const struct actor *actor = &story->actors.items[at];
        if (actor->new_id == 0) continue;
        lives->of.items[actor->group] =
            lives->passing.items[actor->new_id < first_new ? at : actors + actor->new_id - first_new];
        follow_size(story, actor->group, beat);
    }
}

void lives_fetch(const struct story *story)
{
    const struct partition *partition = story->partition;
    if (partition->log.count == 0) return;
    const uint32_t groups[] = {partition->log.items[0].from,
                               partition_group_of(partition, partition->log.items[0].node)};
    for (size_t i = 0; i < 2 && groups[i] < story->lives.of.count; i++) {
        prefetch(&story->lives.of.items[groups[i]]);
        prefetch(&story->lives.of.items[groups[i]].beat);
    }
}

void lives_update(struct story *story, uint64_t event)
{
    const uint64_t beat = lives_beat(story->field, event);
    if (story->actors.count > 0) {
        pass_lives_on(story, event, beat);
        return;
    }
    /* One node has moved, and no id. */
    const struct departure only = story->partition->log.items[0];
    follow_size(story, only.from, beat);
    follow_size(story, partition_group_of(story->partition, only.node), beat);
}
