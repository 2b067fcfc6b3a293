/* When a digest is made again, and the answers that are shared whole. */
#include "http/exchange.h"

#include "pipeline/clock.h"
#include "support/error.h"

#include <xxhash.h>

enum {
    REST_FACTOR = 30, /* Times the processor time that it took. */
    REST_LEAST_US = 500 * 1000,
    IDLE_US = 1900 * 1000, /* With no commit for this long, there is no engine to slow. */
    KEPT_BYTES_MAX = 1 << 20,
};

void digests_init(struct digests *digests)
{
    (void)pthread_mutex_init(&digests->map.digest.lock, NULL);
    (void)pthread_mutex_init(&digests->timeline.digest.lock, NULL);
    for (size_t i = 0; i < SHARED_ANSWERS; i++)
        (void)pthread_mutex_init(&digests->answers[i].digest.lock, NULL);
}

static void forget(struct shared_answer *shared)
{
    shared->digest.filled = false;
    buffer_free(&shared->question);
    buffer_free(&shared->answer);
}

void digests_free(struct digests *digests)
{
    forget(&digests->map);
    for (size_t i = 0; i < SHARED_ANSWERS; i++) forget(&digests->answers[i]);
    for (size_t ring = 0; ring < TIMELINE_RINGS; ring++)
        for (size_t i = 0; i < TIMELINE_LIMIT_MAX; i++) buffer_free(&digests->timeline.rings[ring][i].json);
}

enum accrete_status digest_refresh(struct digest *digest, bool pressing, digest_filler *fill, void *context,
                                   struct exchange *exchange, struct accrete_error *error)
{
    struct meter *meter = exchange->server->meter;
    const bool ended = meter != NULL && meter_read(meter).state == METER_ENDED;
    struct accrete_view_state state;
    TRY(read_state(exchange->server, &state, error));
    const int64_t now_us = monotonic_us();
    if (state.store.commit != digest->seen_commit) digest->seen_us = now_us;
    digest->seen_commit = state.store.commit;
    const bool resting = !ended && now_us < digest->due_us && now_us - digest->seen_us < IDLE_US;
    if (digest->filled && (digest->commit == state.store.commit || resting)) return ACCRETE_OK;

    const int64_t before_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    digest->filled = false;
    TRY(fill(exchange, context, error));
    int64_t rest_us = (clock_us(CLOCK_THREAD_CPUTIME_ID) - before_us) * REST_FACTOR;
    if (rest_us < REST_LEAST_US) rest_us = pressing ? 0 : REST_LEAST_US;
    digest->filled = true;
    digest->commit = state.store.commit;
    digest->due_us = monotonic_us() + rest_us;
    return ACCRETE_OK;
}

static enum accrete_status fill_answer(struct exchange *exchange, void *context, struct accrete_error *error)
{
    struct shared_answer *shared = context;
    buffer_clear(&shared->answer);
    return answer(exchange->server->viewer, exchange->answer, &exchange->inquiry, &shared->answer, error);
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
    return share(exchange, &exchange->server->digests.map, text_of(""), false, error);
}

enum accrete_status route_shared(struct exchange *exchange, struct accrete_error *error)
{
    const struct accrete_text question = buffer_text(&exchange->wording);
    const size_t place = XXH3_64bits(question.bytes, question.length) % SHARED_ANSWERS;
    return share(exchange, &exchange->server->digests.answers[place], question, true, error);
}
