/* When a digest is made again, and the answers that are shared whole. */
#include "http/exchange.h"

#include "pipeline/clock.h"
#include "support/error.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    REST_FACTOR = 30, /* Times the processor time that it took. */
    REST_LEAST_US = 500 * 1000,
    IDLE_US = 1900 * 1000, /* With no commit for this long, there is no engine to slow. */
    KEPT_BYTES_MAX = 1 << 20,
};

void digests_init(struct digests *digests)
{
    (void)pthread_mutex_init(&digests->watched_lock, NULL);
    (void)pthread_mutex_init(&digests->census.digest.lock, NULL);
    for (size_t i = 0; i < SHARED_ANSWERS; i++)
        (void)pthread_mutex_init(&digests->answers[i].digest.lock, NULL);
}

static void forget(struct shared_answer *shared)
{
    shared->digest.filled = false;
    buffer_free(&shared->question);
    buffer_free(&shared->answer);
}

static struct watched_graph *make_watched(void)
{
    struct watched_graph *watched = calloc(1, sizeof *watched);
    if (watched == NULL) return NULL;
    (void)pthread_mutex_init(&watched->map.digest.lock, NULL);
    (void)pthread_mutex_init(&watched->timeline.digest.lock, NULL);
    return watched;
}

static void free_watched(struct watched_graph *watched)
{
    forget(&watched->map);
    buffer_free(&watched->timeline.graph);
    for (size_t ring = 0; ring < TIMELINE_RINGS; ring++)
        for (size_t i = 0; i < TIMELINE_LIMIT_MAX; i++) buffer_free(&watched->timeline.rings[ring][i].json);
    free(watched);
}

void digests_free(struct digests *digests)
{
    for (size_t i = 0; i < SHARED_ANSWERS; i++) forget(&digests->answers[i]);
    for (size_t i = 0; i < WATCHED_GRAPHS && digests->watched[i] != NULL; i++)
        free_watched(digests->watched[i]);
}

static struct watched_graph **place_for(struct digests *digests, uint64_t name_hash)
{
    struct watched_graph **oldest = digests->watched;
    for (struct watched_graph **place = oldest; place < digests->watched + WATCHED_GRAPHS; place++) {
        if (*place == NULL || (*place)->name_hash == name_hash) return place;
        if ((*place)->last_use < (*oldest)->last_use) oldest = place;
    }
    return oldest;
}

struct watched_graph *digests_watch(struct digests *digests, struct accrete_text name)
{
    const uint64_t name_hash = XXH3_64bits(name.bytes, name.length);
    (void)pthread_mutex_lock(&digests->watched_lock);
    struct watched_graph **place = place_for(digests, name_hash);
    if (*place == NULL) *place = make_watched();
    struct watched_graph *watched = *place;
    if (watched != NULL) {
        watched->name_hash = name_hash;
        watched->last_use = ++digests->uses;
    }
    (void)pthread_mutex_unlock(&digests->watched_lock);
    return watched;
}

/* A commit's number is not enough: one that is undone at a takeover gives its number to another. */
static uint64_t version_of(const struct accrete_view *view, uint64_t seed)
{
    const struct accrete_view_state state = accrete_view_state(view);
    const uint64_t marks[] = {state.store.commit, state.store.seq, state.released_seq, state.stats.events,
                              real_to_number(state.modularity)};
    return XXH3_64bits_withSeed(state.store.position.bytes, state.store.position.length,
                                XXH3_64bits_withSeed(marks, sizeof marks, seed));
}

static enum accrete_status add_version(void *context, int32_t shard, struct accrete_viewer *viewer,
                                       struct accrete_error *error)
{
    uint64_t *version = context;
    *version = XXH3_64bits_withSeed(&shard, sizeof shard, *version);
    struct accrete_view *root = NULL;
    if (viewer != NULL && accrete_view_open(viewer, &root, error) == ACCRETE_OK)
        *version = version_of(root, *version);
    accrete_view_close(root);
    return ACCRETE_OK;
}

