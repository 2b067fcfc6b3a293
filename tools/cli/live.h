/* The HTTP server beside a command, as --http asks. Without that option these functions do nothing. */
#ifndef ACCRETE_CLI_LIVE_H
#define ACCRETE_CLI_LIVE_H

#include "http/server.h"
#include "shards/folder.h"
#include "state.h"

/* Zero it first. It must not move. */
struct live {
    bool listening;
    struct listener listener;
    struct graph_source source; /* Its viewer is closed with this, and its folder is not. */
    struct http_server *server;
    struct meter own_meter;
    struct meter *meter; /* For the pipeline. NULL without --http. */
};

/* Stands in for state_open with ACCRETE_WRITE. The server needs a store, so without --store it gets a
 * temporary one. Whatever this returns, call live_close, and then state_close. */
enum accrete_status live_open(struct live *live, struct state *state, const struct options *options,
                              struct accrete_error *error);

/* The same for a folder of shards, which is open already. Call live_close before shard_folder_close. */
enum accrete_status live_open_folder(struct live *live, struct shard_folder *folder,
                                     const struct options *options, struct accrete_error *error);

/* Go on serving until SIGINT or SIGTERM. */
void live_linger(struct live *live);

void live_close(struct live *live);

#endif
