/* One request and its response, and what the routes share. Private to this folder. */
#ifndef ACCRETE_HTTP_EXCHANGE_H
#define ACCRETE_HTTP_EXCHANGE_H

#include "answers/answers.h"
#include "answers/filter.h"
#include "http/digests.h"
#include "http/server.h"

#include <microhttpd.h>
#include <semaphore.h>
#include <stdatomic.h>

struct http_server {
    struct MHD_Daemon *daemon;
    const struct listener *listener;
    struct graph_source source;
    struct meter *meter;
    int data_file; /* Or the folder of shards. Only to be measured. */
    struct digests digests;
    sem_t turns;
    atomic_int streams;
    atomic_bool stopping;
};

struct exchange {
    struct http_server *server;
    struct MHD_Connection *connection;
    answer_function *answer; /* The route's, if it has one. */

    /* From the parameters. filter.after_seq is −1 if it was not given. */
    struct inquiry inquiry;
    struct change_filter filter;
    struct buffer wording; /* The path, parameters and graph, which tell one question from another. */

    /* A route writes the body, or else makes a response of its own. */
    struct buffer body;
    const char *type;
    struct MHD_Response *response;
    unsigned code; /* 0: the one that goes with the route's status. */
};

typedef enum accrete_status route_function(struct exchange *exchange, struct accrete_error *error);
route_function route_status, route_metrics, route_changes, route_map, route_timeline;
route_function
    route_shared; /* Gives the route's answer, or a recent one to the same question if that was dear. */

/* Of the graph's latest commit, without its position. */
enum accrete_status read_state(struct graph_source *source, struct accrete_view_state *state,
                               struct accrete_error *error);

/* The last seq that may be handed out as a change. Under `run`, a commit that has not been published is
 * undone if another instance takes over, and its numbers then go to other changes. */
uint64_t final_seq(const struct graph_source *source, const struct accrete_view_state *state);

/* Read the request's parameters. `names` has the allowed ones, with spaces between. */
enum accrete_status read_parameters(struct exchange *exchange, const char *names,
                                    struct accrete_error *error);

/* {"error":MESSAGE} */
void write_error(struct buffer *out, const char *message);

/* A store has room for 126 views among all its readers, so the threads take turns to read it. */
enum { TURNS = 32 };

static inline void take_turn(struct http_server *server)
{
    while (sem_wait(&server->turns) != 0) continue; /* A signal came. */
}

static inline void end_turn(struct http_server *server)
{
    (void)sem_post(&server->turns);
}

/* Empty for the one graph of a store. */
static inline struct accrete_text graph_of(const struct exchange *exchange)
{
    return text_of(exchange->inquiry.source.name != NULL ? exchange->inquiry.source.name : "");
}

static inline const char *header_of(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

#endif