static enum accrete_status read_version(struct graph_source *source, uint64_t *version,
                                        struct accrete_error *error)
{
    *version = 0;
    if (source_is_many(source)) return source_each_shard(source, add_version, version, error);
    struct accrete_view *view = NULL;
    TRY(source_open_view(source, &view, error));
    *version = version_of(view, 0);
    source_close_view(source, view);
    return ACCRETE_OK;
}

enum accrete_status digest_refresh(struct digest *digest, bool pressing, digest_filler *fill, void *context,
                                   struct exchange *exchange, struct accrete_error *error)
{
    struct meter *meter = exchange->server->meter;
    const bool ended = meter != NULL && meter_read(meter).state == METER_ENDED;
    uint64_t version = 0;
    TRY(read_version(&exchange->inquiry.source, &version, error));
    const int64_t now_us = monotonic_us();
    if (version != digest->seen_version) digest->seen_us = now_us;
    digest->seen_version = version;
    const bool resting = !ended && now_us < digest->due_us && now_us - digest->seen_us < IDLE_US;
    if (digest->filled && (digest->version == version || resting)) return ACCRETE_OK;

    const int64_t before_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    digest->filled = false;
    TRY(fill(exchange, context, error));
    int64_t rest_us = (clock_us(CLOCK_THREAD_CPUTIME_ID) - before_us) * REST_FACTOR;
    if (rest_us < REST_LEAST_US) rest_us = pressing ? 0 : REST_LEAST_US;
    digest->filled = true;
    digest->version = version;
    digest->due_us = monotonic_us() + rest_us;
    return ACCRETE_OK;
}

static enum accrete_status fill_census(struct exchange *exchange, void *context, struct accrete_error *error)
{
    return census_take(&exchange->inquiry.source, context, error);
}

enum accrete_status digests_census(struct exchange *exchange, struct census *census,
                                   struct accrete_error *error)
{
    struct shared_census *shared = &exchange->server->digests.census;
    (void)pthread_mutex_lock(&shared->digest.lock);
    const enum accrete_status status =
        digest_refresh(&shared->digest, true, fill_census, &shared->census, exchange, error);
    *census = shared->census;
    (void)pthread_mutex_unlock(&shared->digest.lock);
    return status;
}

static enum accrete_status fill_answer(struct exchange *exchange, void *context, struct accrete_error *error)
{
    struct shared_answer *shared = context;
    buffer_clear(&shared->answer);
    return answer(exchange->answer, &exchange->inquiry, &shared->answer, error);
}

static enum accrete_status share(struct exchange *exchange, struct shared_answer *shared,
                                 struct accrete_text question, bool pressing, struct accrete_error *error)
{
    (void)pthread_mutex_lock(&shared->digest.lock);
    if (!text_equal(question, buffer_text(&shared->question))) {
        forget(shared);
        buffer_append(&shared->question, question.bytes, question.length);
    }
    const enum accrete_status status =
        digest_refresh(&shared->digest, pressing, fill_answer, shared, exchange, error);
    buffer_append(&exchange->body, shared->answer.bytes, shared->answer.length);
    if (shared->answer.length > KEPT_BYTES_MAX) forget(shared);
    (void)pthread_mutex_unlock(&shared->digest.lock);
    return status;
}

enum accrete_status route_map(struct exchange *exchange, struct accrete_error *error)
{
    const struct accrete_text name = graph_of(exchange);
    struct watched_graph *watched = digests_watch(&exchange->server->digests, name);
    if (watched == NULL) return error_no_memory(error);
    return share(exchange, &watched->map, name, false, error);
}

enum accrete_status route_shared(struct exchange *exchange, struct accrete_error *error)
{
    const struct accrete_text question = buffer_text(&exchange->wording);
    const size_t place = XXH3_64bits(question.bytes, question.length) % SHARED_ANSWERS;
    return share(exchange, &exchange->server->digests.answers[place], question, true, error);
}
