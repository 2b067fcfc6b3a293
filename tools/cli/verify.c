/* `accrete verify`: recounts a store, or the graphs in a folder of shards, and says what it found. */
#include "commands.h"
#include "progress.h"
#include "state.h"
#include "support/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct findings {
    uint64_t graphs, nodes, edges, communities, changes;
};

static enum accrete_status recount(struct state *state, const struct options *options, struct findings *found,
                                   struct accrete_error *error)
{
    TRY(state_load(state, options, error));
    TRY(accrete_store_verify(state->store, state->engine, error));
    const struct accrete_stats stats = accrete_stats(state->engine);
    found->graphs++;
    found->nodes += stats.nodes;
    found->edges += stats.edges;
    found->communities += stats.communities;
    found->changes += stats.changes;
    return ACCRETE_OK;
}

static enum accrete_status verify_one(const struct options *options, struct findings *found,
                                      struct accrete_error *error)
{
    struct state state;
    enum accrete_status status = state_open(&state, options, ACCRETE_READ, error);
    if (status == ACCRETE_OK) status = recount(&state, options, found, error);
    state_close(&state);
    return status;
}

/* The shard is opened for each graph, since one long snapshot would keep its writer from reusing pages. A
 * graph that has been dropped meanwhile is passed over. */
static enum accrete_status verify_named(const char *shard, struct accrete_text name,
                                        const struct options *options, struct findings *found,
                                        struct accrete_error *error)
{
    struct state state = {0};
    bool there = false;
    enum accrete_status status = accrete_store_open(shard, ACCRETE_READ, &state.store, error);
    if (status == ACCRETE_OK) status = store_choose_graph(state.store, name, &there, error);
    if (status == ACCRETE_OK && there) status = recount(&state, options, found, error);
    state_close(&state);
    if (status != ACCRETE_OK) error_format(error, "graph %s: %s", quote(name).text, error->message);
    return status;
}

static enum accrete_status verify_shard(const char *shard, const struct options *options,
                                        struct findings *found, struct accrete_error *error)
{
    struct accrete_viewer *viewer = NULL;
    TRY(accrete_viewer_open(shard, &viewer, error));
    struct buffer names = {0};
    enum accrete_status status = viewer_list_graphs(viewer, &names, error);
    accrete_viewer_close(viewer);
    struct cursor next = cursor_over(buffer_text(&names));
    while (status == ACCRETE_OK && cursor_has_more(&next))
        status = verify_named(shard, cursor_text(&next), options, found, error);
    buffer_free(&names);
    return status;
}

static enum accrete_status verify_all(const struct options *options, struct findings *found,
                                      struct accrete_error *error)
{
    struct shard_folder *folder = NULL;
    TRY(shard_folder_open(options->store, ACCRETE_READ, &folder, error));
    struct shard_list list;
    enum accrete_status status = shard_folder_list(folder, &list, error);
    shard_folder_close(folder);
    for (size_t i = 0; i < list.count && status == ACCRETE_OK; i++)
        status = verify_shard(shard_path(options->store, list.shards[i]).text, options, found, error);
    free(list.shards);
    return status;
}

enum accrete_status command_verify(const struct options *options, struct accrete_error *error)
{
    struct findings found = {0};
    const bool all = options->graph == NULL && shard_folder_exists(options->store);
    TRY(all ? verify_all(options, &found, error) : verify_one(options, &found, error));
    char graphs[32] = "";
    if (all) (void)snprintf(graphs, sizeof graphs, "%" PRIu64 " graphs, ", found.graphs);
    char graph[sizeof(struct quoted) + 16] = "";
    if (options->graph != NULL)
        (void)snprintf(graph, sizeof graph, "graph %s in ", quote(text_of(options->graph)).text);
    note("%s%s is sound: %s%" PRIu64 " nodes, %" PRIu64 " edges, %" PRIu64 " communities, %" PRIu64
         " changes",
         graph, options->store, graphs, found.nodes, found.edges, found.communities, found.changes);
    return ACCRETE_OK;
}
