/* Opening the store and loading the engine as the options say. */
#include "state.h"

#include "support/error.h"

enum accrete_status state_open(struct state *state, const struct options *options, enum accrete_access access,
                               struct accrete_error *error)
{
    *state = (struct state){0};
    if (options->store == NULL) return ACCRETE_OK;
    TRY(accrete_store_open(options->store, access, &state->store, error));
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
