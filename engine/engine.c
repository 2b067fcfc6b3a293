/* An engine's life, and the loop that feeds it events while fetching the memory that the next ones need. */
#include "engine.h"

#include "store/graphs.h"
#include "support/error.h"

#include <stdlib.h>

enum accrete_status engine_guard(struct accrete *engine, engine_work *work, void *context,
                                 struct accrete_error *error)
{
    if (engine->broken) return error_no_memory(error);
    if (setjmp(engine->memory.escape) == 0) {
        const enum accrete_status status = work(engine, context, error);
        if (!engine->story.log.bytes.failed) return status;
    }
    engine->broken = true;
    return error_no_memory(error);
}

static enum accrete_status assemble(struct accrete *engine, void *context, struct accrete_error *error)
{
    (void)context;
    (void)error;
    const struct accrete_settings *settings = &engine->settings;
    engine->field =
        (struct field){settings->alpha, settings->time_scale_us, ACCRETE_NO_TIME, ACCRETE_NO_TIME};
    names_init(&engine->names, &engine->memory);
    graph_init(&engine->graph, &engine->memory);
    parts_init(&engine->parts, &engine->memory, settings->window_us > 0);
    partition_init(&engine->partition, &engine->graph);
    engine->method =
        settings->method == ACCRETE_PAPER
            ? paper_init(&engine->paper, &engine->partition, &engine->field)
            : guarded_init(&engine->guarded, &engine->partition, &engine->field, objective_of(settings));
    engine->story = (struct story){.partition = &engine->partition,
                                   .names = &engine->names,
                                   .field = &engine->field,
                                   .method = engine->method};
    return ACCRETE_OK;
}

enum accrete_status accrete_create(const struct accrete_settings *settings, struct accrete **engine,
                                   struct accrete_error *error)
{
    *engine = NULL;
    TRY(settings_check(settings, error));
    struct accrete *made = calloc(1, sizeof *made);
    if (made == NULL) return error_no_memory(error);
    made->settings = *settings;
    const enum accrete_status status = engine_guard(made, assemble, NULL, error);
    if (status == ACCRETE_OK)
        *engine = made;
    else
        accrete_destroy(made);
    return status;
}

static void dismantle(struct accrete *engine)
{
    notes_free(&engine->notes);
    story_free(&engine->story);
    guarded_free(&engine->guarded);
    paper_free(&engine->paper);
    partition_free(&engine->partition);
    parts_free(&engine->parts);
    graph_free(&engine->graph);
    names_free(&engine->names);
    list_free(engine->bereft);
    list_free(engine->scratch);
    list_free(engine->spare);
}

void accrete_destroy(struct accrete *engine)
{
    if (engine != NULL) dismantle(engine);
    free(engine);
}

static enum accrete_status end_all(struct accrete *engine, void *context, struct accrete_error *error)
{
    (void)context;
    (void)error;
    story_end_all(&engine->story, ++engine->events);
    return ACCRETE_OK;
}

enum accrete_status graph_drop(struct accrete *engine, struct accrete_error *error)
{
    TRY(engine_guard(engine, end_all, NULL, error));
    const struct story old = engine->story;
    engine->story.log = (struct change_log){0};
    dismantle(engine);
    *engine =
        (struct accrete){.stored = engine->stored, .settings = engine->settings, .events = engine->events};
    const enum accrete_status status = engine_guard(engine, assemble, NULL, error);
    engine->story.seq = old.seq;
    engine->story.ids = old.ids;
    engine->story.log = old.log;
    return status;
}

void engine_set_limits(struct accrete *engine, uint32_t hub_degree, uint32_t region_ends)
{
    if (hub_degree != 0) engine->paper.band_degree = hub_degree;
    if (region_ends != 0) engine->guarded.survey.region_ends = region_ends;
}

/* Reaching a node's neighbours takes three dependent reads: its bucket, its rows and its list. Each is
 * started STAGE events before the next one needs it. */
