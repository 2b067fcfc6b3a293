/* Starting the server: beside an engine, or alone as `accrete serve`. */
#include "live.h"

#include "commands.h"
#include "progress.h"
#include "shards/files.h"
#include "stop.h"
#include "support/error.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINGER_STEP_MS = 50 };

/* First, so that a wrong address leaves no store behind. */
static enum accrete_status listen_on(struct live *live, const char *address, const struct options *options,
                                     struct accrete_error *error)
{
    live->listening = true;
    return listener_open(&live->listener, address, options->http_token, error);
}

static enum accrete_status start(struct live *live, const char *directory, struct accrete_error *error)
{
    TRY(http_start(&live->listener, directory, live->source, live->meter, &live->server, error));
    note("listening on %s", live->listener.url);
    return ACCRETE_OK;
}

static enum accrete_status start_beside(struct live *live, struct state *state, const struct options *options,
                                        struct accrete_error *error)
{
    TRY(state_open(state, options, ACCRETE_WRITE, error));
    TRY(accrete_store_viewer(state->store, &live->source.viewer, error));
    meter_init(&live->own_meter);
    live->meter = &live->own_meter;
    return start(live, options->store, error);
}

/* The files are removed as soon as they are open. The system then frees them however the process ends. */
static enum accrete_status start_temporary(struct live *live, struct state *state, struct options options,
                                           struct accrete_error *error)
{
    const char *parent = getenv("TMPDIR");
    if (parent == NULL || *parent == '\0') parent = "/var/tmp"; /* /tmp is often held in memory. */
    char directory[PATH_MAX];
    (void)snprintf(directory, sizeof directory, "%s/accrete-XXXXXX", parent);
    if (mkdtemp(directory) == NULL)
        return error_set(error, ACCRETE_FAILED,
                         "cannot make a temporary store for --http in %s: %s (give --store, or set TMPDIR)",
                         parent, strerror(errno));
    options.store = directory;
    const enum accrete_status status = start_beside(live, state, &options, error);
    struct accrete_error ignored;
    (void)files_remove(directory, &ignored);
    return status;
}

enum accrete_status live_open(struct live *live, struct state *state, const struct options *options,
                              struct accrete_error *error)
{
    if (options->http == NULL) return state_open(state, options, ACCRETE_WRITE, error);
    TRY(listen_on(live, options->http, options, error));
    if (options->store == NULL) return start_temporary(live, state, *options, error);
    return start_beside(live, state, options, error);
}

enum accrete_status live_open_folder(struct live *live, struct shard_folder *folder,
                                     const struct options *options, struct accrete_error *error)
{
    if (options->http == NULL) return ACCRETE_OK;
    live->source = (struct graph_source){.folder = folder, .name = options->graph};
    TRY(listen_on(live, options->http, options, error));
    meter_init(&live->own_meter);
    live->meter = &live->own_meter;
    return start(live, shard_folder_directory(folder), error);
}

void live_linger(struct live *live)
{
    const atomic_bool *stop = stop_on_signals();
    while (live->server != NULL && !atomic_load(stop)) (void)poll(NULL, 0, LINGER_STEP_MS);
}

void live_close(struct live *live)
{
    http_stop(live->server);
    accrete_viewer_close(live->source.viewer);
    if (live->listening) listener_close(&live->listener);
}

enum accrete_status command_serve(const struct options *options, struct accrete_error *error)
{
    struct live live = {0};
    (void)stop_on_signals();
    enum accrete_status status =
        listen_on(&live, options->http != NULL ? options->http : "8080", options, error);
    if (status == ACCRETE_OK) status = state_open_source(&live.source, options, true, error);
    if (status == ACCRETE_OK) status = start(&live, options->store, error);
    live_linger(&live);
    live_close(&live);
    shard_folder_close(live.source.folder);
    return status;
}
