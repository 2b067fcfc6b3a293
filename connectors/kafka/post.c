#include "kafka/post.h"

#include "kafka/aside.h"
#include "kafka/input.h"
#include "kafka/readiness.h"

#include <inttypes.h>

enum {
    FOLLOW_MS = 100, /* A standby looks for new entries this often. */
    COUNT_MS = 500,  /* And at the input, which takes a request for each partition. */
    RETRY_MS = 1000,
    IDLE_MS = 10 * 1000,
    ASIDE_S = 600, /* A shard that has left is kept this long, in case it comes back. */
    /* So many failures in a row, under one assignment and with no long tenure between, do not pass. */
    FAILURES_MAX = 5,
    LONG_TENURE_MS = 60 * 1000,
};

/* The thread's own. */
struct duty {
    struct kafka_post *post;
    struct kafka_context following; /* A standby goes on following when it is told to halt. */
    struct kafka_client consumer;
    struct kafka_follower follower;
    struct kafka_readiness readiness;
    struct accrete_store *store;
    bool stands_by, awaits_mending, keeps_old_store;
    bool lost_to_another; /* The last failure. */
    bool has_rival;       /* The last tenure ended so. */
    bool may_pass;
    int failures;
    uint64_t failed_under;
    int64_t counted_ms;
};

static bool is_quitting(const struct kafka_post *post)
{
    return atomic_load(&post->crew->quitting);
}

/* The group has given it to another instance. */
static bool is_elsewhere(const struct kafka_post *post)
{
    return atomic_load(&post->assignments) > 0 && !atomic_load(&post->assigned);
}

static void await_news(struct kafka_post *post, int timeout_ms)
{
    const struct timespec deadline = timespec_of_us(monotonic_us() + INT64_C(1000) * timeout_ms);
    (void)sem_clockwait(&post->news, CLOCK_MONOTONIC, &deadline);
    while (sem_trywait(&post->news) == 0) continue;
}

static enum accrete_status open_consumer(struct duty *duty, struct accrete_error *error)
{
    if (duty->consumer.handle) return ACCRETE_OK;
    const enum accrete_status status =
        kafka_consumer_open(&duty->consumer, &duty->following, duty->following.options->group, error);
    if (status != ACCRETE_OK) kafka_client_close(&duty->consumer);
    return status;
}

static void forget_place(struct duty *duty)
{
    kafka_follower_close(&duty->follower);
    duty->follower = (struct kafka_follower){
        .consumer = &duty->consumer, .partition = duty->following.shard, .store = duty->store};
}

static enum accrete_status follow(struct duty *duty, struct accrete_error *error)
{
    const struct accrete_store_state before = accrete_store_state(duty->store);
    const bool was_in_step = duty->follower.in_step;
    const int64_t began_ms = kafka_now_ms();
    TRY(open_consumer(duty, error));
    TRY(kafka_follower_catch_up(&duty->follower, error));
    const uint64_t commit = accrete_store_state(duty->store).commit;
    if (!was_in_step && commit > before.commit)
        kafka_log(&duty->following,
                  "restored commits %" PRIu64 " to %" PRIu64 " from the changelog in %.2f s",
                  before.commit + 1, commit, (double)(kafka_now_ms() - began_ms) / 1000);
    struct accrete_settings settings;
    return kafka_tenure_settings(duty->post->crew->service, duty->store, &settings, error);
}

static enum accrete_status own(struct duty *duty, struct accrete_error *error)
{
    struct kafka_post *post = duty->post;
    struct kafka_crew *crew = post->crew;
    const uint64_t logged = duty->follower.log.last.commit;
    struct kafka_tenure tenure = {.context = &post->context,
                                  .service = crew->service,
                                  .store = duty->store,
                                  .engine = kafka_readiness_take(&duty->readiness, duty->store),
                                  .consumer = &duty->consumer,
                                  .may_fence = &post->may_fence,
                                  .has_followed = logged > 0 && (duty->stands_by || duty->has_rival),
                                  .homes = crew->homes,
                                  .began = &crew->is_up};
    if (duty->stands_by) kafka_log(&post->context, "taking the graph over");
    duty->stands_by = false;
    forget_place(duty);
    const int64_t began_ms = kafka_now_ms();
    const enum accrete_status status = kafka_tenure_run(&tenure, error);
    if (kafka_now_ms() - began_ms > LONG_TENURE_MS) duty->failures = 0;
    post->tally.events += tenure.tally.events;
    post->tally.changes += tenure.tally.changes;
    post->tally.rejected += tenure.tally.rejected;
    duty->lost_to_another = tenure.superseded;
    if (status == ACCRETE_BAD_INPUT && !tenure.has_run && !tenure.has_followed) {
        /* The predecessor may have published between the two looks, and a commit shows in each topic at a
         * slightly different moment. */
        struct accrete_error ignored;
        await_news(post, FOLLOW_MS);
        duty->lost_to_another |=
            follow(duty, &ignored) == ACCRETE_OK && duty->follower.log.last.commit > logged;
    }
    duty->has_rival = duty->lost_to_another;
    duty->may_pass = !tenure.has_run;
    if (status == ACCRETE_OK && !atomic_load(&post->halt)) atomic_store(&post->finished, true);
    return status;
}