enum { STAGE = 4, RING = 4 * STAGE };

struct feed {
    const struct accrete_event *events;
    size_t count, waiting_max;
    size_t *applied;
    struct endpoint ring[RING][2];
};

static struct endpoint fetch_bucket(const struct accrete *engine, bool present, struct accrete_text id)
{
    if (!present || id.length == 0 || id.length > ACCRETE_ID_MAX) return (struct endpoint){0};
    const uint32_t hash = names_hash(&engine->names, id);
    prefetch(name_table_at(engine->names.table, hash));
    return (struct endpoint){hash, 0};
}

static void fetch_rows(const struct accrete *engine, struct endpoint *end)
{
    end->node = names_guess(&engine->names, end->hash);
    prefetch(&engine->names.of.items[end->node]);
    engine_fetch_node(engine, end->node);
}

static void fetch_ahead(const struct accrete *engine, struct feed *feed, size_t front)
{
    if (front < feed->count) {
        const struct accrete_event *event = &feed->events[front];
        feed->ring[front % RING][0] = fetch_bucket(engine, op_has_src(event->op), event->src);
        feed->ring[front % RING][1] = fetch_bucket(engine, op_has_dst(event->op), event->dst);
    }
    /* Before the first event these differences wrap, and so are out of range too. */
    if (front - STAGE < feed->count) {
        fetch_rows(engine, &feed->ring[(front - STAGE) % RING][0]);
        fetch_rows(engine, &feed->ring[(front - STAGE) % RING][1]);
    }
    if (front - 2 * (size_t)STAGE < feed->count) {
        const struct endpoint *ends = feed->ring[(front - 2 * (size_t)STAGE) % RING];
        const bool unlinking = feed->events[front - 2 * (size_t)STAGE].op == ACCRETE_REMOVE_EDGE;
        engine_fetch_list(engine, ends[0].node, ends[1].node, unlinking);
        engine_fetch_list(engine, ends[1].node, ends[0].node, unlinking);
    }
}

/* The guess is nearly always right, though events since may have made or removed the node. */
static void resolve(const struct accrete *engine, bool present, struct accrete_text id, struct endpoint *end)
{
    if (!present || id.length == 0)
        end->node = 0;
    else if (!names_match(&engine->names, end->node, id))
        end->node = names_find(&engine->names, id, end->hash);
}

static enum accrete_status feed_events(struct accrete *engine, void *context, struct accrete_error *error)
{
    struct feed *feed = context;
    const size_t lead = 3 * (size_t)STAGE;
    for (size_t front = 0; front < lead; front++) fetch_ahead(engine, feed, front);
    for (size_t at = 0; at < feed->count; at++) {
        fetch_ahead(engine, feed, at + lead);
        const struct accrete_event *event = &feed->events[at];
        struct endpoint *ends = feed->ring[at % RING];
        resolve(engine, op_has_src(event->op), event->src, &ends[0]);
        resolve(engine, op_has_dst(event->op), event->dst, &ends[1]);
        TRY(engine_step(engine, event, ends[0], ends[1], error));
        *feed->applied = at + 1;
        if (accrete_waiting_bytes(engine) > feed->waiting_max) break;
    }
    return ACCRETE_OK;
}

enum accrete_status accrete_apply_some(struct accrete *engine, const struct accrete_event *events,
                                       size_t count, size_t waiting_max, size_t *applied,
                                       struct accrete_error *error)
{
    *applied = 0;
    struct feed feed = {.events = events, .count = count, .waiting_max = waiting_max, .applied = applied};
    return engine_guard(engine, feed_events, &feed, error);
}

enum accrete_status accrete_apply(struct accrete *engine, const struct accrete_event *events, size_t count,
                                  size_t *applied, struct accrete_error *error)
{
    return accrete_apply_some(engine, events, count, SIZE_MAX, applied, error);
}
