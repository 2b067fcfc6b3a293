/* Opening the store and loading the engine as the options say. */
#include "state.h"

#include "support/error.h"

static enum accrete_status refuse_shard(const struct options *options, struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_SETTING,
                     "store %s is one shard of `run --graph-per-key`; to read its graphs, give --store the "
                     "folder that holds it",
                     options->store);
}

static enum accrete_status refuse_graph(const struct options *options, struct accrete_error *error)
{
    return error_set(
        error, ACCRETE_BAD_SETTING,
        "--graph is for the many graphs of `run --graph-per-key`, and store %s is for a single one",
        options->store);
}

static enum accrete_status open_single(struct accrete_store **store, const struct options *options,
                                       enum accrete_access access, struct accrete_error *error)
{
    /* First, since a writer would make a store. */
    if (shard_folder_holds(options->store)) return refuse_shard(options, error);
    TRY(accrete_store_open(options->store, access, store, error));
    if (store_is_shard(*store)) return refuse_shard(options, error);
    /* To a writer, --graph names what it takes from a trace. */
    return access == ACCRETE_READ && options->graph != NULL ? refuse_graph(options, error) : ACCRETE_OK;
}

/* Only a store tells its kind. Other faults are left to the viewer, which can wait out a restore. */
static enum accrete_status open_viewer(struct accrete_viewer **viewer, const struct options *options,
                                       struct accrete_error *error)
{
    struct accrete_store *store = NULL;
    const enum accrete_status status = open_single(&store, options, ACCRETE_READ, error);
    accrete_store_close(store);
    if (status == ACCRETE_BAD_SETTING) return status;
    TRY(accrete_viewer_open(options->store, viewer, error));
    return options->graph != NULL ? refuse_graph(options, error) : ACCRETE_OK;
}

enum accrete_status state_open_source(struct graph_source *source, const struct options *options, bool or_all,
                                      struct accrete_error *error)
{
    source->name = options->graph;
    if (!shard_folder_exists(options->store)) return open_viewer(&source->viewer, options, error);
    if (options->graph == NULL && !or_all)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "store %s holds many graphs: give --graph NAME (`accrete query graphs` lists them)",
                         options->store);
    return shard_folder_open(options->store, ACCRETE_READ, &source->folder, error);
}

void state_close_source(struct graph_source *source)
{
    accrete_viewer_close(source->viewer);
    shard_folder_close(source->folder);
    *source = (struct graph_source){0};
}

static enum accrete_status open_named(struct accrete_store **store, const struct options *options,
                                      struct accrete_error *error)
{
    struct graph_source source = {0};
    struct accrete_view *view = NULL;
    enum accrete_status status = state_open_source(&source, options, false, error);
    if (status == ACCRETE_OK) status = source_open_view(&source, &view, error);
    source_close_view(&source, view);
    const struct shard_path path = shard_path(options->store, source.shard);
    state_close_source(&source);
    TRY(status);
    TRY(accrete_store_open(path.text, ACCRETE_READ, store, error));
    bool found = false;
    TRY(store_choose_graph(*store, text_of(options->graph), &found, error));
    if (found) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "graph %s has just been dropped",
                     quote(text_of(options->graph)).text);
}

enum accrete_status state_open(struct state *state, const struct options *options, enum accrete_access access,
                               struct accrete_error *error)
{
    *state = (struct state){0};
    if (options->store == NULL) return ACCRETE_OK;
    if (shard_folder_exists(options->store)) {
        if (access == ACCRETE_READ) return open_named(&state->store, options, error);
        return error_set(error, ACCRETE_BAD_SETTING,
                         "store %s holds many graphs, and only `run --graph-per-key` can add to it",
                         options->store);
    }
    TRY(open_single(&state->store, options, access, error));
    accrete_store_keep_history(state->store, (uint64_t)options->history_bytes);
    return ACCRETE_OK;
}

enum accrete_status state_load(struct state *state, const struct options *options,
                               struct accrete_error *error)
{
    const struct accrete_settings settings = options_settings(options, state_settings(state));
    if (state->store == NULL) return accrete_create(&settings, &state->engine, error);
    return accrete_store_load(state->store, &settings, &state->engine, error);
}

struct accrete_settings state_settings(const struct state *state)
{
    if (state->store != NULL) {
        const struct accrete_store_state stored = accrete_store_state(state->store);
        if (stored.commit > 0) return stored.settings;
    }
    return accrete_default_settings();
}

void state_close(struct state *state)
{
    accrete_destroy(state->engine);
    accrete_store_close(state->store);
    *state = (struct state){0};
}