static enum accrete_status stand_by(struct duty *duty, struct accrete_error *error)
{
    struct kafka_post *post = duty->post;
    struct meter *meter = post->crew->service->meter;
    if (!duty->stands_by) kafka_log(&post->context, "another instance runs the graph; standing by");
    duty->stands_by = true;
    duty->failures = 0;
    atomic_store(&post->crew->is_up, true);
    meter_set_state(meter, METER_STANDBY);
    if (kafka_now_ms() - duty->counted_ms < COUNT_MS) return ACCRETE_OK;
    duty->counted_ms = kafka_now_ms();
    uint64_t unread = 0;
    const struct accrete_store_state state = accrete_store_state(duty->store);
    TRY(kafka_input_unread(&duty->consumer, state, &unread, error));
    meter_note_read(meter, 0, unread, -1, monotonic_us());
    /* What only this store has read is not done until somebody has published it. */
    if (post->context.options->exit_at_end && unread == 0 && state.released == state.commit)
        atomic_store(&post->finished, true);
    kafka_readiness_note(&duty->readiness, duty->store, unread > 0);
    return ACCRETE_OK;
}

static enum accrete_status await_mending(struct duty *duty)
{
    if (!duty->awaits_mending)
        kafka_log(&duty->following,
                  "the changelog has lost records; any instance that runs the graph will write it anew");
    duty->awaits_mending = true;
    await_news(duty->post, RETRY_MS);
    return ACCRETE_OK;
}

static enum accrete_status serve_single(struct duty *duty, struct accrete_error *error)
{
    struct kafka_post *post = duty->post;
    const bool is_owner = atomic_load(&post->may_fence);
    const enum accrete_status status = follow(duty, error);
    if (status != ACCRETE_OK && duty->follower.broken && !is_owner) return await_mending(duty);
    TRY(status);
    duty->awaits_mending = false;
    if (is_owner && atomic_load(&post->may_fence) && !atomic_load(&post->halt)) {
        meter_note_read(post->crew->service->meter, 0, 0, -1, 0);
        return own(duty, error);
    }
    if (is_elsewhere(post)) TRY(stand_by(duty, error));
    if (!is_owner) await_news(post, FOLLOW_MS);
    return ACCRETE_OK;
}

static void remove_old_store(struct duty *duty)
{
    const struct kafka_crew *crew = duty->post->crew;
    struct kafka_context context = duty->following;
    context.stop = &crew->quitting; /* A post whose shard is elsewhere is always told to halt. */
    struct accrete_error error;
    const bool is_kept = kafka_aside_remove(&context, crew->service->folder, &error) != ACCRETE_OK;
    if (is_kept && !duty->keeps_old_store && !is_quitting(duty->post))
        kafka_log(&context, "its old store is kept: %s", error.message);
    duty->keeps_old_store = is_kept;
}

static enum accrete_status keep_aside(struct duty *duty, struct accrete_error *error)
{
    struct kafka_post *post = duty->post;
    struct shard_folder *folder = post->crew->service->folder;
    if (is_elsewhere(post)) {
        TRY(shard_folder_set_aside(folder, post->context.shard, error));
        if (shard_folder_aside_s(folder, post->context.shard) > ASIDE_S) remove_old_store(duty);
    }
    await_news(post, IDLE_MS);
    return ACCRETE_OK;
}

static enum accrete_status serve_shard(struct duty *duty, struct accrete_error *error)
{
    struct kafka_post *post = duty->post;
    const struct kafka_service *service = post->crew->service;
    if (!atomic_load(&post->may_fence)) return keep_aside(duty, error);
    TRY(shard_folder_take(service->folder, post->context.shard, &duty->store, error));
    accrete_store_keep_history(duty->store, service->history_bytes);
    forget_place(duty);
    enum accrete_status status = follow(duty, error);
    if (status == ACCRETE_OK && atomic_load(&post->may_fence) && !atomic_load(&post->halt))
        status = own(duty, error);
    kafka_client_close(&duty->consumer);
    shard_folder_put_back(service->folder, post->context.shard);
    return status;
}

