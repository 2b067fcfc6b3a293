/* What all answers have in common, and the one about the whole graph. */
#include "answers/answers.h"

#include "codec/decimal.h"
#include "pipeline/position.h"
#include "support/error.h"

static enum accrete_status write_object(answer_function *function, struct inquiry *inquiry,
                                        struct accrete_error *error)
{
    inquiry->state = accrete_view_state(inquiry->view);
    const struct accrete_stats *stats = &inquiry->state.stats;
    put_object(inquiry->json, NULL);
    put_count(inquiry->json, "event", stats->events);
    put_count(inquiry->json, "seq", stats->changes);
    put_seconds(inquiry->json, "time", stats->clock_us, ACCRETE_NO_TIME);
    TRY(function(inquiry, error));
    yajl_gen_map_close(inquiry->json);
    return ACCRETE_OK;
}

enum accrete_status answer(struct accrete_viewer *viewer, answer_function *function, struct inquiry *inquiry,
                           struct buffer *out, struct accrete_error *error)
{
    struct json_writer writer = {0};
    inquiry->view = NULL;
    enum accrete_status status = reply_start(&writer, out, inquiry->indented, error);
    inquiry->json = writer.generator;
    if (status == ACCRETE_OK) status = accrete_view_open(viewer, &inquiry->view, error);
    if (status == ACCRETE_OK) status = write_object(function, inquiry, error);
    accrete_view_close(inquiry->view);
    json_writer_free(&writer);
    TRY(status);
    return out->failed ? error_no_memory(error) : ACCRETE_OK;
}

enum accrete_status answer_put_at(struct inquiry *inquiry, struct accrete_error *error)
{
    const struct accrete_view_state *state = &inquiry->state;
    if (state->stats.clock_us == ACCRETE_NO_TIME)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "no event in this store had a time, so it cannot answer for one");
    if (inquiry->question.at_us < state->kept_us) {
        char earliest[DECIMAL_MAX];
        decimal_write_millionths(earliest, state->kept_us);
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the store keeps its history only from time %s on (see --history)", earliest);
    }
    put_seconds(inquiry->json, "at", inquiry->question.at_us, ACCRETE_NO_TIME);
    return ACCRETE_OK;
}

static void put_settings(yajl_gen json, const struct accrete_settings *settings)
{
    put_object(json, "settings");
    put_text(json, "method", text_of(method_names[settings->method]));
    put_real(json, "alpha", settings->alpha);
    put_seconds(json, "time_scale", settings->time_scale_us, 0);
    put_text(json, "objective", text_of(objective_names[settings->objective]));
    put_real(json, "resolution", accrete_resolution(settings));
    put_count(json, "max_degree", (uint64_t)settings->max_degree);
    put_seconds(json, "window", settings->window_us, 0);
    put_truth(json, "directed", settings->directed);
    put_text(json, "repeats", text_of(repeats_names[settings->repeats]));
    put_truth(json, "unweighted", settings->unweighted);
    yajl_gen_map_close(json);
}

enum accrete_status answer_stats(struct inquiry *inquiry, struct accrete_error *error)
{
    (void)error;
    yajl_gen json = inquiry->json;
    const struct accrete_view_state *state = &inquiry->state;
    const struct accrete_stats *stats = &state->stats;
    const struct accrete_settings settings =
        state->store.commit > 0 ? state->store.settings : accrete_default_settings();
    put_count(json, "events", stats->events);
    put_count(json, "changes", stats->changes);
    put_count(json, "nodes", stats->nodes);
    put_count(json, "edges", stats->edges);
    put_count(json, "communities", stats->communities);
    put_real(json, "modularity", state->modularity);
    put_seconds(json, "clock", stats->clock_us, ACCRETE_NO_TIME);
    put_count(json, "moves", stats->moves);
    put_count(json, "self_loops", stats->self_loops);
    put_count(json, "absent_removals", stats->absent_removals);
    put_count(json, "expired", stats->expired);
    put_count(json, "skipped", position_skipped(state->store.position));
    put_settings(json, &settings);
    return ACCRETE_OK;
}
