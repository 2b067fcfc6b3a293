/* What all answers have in common, and the one about the whole graph. */
#include "answers/answers.h"

#include "answers/graphs.h"
#include "answers/summary.h"
#include "codec/decimal.h"
#include "pipeline/position.h"
#include "support/error.h"

void answer_put_position(yajl_gen json, const struct accrete_stats *stats)
{
    put_count(json, "event", stats->events);
    put_count(json, "seq", stats->changes);
    put_seconds(json, "time", stats->clock_us, ACCRETE_NO_TIME);
}

static enum accrete_status write_object(answer_function *function, struct inquiry *inquiry,
                                        struct accrete_error *error)
{
    put_object(inquiry->json, NULL);
    if (inquiry->view != NULL) answer_put_position(inquiry->json, &inquiry->state.stats);
    TRY(function(inquiry, error));
    yajl_gen_map_close(inquiry->json);
    return ACCRETE_OK;
}

enum accrete_status answer_plainly(answer_function *function, struct inquiry *inquiry, struct buffer *out,
                                   struct accrete_error *error)
{
    struct json_writer writer = {0};
    enum accrete_status status = reply_start(&writer, out, inquiry->indented, error);
    inquiry->json = writer.generator;
    if (status == ACCRETE_OK) status = write_object(function, inquiry, error);
    json_writer_free(&writer);
    TRY(status);
    return out->failed ? error_no_memory(error) : ACCRETE_OK;
}

enum accrete_status answer(answer_function *function, struct inquiry *inquiry, struct buffer *out,
                           struct accrete_error *error)
{
    if (source_is_many(&inquiry->source))
        return answer_plainly(function == answer_stats ? answer_totals : function, inquiry, out, error);
    TRY(source_open_view(&inquiry->source, &inquiry->view, error));
    inquiry->state = accrete_view_state(inquiry->view);
    const enum accrete_status status = answer_plainly(function, inquiry, out, error);
    source_close_view(&inquiry->source, inquiry->view);
    inquiry->view = NULL;
    return status;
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

void put_settings(yajl_gen json, const struct accrete_settings *settings)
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

void put_sizes(yajl_gen json, const struct accrete_stats *stats)
{
    put_count(json, "events", stats->events);
    put_count(json, "changes", stats->changes);
    put_count(json, "nodes", stats->nodes);
    put_count(json, "edges", stats->edges);
    put_count(json, "communities", stats->communities);
}

void put_tallies(yajl_gen json, const struct accrete_stats *stats)
{
    put_count(json, "moves", stats->moves);
    put_count(json, "self_loops", stats->self_loops);
    put_count(json, "absent_removals", stats->absent_removals);
    put_count(json, "expired", stats->expired);
}

enum accrete_status answer_stats(struct inquiry *inquiry, struct accrete_error *error)
{
    (void)error;
    yajl_gen json = inquiry->json;
    const struct accrete_view_state *state = &inquiry->state;
    put_sizes(json, &state->stats);
    put_real(json, "modularity", state->modularity);
    put_seconds(json, "clock", state->stats.clock_us, ACCRETE_NO_TIME);
    put_tallies(json, &state->stats);
    put_count(json, "skipped", inquiry->source.folder == NULL ? position_skipped(state->store.position) : 0);
    put_settings(json, &state->store.settings);
    return ACCRETE_OK;
}
