/* `accrete query`: answers about a store, as JSON. */
#include "codec/decimal.h"
#include "commands.h"
#include "option_table.h"
#include "output.h"
#include "pipeline/pipeline.h"
#include "resume.h"
#include "state.h"
#include "support/error.h"

#include <float.h>
#include <stdio.h>
#include <yajl/yajl_gen.h>

static void put_word(yajl_gen json, const char *word)
{
    yajl_gen_string(json, (const unsigned char *)word, strlen(word));
}

static void put_count(yajl_gen json, const char *name, uint64_t count)
{
    put_word(json, name);
    yajl_gen_integer(json, (long long)count);
}

/* At DBL_DIG digits an option reads as it was typed: 0.7, and not 0.69999999999999996. */
static void put_real(yajl_gen json, const char *name, double value)
{
    char number[DECIMAL_MAX];
    put_word(json, name);
    yajl_gen_number(json, number, (size_t)snprintf(number, sizeof number, "%.*g", DBL_DIG, value));
}

static void put_seconds(yajl_gen json, const char *name, int64_t time_us, int64_t none)
{
    char number[DECIMAL_MAX];
    put_word(json, name);
    if (time_us == none)
        yajl_gen_null(json);
    else
        yajl_gen_number(json, number, decimal_write_millionths(number, time_us));
}

static void put_settings(yajl_gen json, struct accrete_settings settings)
{
    put_word(json, "settings");
    yajl_gen_map_open(json);
    put_word(json, "method");
    put_word(json, method_names[settings.method]);
    put_real(json, "alpha", settings.alpha);
    put_seconds(json, "time_scale", settings.time_scale_us, 0);
    put_real(json, "resolution", settings.resolution);
    put_seconds(json, "window", settings.window_us, 0);
    put_word(json, "directed");
    yajl_gen_bool(json, settings.directed);
    put_word(json, "repeats");
    put_word(json, repeats_names[settings.repeats]);
    put_word(json, "unweighted");
    yajl_gen_bool(json, settings.unweighted);
    yajl_gen_map_close(json);
}

static void put_stats(yajl_gen json, const struct state *state, uint64_t skipped)
{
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
    put_count(json, "skipped", skipped);
    put_settings(json, state_settings(state));
    yajl_gen_map_close(json);
}

static void append_json(void *context, const char *text, size_t length)
{
    buffer_append(context, text, length);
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

    yajl_gen json = yajl_gen_alloc(NULL);
    if (json == NULL) return error_no_memory(error);
    struct buffer answer = {0};
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    yajl_gen_config(json, yajl_gen_print_callback, append_json, &answer);
    put_stats(json, state, position.skipped);
    yajl_gen_free(json);
    const enum accrete_status status = output_flush(&answer, error);
    buffer_free(&answer);
    return status;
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
