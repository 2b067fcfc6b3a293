/* `accrete verify`: recounts a store and says what it found. */
#include "commands.h"
#include "progress.h"
#include "state.h"
#include "support/error.h"

#include <inttypes.h>

static enum accrete_status verify(struct state *state, const struct options *options,
                                  struct accrete_error *error)
{
    TRY(state_open(state, options, ACCRETE_READ, error));
    TRY(state_load(state, options, error));
    TRY(accrete_store_verify(state->store, state->engine, error));
    const struct accrete_stats stats = accrete_stats(state->engine);
    note("%s is sound: %" PRIu64 " nodes, %" PRIu64 " edges, %" PRIu64 " communities, %" PRIu64 " changes",
         options->store, stats.nodes, stats.edges, stats.communities, stats.changes);
    return ACCRETE_OK;
}

enum accrete_status command_verify(const struct options *options, struct accrete_error *error)
{
    struct state state;
    const enum accrete_status status = verify(&state, options, error);
    state_close(&state);
    return status;
}
