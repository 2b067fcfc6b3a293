/* `accrete query`: answers about a store, as JSON. */
#include "answer.h"
#include "commands.h"
#include "option_table.h"
#include "pipeline/pipeline.h"
#include "resume.h"
#include "state.h"
#include "support/error.h"

struct stored_stats {
    const struct state *state;
    uint64_t skipped;
};

static void put_settings(yajl_gen json, struct accrete_settings settings)
{
    put_word(json, "settings");
    yajl_gen_map_open(json);
    put_word(json, "method");
    put_word(json, method_names[settings.method]);
    put_real(json, "alpha", settings.alpha);
    put_seconds(json, "time_scale", settings.time_scale_us, 0);
    put_word(json, "objective");
    put_word(json, objective_names[settings.objective]);
    put_real(json, "resolution", accrete_resolution(&settings));
    put_real(json, "max_degree", (double)settings.max_degree);
    put_seconds(json, "window", settings.window_us, 0);
    put_word(json, "directed");
    yajl_gen_bool(json, settings.directed);
    put_word(json, "repeats");
    put_word(json, repeats_names[settings.repeats]);
    put_word(json, "unweighted");
    yajl_gen_bool(json, settings.unweighted);
    yajl_gen_map_close(json);
}

static void put_stats(yajl_gen json, const void *context)
{
    const struct stored_stats *stored = context;
    const struct state *state = stored->state;
    const struct accrete_stats stats = accrete_stats(state->engine);
    yajl_gen_map_open(json);
    put_count(json, "events", stats.events);
    put_count(json, "changes", stats.changes);
    put_count(json, "nodes", stats.nodes);
    put_count(json, "edges", stats.edges);
    put_count(json, "communities", stats.communities);
    put_real(json, "modularity", accrete_modularity(state->engine));
    put_seconds(json, "clock", stats.clock_us, ACCRETE_NO_TIME);
    put_count(json, "self_loops", stats.self_loops);
    put_count(json, "absent_removals", stats.absent_removals);
    put_count(json, "expired", stats.expired);
    put_count(json, "skipped", stored->skipped);
    put_settings(json, state_settings(state));
    yajl_gen_map_close(json);
}

static enum accrete_status print_stats(struct state *state, const struct options *options,
                                       struct accrete_error *error)
{
    TRY(state_open(state, options, ACCRETE_READ, error));
    TRY(state_load(state, options, error));
    const struct accrete_text stored = accrete_store_state(state->store).position;
    struct trace_position position = {0};
    if (stored.length > 0 && stored.bytes[0] == POSITION_TRACE)
        TRY(trace_position_read(state->store, options->store, &position, error));

    return answer_print(put_stats, &(struct stored_stats){state, position.skipped}, error);
}

enum accrete_status command_query(const struct options *options, struct accrete_error *error)
{
    if (strcmp(options->operand, "stats") != 0)
        return error_set(error, ACCRETE_BAD_SETTING, "query expects stats, not %s",
                         quote(text_of(options->operand)).text);
    struct state state;
    const enum accrete_status status = print_stats(&state, options, error);
    state_close(&state);
    return status;
}
