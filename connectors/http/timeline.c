/* The latest births, splits, merges and deaths, at a cost that no rate of events can raise. */
#include "http/exchange.h"

#include "codec/record.h"
#include "support/error.h"

enum { READ_MAX = 1000 * 1000, USUAL_LIMIT = 100 };

struct gathering {
    struct timeline *timeline;
    struct record_encoder *encoder;
};

static enum accrete_status gather(void *context, const struct accrete_change *change,
                                  struct accrete_error *error)
{
    const struct gathering *gathering = context;
    struct timeline *timeline = gathering->timeline;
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

static void start_again(struct timeline *timeline)
{
    timeline->digest.filled = false;
    timeline->seq = 0;
    memset(timeline->counts, 0, sizeof timeline->counts);
}

static enum accrete_status read_latest(struct timeline *timeline, const struct graph_source *source,
                                       struct accrete_view *view, struct accrete_error *error)
{
    const struct accrete_view_state state = accrete_view_state(view);
    const uint64_t last = final_seq(source, &state);
    if (last < timeline->seq) start_again(timeline); /* An older copy has taken the shard's place. */
    if (last > timeline->seq + READ_MAX) timeline->seq = last - READ_MAX;
    if (state.store.dropped > timeline->seq) timeline->seq = state.store.dropped;
    if (last <= timeline->seq) return ACCRETE_OK;
    struct gathering gathering = {timeline, record_encoder_create(RECORD_JSON)};
    if (gathering.encoder == NULL) return error_no_memory(error);
    const enum accrete_status status =
        accrete_view_each_change(view, timeline->seq, last - timeline->seq, gather, &gathering, error);
    record_encoder_destroy(gathering.encoder);
    return status;
}

static enum accrete_status fill(struct exchange *exchange, void *context, struct accrete_error *error)
{
    struct graph_source *source = &exchange->inquiry.source;
    struct accrete_view *view = NULL;
    TRY(source_open_view(source, &view, error));
    const enum accrete_status status = read_latest(context, source, view, error);
    source_close_view(source, view);
    return status;
}

static enum accrete_status refresh(struct timeline *timeline, struct exchange *exchange,
                                   struct accrete_error *error)
{
    const struct accrete_text name = graph_of(exchange);
    if (timeline->graph.failed || !text_equal(name, buffer_text(&timeline->graph))) {
        start_again(timeline);
        buffer_clear(&timeline->graph);
        buffer_append(&timeline->graph, name.bytes, name.length);
    }
    return digest_refresh(&timeline->digest, false, fill, timeline, exchange, error);
}

/* Take the newest entry of any ring that is left. `ends` has how far each ring has been taken. */
static const struct timeline_entry *take_newest(const struct timeline *timeline, uint64_t *ends)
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

static void put_timeline(yajl_gen json, const struct timeline *timeline, const struct change_filter *filter,
                         size_t limit)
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
    struct watched_graph *watched = digests_watch(&exchange->server->digests, graph_of(exchange));
    if (watched == NULL) return error_no_memory(error);
    struct timeline *timeline = &watched->timeline;
    const size_t limit = question_limit(&exchange->inquiry.question, USUAL_LIMIT);
    if (limit > TIMELINE_LIMIT_MAX)
        return error_set(error, ACCRETE_BAD_SETTING, "the timeline's limit is at most %d",
                         TIMELINE_LIMIT_MAX);
    struct json_writer writer = {0};
    (void)pthread_mutex_lock(&timeline->digest.lock);
    enum accrete_status status = refresh(timeline, exchange, error);
    if (status == ACCRETE_OK) status = reply_start(&writer, &exchange->body, false, error);
    if (status == ACCRETE_OK) put_timeline(writer.generator, timeline, &exchange->filter, limit);
    (void)pthread_mutex_unlock(&timeline->digest.lock);
    json_writer_free(&writer);
    return status;
}
