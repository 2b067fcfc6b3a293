/* The store and the engine that a command works on. */
#ifndef ACCRETE_CLI_STATE_H
#define ACCRETE_CLI_STATE_H

#include "options.h"
#include "shards/source.h"

struct state {
    struct accrete_store *store; /* NULL without --store. */
    struct accrete *engine;
};

/* Open --store, if it was given; for reading, at its --graph if it is a folder of shards. Call state_close
 * whatever this returns. */
enum accrete_status state_open(struct state *state, const struct options *options, enum accrete_access access,
                               struct accrete_error *error);

/* Then load the engine, or make an empty one. A used store's settings stand in for options that were not
 * given, and one that conflicts with them is refused. */
enum accrete_status state_load(struct state *state, const struct options *options,
                               struct accrete_error *error);

/* The settings of a used store, or else the defaults. */
struct accrete_settings state_settings(const struct state *state);

void state_close(struct state *state);

/* Open --store for questions. Unless `or_all`, a folder of shards needs --graph. Zero the source first, and
 * call state_close_source whatever this returns. */
enum accrete_status state_open_source(struct graph_source *source, const struct options *options, bool or_all,
                                      struct accrete_error *error);
void state_close_source(struct graph_source *source);

#endif