/* Whether to go on after a failure. */
static bool gets_over(struct duty *duty, enum accrete_status status, struct accrete_error *error)
{
    struct kafka_post *post = duty->post;
    const uint64_t assignments = atomic_load(&post->assignments);
    if (assignments != duty->failed_under) duty->failures = 0;
    duty->failed_under = assignments;
    const bool may_pass = status == ACCRETE_FAILED && duty->may_pass;
    /* Told to stop while it was still waiting for the brokers, or had nothing left to publish. */
    if (is_quitting(post)) return may_pass || duty->lost_to_another;
    const bool is_leaving = atomic_load(&post->halt) && !duty->stands_by;
    if (!duty->lost_to_another &&
        !(is_leaving ? status == ACCRETE_FAILED : may_pass && atomic_load(&post->crew->is_up)))
        return false;
    /* While the group is unsettled the brokers may be down, and a standby waits for them as an owner does. */
    if (!is_leaving && atomic_load(&post->may_fence) && ++duty->failures == FAILURES_MAX) {
        if (duty->lost_to_another)
            error_format(error, "%s. Instances with one output topic must have one --group", error->message);
        return false;
    }
    if (is_leaving && may_pass && post->crew->homes)
        kafka_log(&post->context, "it went to another instance while it was starting");
    else
        kafka_log(&post->context, "%s%s", error->message,
                  duty->lost_to_another || is_leaving ? "" : ". Trying again");
    /* The first time, the other is most likely the predecessor, which published after the look. */
    if (!duty->lost_to_another || !duty->may_pass || duty->failures > 1) await_news(post, RETRY_MS);
    return true;
}

static void *post_main(void *argument)
{
    struct kafka_post *post = argument;
    struct duty duty = {.post = post, .following = post->context, .store = post->crew->service->store};
    const bool is_single = duty.store != NULL;
    if (is_single) duty.following.stop = &post->crew->quitting;
    forget_place(&duty);
    while (!is_quitting(post) && !atomic_load(&post->finished)) {
        atomic_store(&post->halt, false);
        duty.lost_to_another = false;
        duty.may_pass = true;
        post->status = is_single ? serve_single(&duty, &post->error) : serve_shard(&duty, &post->error);
        if (post->status != ACCRETE_OK && !gets_over(&duty, post->status, &post->error)) break;
        post->status = ACCRETE_OK;
    }
    accrete_destroy(duty.readiness.engine);
    kafka_follower_close(&duty.follower);
    kafka_client_close(&duty.consumer);
    if (post->status != ACCRETE_OK && !is_single)
        error_format(&post->error, "shard %d: %s", post->context.shard, post->error.message);
    atomic_store(&post->ended, true);
    return NULL;
}

enum accrete_status kafka_post_start(struct kafka_post *post, struct kafka_crew *crew,
                                     const struct kafka_context *context, struct accrete_error *error)
{
    *post = (struct kafka_post){.crew = crew, .context = *context};
    post->context.stop = &post->halt;
    (void)sem_init(&post->news, 0, 0);
    const int code = pthread_create(&post->thread, NULL, post_main, post);
    return code == 0 ? ACCRETE_OK
                     : error_set(error, ACCRETE_FAILED, "cannot start a thread: %s", strerror(code));
}

/* `halt` is set again and again, so the post may clear it at any moment. */
void kafka_post_tell(struct kafka_post *post, bool assigned, bool settled, uint64_t assignments)
{
    atomic_store(&post->assigned, assigned);
    const bool could_fence = atomic_exchange(&post->may_fence, assigned && settled);
    if (!assigned && assignments > 0) atomic_store(&post->halt, true);
    const bool is_news = atomic_exchange(&post->assignments, assignments) != assignments;
    if (is_news || could_fence != (assigned && settled)) (void)sem_post(&post->news);
}

void kafka_post_dismiss(struct kafka_post *post)
{
    atomic_store(&post->may_fence, false);
    atomic_store(&post->halt, true);
    (void)sem_post(&post->news);
}

void kafka_post_join(struct kafka_post *post)
{
    (void)pthread_join(post->thread, NULL);
    (void)sem_destroy(&post->news);
}
