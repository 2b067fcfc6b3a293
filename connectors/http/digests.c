/* Refreshing and serving the map and the timeline. */
#include "http/exchange.h"

#include "codec/record.h"
#include "pipeline/clock.h"
#include "support/error.h"

enum {
    REST_LEAST_US = 500 * 1000,
    REST_FACTOR = 50, /* Times the processor time of the refresh. */
    TIMELINE_READ_MAX = 1000 * 1000,
    TIMELINE_USUAL_LIMIT = 100,
};

typedef enum accrete_status refresh_function(struct http_server *server, struct accrete_view *view,
                                             struct accrete_error *error);

static int64_t thread_time_us(void)
{
    return clock_us(CLOCK_THREAD_CPUTIME_ID);
}

/* Called with the digest's lock held. */
static enum accrete_status refresh_if_due(struct http_server *server, struct digest *digest,
                                          refresh_function *refresh, struct accrete_error *error)
{
    if (monotonic_us() < digest->due_us) return ACCRETE_OK;
    const int64_t before_us = thread_time_us();
    struct accrete_view *view = NULL;
    TRY(accrete_view_open(server->viewer, &view, error));
    const enum accrete_status status = refresh(server, view, error);
    accrete_view_close(view);
    TRY(status);
    const int64_t rest_us = (thread_time_us() - before_us) * REST_FACTOR;
    digest->due_us = monotonic_us() + (rest_us > REST_LEAST_US ? rest_us : REST_LEAST_US);
    return ACCRETE_OK;
}

/* ---- The map ---- */

static enum accrete_status refresh_map(struct http_server *server, struct accrete_view *view,
                                       struct accrete_error *error)
{
    struct map_digest *map = &server->map;
    const uint64_t commit = accrete_view_state(view).store.commit;
    if (map->answer.length > 0 && commit == map->commit) return ACCRETE_OK;
    map->commit = commit;
    buffer_clear(&map->answer);
    struct inquiry inquiry = {.question = question_defaults()};
    const enum accrete_status status = answer(server->viewer, answer_map, &inquiry, &map->answer, error);
    if (status != ACCRETE_OK) buffer_clear(&map->answer);
    return status;
}

enum accrete_status route_map(struct exchange *exchange, struct accrete_error *error)
{
    struct map_digest *map = &exchange->server->map;
    (void)pthread_mutex_lock(&map->digest.lock);
    const enum accrete_status status = refresh_if_due(exchange->server, &map->digest, refresh_map, error);
    buffer_append(&exchange->body, map->answer.bytes, map->answer.length);
    (void)pthread_mutex_unlock(&map->digest.lock);
    return status;
}

void map_digest_free(struct map_digest *map)
{
    buffer_free(&map->answer);
}

/* ---- The timeline ---- */

struct gathering {
    struct timeline_digest *timeline;
    struct record_encoder *encoder;
};

static enum accrete_status gather(void *context, const struct accrete_change *change,
                                  struct accrete_error *error)
{
    const struct gathering *gathering = context;
    struct timeline_digest *timeline = gathering->timeline;
    timeline->seq = change->seq;
    if (change->type == ACCRETE_MOVED) return ACCRETE_OK;
    size_t ring = 0;
    while (ring + 1 < TIMELINE_RINGS && change->size >> ring != 0) ring++;
    struct timeline_entry *entry = &timeline->rings[ring][timeline->counts[ring]++ % TIMELINE_LIMIT_MAX];
    buffer_clear(&entry->json);
    record_encode_change(gathering->encoder, change, &entry->json);
    entry->seq = entry->json.failed ? 0 : change->seq;
    entry->size = change->size;
    return entry->json.failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status refresh_timeline(struct http_server *server, struct accrete_view *view,
                                            struct accrete_error *error)
{
    struct timeline_digest *timeline = &server->timeline;
    const struct accrete_store_state stored = accrete_view_state(view).store;
    if (stored.seq > timeline->seq + TIMELINE_READ_MAX) timeline->seq = stored.seq - TIMELINE_READ_MAX;
    if (stored.dropped > timeline->seq) timeline->seq = stored.dropped;
    struct gathering gathering = {timeline, record_encoder_create(RECORD_JSON)};
    if (gathering.encoder == NULL) return error_no_memory(error);
    const enum accrete_status status =
        accrete_view_each_change(view, timeline->seq, TIMELINE_READ_MAX, gather, &gathering, error);
    record_encoder_destroy(gathering.encoder);
    return status;
}

/* Take the newest entry of any ring that is left. `ends` has how far each ring has been taken. */
static const struct timeline_entry *take_newest(const struct timeline_digest *timeline, uint64_t *ends)
{
    const struct timeline_entry *newest = NULL;
    uint64_t *its_end = NULL;
    for (size_t ring = 0; ring < TIMELINE_RINGS; ring++) {
        if (ends[ring] == 0 || timeline->counts[ring] - ends[ring] == TIMELINE_LIMIT_MAX) continue;
        const struct timeline_entry *entry = &timeline->rings[ring][(ends[ring] - 1) % TIMELINE_LIMIT_MAX];
        if (newest != NULL && entry->seq < newest->seq) continue;
        newest = entry;
        its_end = &ends[ring];
    }
    if (newest != NULL) --*its_end;
    return newest;
}

static void put_timeline(yajl_gen json, const struct timeline_digest *timeline,
                         const struct change_filter *filter, size_t limit)
{
    const struct timeline_entry *chosen[TIMELINE_LIMIT_MAX];
    size_t count = 0;
    uint64_t ends[TIMELINE_RINGS];
    memcpy(ends, timeline->counts, sizeof ends);
    while (count < limit) {
        const struct timeline_entry *entry = take_newest(timeline, ends);
        if (entry == NULL || (int64_t)entry->seq <= filter->after_seq) break;
        if (entry->seq > 0 && entry->size >= (uint64_t)filter->min_size) chosen[count++] = entry;
    }
    put_object(json, NULL);
    put_count(json, "seq", timeline->seq);
    put_array(json, "changes");
    while (count > 0) put_encoded(json, NULL, buffer_text(&chosen[--count]->json));
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

enum accrete_status route_timeline(struct exchange *exchange, struct accrete_error *error)
{
    struct timeline_digest *timeline = &exchange->server->timeline;
    const size_t limit = question_limit(&exchange->inquiry.question, TIMELINE_USUAL_LIMIT);
    if (limit > TIMELINE_LIMIT_MAX)
        return error_set(error, ACCRETE_BAD_SETTING, "the timeline's limit is at most %d",
                         TIMELINE_LIMIT_MAX);
    struct json_writer writer = {0};
    (void)pthread_mutex_lock(&timeline->digest.lock);
    enum accrete_status status = refresh_if_due(exchange->server, &timeline->digest, refresh_timeline, error);
    if (status == ACCRETE_OK) status = reply_start(&writer, &exchange->body, false, error);
    if (status == ACCRETE_OK) put_timeline(writer.generator, timeline, &exchange->filter, limit);
    (void)pthread_mutex_unlock(&timeline->digest.lock);
    json_writer_free(&writer);
    return status;
}

void timeline_digest_free(struct timeline_digest *timeline)
{
    for (size_t ring = 0; ring < TIMELINE_RINGS; ring++)
        for (size_t i = 0; i < TIMELINE_LIMIT_MAX; i++) buffer_free(&timeline->rings[ring][i].json);
}
