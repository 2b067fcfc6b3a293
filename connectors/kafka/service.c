/* An instance: a member of the group, with a post for each shard that it tells how things stand. */
#include "kafka/service.h"

#include "kafka/backlog.h"
#include "kafka/group.h"
#include "kafka/input.h"
#include "kafka/names.h"
#include "kafka/post.h"
#include "kafka/shard_topics.h"

#include <stdlib.h>
#include <unistd.h>

enum { POLL_MS = 10, DISMISS_POLL_US = 1000 };

struct instance {
    struct kafka_names names;
    struct kafka_crew crew;
    struct kafka_group group;
    struct kafka_backlog backlog;
    struct kafka_post **posts;
    int32_t post_count;
    uint64_t told; /* The assignment that was last logged. */
};

/* Without a changelog no other instance could take over, so there is no group. The newest start fences. */
static enum accrete_status serve_alone(const struct kafka_context *context,
                                       const struct kafka_service *service, struct accrete_error *error)
{
    struct kafka_client consumer;
    struct kafka_tenure tenure = {
        .context = context, .service = service, .store = service->store, .consumer = &consumer};
    enum accrete_status status = kafka_consumer_open(&consumer, context, context->options->group, error);
    if (status == ACCRETE_OK) status = kafka_tenure_run(&tenure, error);
    kafka_client_close(&consumer);
    /* Told to stop while it was still waiting for the brokers. */
    if (status == ACCRETE_FAILED && !tenure.has_run && atomic_load(context->stop)) status = ACCRETE_OK;
    return status;
}

static enum accrete_status add_posts(struct instance *instance, int32_t count, struct accrete_error *error)
{
    if (count <= instance->post_count) return ACCRETE_OK;
    struct kafka_post **posts =
        (struct kafka_post **)realloc((void *)instance->posts, (size_t)count * sizeof(void *));
    if (!posts) return error_no_memory(error);
    instance->posts = posts;
    struct kafka_context context = instance->names.context;
    context.shards = count;
    context.names_shard = instance->crew.homes != NULL;
    for (context.shard = instance->post_count; context.shard < count; context.shard++) {
        struct kafka_post *post = malloc(sizeof *post);
        if (!post) return error_no_memory(error);
        const enum accrete_status status = kafka_post_start(post, &instance->crew, &context, error);
        if (status != ACCRETE_OK) {
            free(post);
            return status;
        }
        posts[instance->post_count++] = post;
    }
    return ACCRETE_OK;
}

static enum accrete_status note_assignment(struct instance *instance, struct kafka_span range,
                                           struct accrete_error *error)
{
    instance->told = instance->group.assignments;
    if (!instance->crew.homes) return ACCRETE_OK;
    const struct kafka_context *context = &instance->names.context;
    meter_set_state(instance->crew.service->meter, range.end > 0 ? METER_RUNNING : METER_STANDBY);
    if (range.end <= 0) {
        kafka_log(context, "other instances have all the shards; standing by");
        atomic_store(&instance->crew.is_up, true);
        return ACCRETE_OK;
    }
    kafka_log(context, "this instance has shards %d to %d", (int)range.first, (int)range.end - 1);
    return add_posts(instance, (int32_t)range.end, error);
}

/* *is_over: a post has failed, or all that have work have reached the end of it. */
static enum accrete_status tell_posts(struct instance *instance, bool *is_over, struct accrete_error *error)
{
    const struct kafka_group *group = &instance->group;
    const struct kafka_span range = group->assigned;
    if (group->assignments != instance->told) TRY(note_assignment(instance, range, error));
    bool failed = false;
    bool finished = group->settled && instance->names.options.exit_at_end;
    for (int32_t shard = 0; shard < instance->post_count; shard++) {
        struct kafka_post *post = instance->posts[shard];
        const bool assigned = shard >= range.first && shard < range.end;
        kafka_post_tell(post, assigned, group->settled, group->assignments);
        const bool ended = atomic_load(&post->ended);
        failed |= ended && post->status != ACCRETE_OK;
        finished &= ended || (instance->crew.homes && !assigned);
    }
    *is_over = failed || finished;
    /* A shard may be dealt to an instance that is just leaving, so the longest-serving one stays for all. */
    if (finished && !failed && instance->crew.homes && range.first == 0 && range.end > 0)
        return kafka_backlog_is_done(&instance->backlog, &instance->names.context, (int32_t)range.end,
                                     is_over, error);
    return ACCRETE_OK;
}

static enum accrete_status start(struct instance *instance, struct accrete_error *error)
{
    struct kafka_context *context = &instance->names.context;
    const struct kafka_service *service = instance->crew.service;
    if (service->store) TRY(kafka_input_screen(context, accrete_store_state(service->store), error));
    if (service->folder) {
        TRY(kafka_shard_topics_prepare(context, error));
        TRY(kafka_homes_open(context, &instance->crew.homes, error));
    }
    TRY(add_posts(instance, context->shards, error));
    return kafka_group_join(&instance->group, context, service->directory, error);
}

static enum accrete_status serve(struct instance *instance, struct accrete_error *error)
{
    const atomic_bool *stop = instance->names.context.stop;
    const enum accrete_status status = start(instance, error);
    if (status != ACCRETE_OK) return status == ACCRETE_FAILED && atomic_load(stop) ? ACCRETE_OK : status;
    for (bool is_over = false; !is_over && !atomic_load(stop);) {
        TRY(kafka_group_poll(&instance->group, POLL_MS, error));
        TRY(tell_posts(instance, &is_over, error));
    }
    return ACCRETE_OK;
}

/* The posts publish what they have applied before the group hears of it, so a successor finds it all. */
static enum accrete_status dismiss(struct instance *instance, enum accrete_status status,
                                   struct kafka_tally *tally, struct accrete_error *error)
{
    atomic_store(&instance->crew.quitting, true);
    for (bool all_ended = false; !all_ended;) {
        all_ended = true;
        for (int32_t shard = 0; shard < instance->post_count; shard++) {
            kafka_post_dismiss(instance->posts[shard]);
            all_ended &= atomic_load(&instance->posts[shard]->ended);
        }
        if (!all_ended) usleep(DISMISS_POLL_US);
    }
    for (int32_t shard = 0; shard < instance->post_count; shard++) {
        struct kafka_post *post = instance->posts[shard];
        kafka_post_join(post);
        if (status == ACCRETE_OK && (status = post->status) != ACCRETE_OK) *error = post->error;
        tally->events += post->tally.events;
        tally->changes += post->tally.changes;
        tally->rejected += post->tally.rejected;
        free(post);
    }
    free((void *)instance->posts);
    kafka_group_leave(&instance->group);
    kafka_backlog_close(&instance->backlog);
    kafka_homes_close(instance->crew.homes);
    return status;
}

enum accrete_status kafka_serve(const struct kafka_context *context, const struct kafka_service *service,
                                struct kafka_tally *tally, struct accrete_error *error)
{
    struct instance instance = {.crew.service = service};
    *tally = (struct kafka_tally){0};
    TRY(kafka_names_choose(&instance.names, context, error));
    if (context->options->no_changelog) return serve_alone(&instance.names.context, service, error);
    return dismiss(&instance, serve(&instance, error), tally, error);
}
