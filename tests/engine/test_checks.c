/* The checks are worth something only if they can fail, so each test here plants a mismatch. */
#include "harness/rig.h"

#include <stdlib.h>

/* Two triangles, 0 1 2 and 3 4 5, with nothing between them. */
static struct rig *two_triangles(void)
{
    struct plan plan = plan_for(8);
    plan.settings.alpha = 0.5;
    plan.settings.time_scale_us = SECOND;
    struct rig *rig = rig_create(plan);
    rig_feed(rig, tick(SECOND));
    rig_feed_clique(rig, 0, 3);
    rig_feed_clique(rig, 3, 3);
    rig_feed(rig, tick(10 * SECOND));
    rig_settle(rig);
    return rig;
}

static void assert_caught(struct rig *rig, const char *words)
{
    assert_int_equal(rig_check(rig), ACCRETE_CORRUPT);
    assert_mentions(&rig->error, words);
    rig_destroy(rig);
}

static void a_wrong_count_is_caught(void **state)
{
    (void)state;
    struct rig *rig = two_triangles();
    rig->model->contribution_count--;
    assert_caught(rig, "stats.edges");

    rig = two_triangles();
    rig->model->contributions[0].dst = 3;
    assert_caught(rig, "degree");

    rig = two_triangles();
    rig->model->contributions[0].weight++;
    assert_caught(rig, "weighs");

    rig = two_triangles();
    rig->model->nodes[4].gained++;
    assert_caught(rig, "gained");
}

static void a_wrong_attraction_is_caught(void **state)
{
    (void)state;
    struct rig *rig = two_triangles();
    rig->model->settings.alpha += 1e-6;
    assert_caught(rig, "structure term");

    rig = two_triangles();
    rig->model->settings.time_scale_us++;
    assert_caught(rig, "growth term");
}

static void a_wrong_copy_of_the_partition_is_caught(void **state)
{
    (void)state;
    struct rig *rig = two_triangles();
    rig->subscriber->members[0].community = rig_community(rig, 3);
    assert_int_equal(check_recount(rig->engine, rig->model, rig->subscriber, &rig->error), ACCRETE_CORRUPT);
    assert_mentions(&rig->error, "not connected");
    assert_caught(rig, "the changes put it in");
}

static void a_wrong_leader_is_caught(void **state)
{
    (void)state;
    struct plan plan = plan_for(4);
    plan.settings.method = ACCRETE_PAPER;
    struct rig *rig = rig_create(plan);
    for (int node = 0; node < 3; node++) rig_step(rig, add_edge(node, node + 1));
    /* Without the middle edge the rule gives two trees. */
    rig->model->contributions[1] = rig->model->contributions[0];
    assert_int_equal(check_leaders(rig->engine, rig->model, rig->subscriber, &rig->error), ACCRETE_CORRUPT);
    assert_mentions(&rig->error, "more than the tree");
    rig_destroy(rig);
}

static const struct accrete_text nodes[] = {{"0", 1}, {"1", 1}, {"2", 1}, {"3", 1}, {"4", 1}};
static const uint64_t parts[] = {1, 2};

enum { BIRTH, ARRIVAL, SPLIT, DEPARTURE, RETURN, MERGE, STORY_LENGTH };

struct story {
    struct accrete_change changes[STORY_LENGTH];
};

/* Five nodes come together, two of them split off, and the two come back. */
static struct story true_story(void)
{
    struct story story = {{
        {.event = 1, .type = ACCRETE_BORN, .community = 1, .size = 5},
        {.event = 1, .type = ACCRETE_MOVED, .nodes = nodes, .node_count = 5, .to = 1, .last = true},
        {.event = 2, .type = ACCRETE_SPLIT, .community = 1, .parts = parts, .part_count = 2, .size = 3},
        {.event = 2,
         .type = ACCRETE_MOVED,
         .nodes = nodes,
         .node_count = 2,
         .from = 1,
         .to = 2,
         .last = true},
        {.event = 3, .type = ACCRETE_MOVED, .nodes = nodes, .node_count = 2, .from = 2, .to = 1},
        {.event = 3, .type = ACCRETE_MERGED, .community = 2, .into = 1, .size = 5, .last = true},
    }};
    for (size_t i = 0; i < STORY_LENGTH; i++) story.changes[i].seq = i + 1;
    return story;
}

static enum accrete_status tell(const struct story *story, struct accrete_error *error)
{
    const struct accrete_settings settings = accrete_default_settings();
    struct model *model = model_create(&settings, COUNT_OF(nodes));
    struct subscriber *subscriber = subscriber_create(COUNT_OF(nodes));
    enum accrete_status status = ACCRETE_OK;
    for (size_t i = 0; i < STORY_LENGTH && status == ACCRETE_OK; i++) {
        const struct accrete_change *change = &story->changes[i];
        model->events = change->event;
        status = subscriber_receive(subscriber, change, error);
        if (status == ACCRETE_OK && change->last) status = check_identity(model, subscriber, error);
    }
    subscriber_destroy(subscriber);
    model_destroy(model);
    return status;
}

/* Leaves the story true again, for the next lie. */
static void assert_lie_caught(struct story *story, const char *words)
{
    struct accrete_error error;
    assert_int_equal(tell(story, &error), ACCRETE_CORRUPT);
    assert_mentions(&error, words);
    *story = true_story();
}

static void a_false_story_is_caught(void **state)
{
    (void)state;
    struct accrete_error error;
    struct story story = true_story();
    struct accrete_change *changes = story.changes;
    assert_ok(tell(&story, &error), &error);

    changes[SPLIT].seq++;
    assert_lie_caught(&story, "follows");
    changes[ARRIVAL].last = false;
    assert_lie_caught(&story, "lacks `last`");
    changes[BIRTH].size++;
    assert_lie_caught(&story, "has size");
    changes[RETURN].node_count++;
    assert_lie_caught(&story, "leaves 2 but is in 1");
    changes[RETURN].last = true;
    assert_lie_caught(&story, "empty but lives on");
    changes[SPLIT].parts = (const uint64_t[]){1, 1};
    assert_lie_caught(&story, "not new");
    changes[MERGE] = (struct accrete_change){.seq = 6, .event = 3, .type = ACCRETE_BORN, .community = 3};
    assert_lie_caught(&story, "out of order");
    changes[DEPARTURE].last = false;
    changes[RETURN].event = 2;
    assert_lie_caught(&story, "moves twice");
}

static void an_id_on_the_smaller_side_is_caught(void **state)
{
    (void)state;
    struct story story = true_story();
    struct accrete_change *changes = story.changes;
    changes[SPLIT].size = 2;
    changes[DEPARTURE].node_count = 3;
    assert_lie_caught(&story, "should keep its id");

    changes[RETURN].nodes = nodes + 2;
    changes[RETURN].node_count = 3;
    changes[RETURN].from = changes[MERGE].community = 1;
    changes[RETURN].to = changes[MERGE].into = 2;
    assert_lie_caught(&story, "a merge should keep id 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_count_is_caught),
        cmocka_unit_test(a_wrong_attraction_is_caught),
        cmocka_unit_test(a_wrong_copy_of_the_partition_is_caught),
        cmocka_unit_test(a_wrong_leader_is_caught),
        cmocka_unit_test(a_false_story_is_caught),
        cmocka_unit_test(an_id_on_the_smaller_side_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
