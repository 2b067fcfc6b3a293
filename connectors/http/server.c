/* Running libmicrohttpd: checking each request, finding its route and sending the response. */
#include "http/exchange.h"

#include "answers/graphs.h"
#include "http/page_files.h"
#include "pipeline/clock.h"
#include "support/error.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CONNECTIONS_MAX = 256,
    REQUEST_BYTES_MAX = 64 * 1024, /* Room for the longest id with every byte percent-encoded. */
    SILENCE_SECONDS = 60,
    DRAIN_US = 1000 * 1000,
    DRAIN_STEP_MS = 5,
};

#define JSON_TYPE "application/json"

static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

void write_error(struct buffer *out, const char *message)
{
    struct json_writer writer = {0};
    struct accrete_error unused;
    if (reply_start(&writer, out, false, &unused) == ACCRETE_OK) {
        put_object(writer.generator, NULL);
        put_text(writer.generator, "error", text_of(message));
        yajl_gen_map_close(writer.generator);
    }
    json_writer_free(&writer);
}

enum accrete_status read_state(struct graph_source *source, struct accrete_view_state *state,
                               struct accrete_error *error)
{
    struct accrete_view *view = NULL;
    TRY(source_open_view(source, &view, error));
    *state = accrete_view_state(view);
    state->store.position = (struct accrete_text){0};
    source_close_view(source, view);
    return ACCRETE_OK;
}

static enum accrete_status refuse(struct exchange *exchange, unsigned code, const char *message,
                                  struct accrete_error *error)
{
    exchange->code = code;
    return error_set(error, ACCRETE_FAILED, "%s", message);
}

/* ---- Routes ---- */

static enum accrete_status route_health(struct exchange *exchange, struct accrete_error *error)
{
    (void)error;
    exchange->type = "text/plain; charset=utf-8";
    buffer_append(&exchange->body, "ok\n", 3);
    return ACCRETE_OK;
}

/* The open files would go on answering for a store that has been made again under the same name. An engine's
 * own store is not in doubt, and a temporary one has no name. */
static enum accrete_status check_store(struct exchange *exchange, struct accrete_error *error)
{
    struct stat file;
    if (exchange->server->meter != NULL || fstat(exchange->server->data_file, &file) != 0 ||
        file.st_nlink > 0)
        return ACCRETE_OK;
    return refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                  "the store was deleted or replaced; start serve again", error);
}

static enum accrete_status route_readiness(struct exchange *exchange, struct accrete_error *error)
{
    struct http_server *server = exchange->server;
    if (atomic_load(&server->stopping))
        return refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "stopping", error);
    if (server->meter != NULL && meter_read(server->meter).state == METER_STARTING)
        return refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "starting", error);
    TRY(check_store(exchange, error));
    /* One shard that is being restored must not keep questions from the others. */
    if (server->source.folder != NULL) return route_health(exchange, error);
    struct accrete_view_state state;
    struct accrete_error cause; /* It names a path, and this route needs no token. */
    take_turn(server);
    const enum accrete_status status = read_state(&exchange->inquiry.source, &state, &cause);
    end_turn(server);
    if (status == ACCRETE_OK) return route_health(exchange, error);
    return refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the store cannot be read just now", error);
}

static enum accrete_status route_fresh(struct exchange *exchange, struct accrete_error *error)
{
    /* The totals of many graphs take a walk over all of them. */
    if (source_is_many(&exchange->inquiry.source)) return route_shared(exchange, error);
    return answer(exchange->answer, &exchange->inquiry, &exchange->body, error);
}

enum scope {
    OF_ONE,        /* The graph that the request or the server names. */
    OF_ONE_OR_ALL, /* The same if there is one. */
    OF_ALL
};

static const struct route {
    const char *path;
    const char *parameters; /* NULL for a route that tells nothing of the graph, and needs no token. */
    enum scope scope;
    route_function *function;
    answer_function *answer;
} routes[] = {
    {"/api/node", "id at limit graph", OF_ONE, route_fresh, answer_node},
    {"/api/community", "id at offset limit graph", OF_ONE, route_shared, answer_community},
    {"/api/top", "by min_size max_size born_after born_before limit graph", OF_ONE, route_shared, answer_top},
    {"/api/stats", "graph", OF_ONE_OR_ALL, route_fresh, answer_stats},
    {"/api/graphs", "match offset limit", OF_ALL, route_shared, answer_graphs},
    {"/api/map", "graph", OF_ONE, route_map, answer_map},
    {"/api/status", "graph", OF_ONE_OR_ALL, route_status, NULL},
    {"/api/timeline", "after_seq min_size limit graph", OF_ONE, route_timeline, NULL},
    {"/api/changes", "after_seq type community node min_size graph", OF_ONE, route_changes, NULL},
    {"/metrics", "", OF_ALL, route_metrics, NULL},
    {"/healthz", NULL, OF_ALL, route_health, NULL},
    {"/readyz", NULL, OF_ALL, route_readiness, NULL},
};

static enum accrete_status choose_graph(struct exchange *exchange, enum scope scope,
                                        struct accrete_error *error)
{
    struct graph_source *source = &exchange->inquiry.source;
    if (scope == OF_ALL || (source->name != NULL && *source->name == '\0')) source->name = NULL;
    if (scope == OF_ONE && source_is_many(source))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "this server has many graphs, so this route needs the parameter graph; /api/graphs "
                         "lists them");
    if (source->name == NULL) return ACCRETE_OK;
    if (source->folder == NULL)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "this server has a single graph, with no name; leave out the parameter graph");
    if (graph_name_check("graph", text_of(source->name), error) != ACCRETE_OK) return ACCRETE_BAD_SETTING;
    buffer_put_text(&exchange->wording, text_of(source->name));
    return exchange->wording.failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status follow(struct exchange *exchange, const struct route *route,
                                  struct accrete_error *error)
{
    struct http_server *server = exchange->server;
    exchange->inquiry.source = server->source;
    if (route->parameters == NULL) return route->function(exchange, error);
    if (!listener_authorises(server->listener, header_of(exchange, MHD_HTTP_HEADER_AUTHORIZATION)))
        return refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                      "this needs the server's token, in the header Authorization: Bearer TOKEN", error);
    TRY(check_store(exchange, error));
    exchange->answer = route->answer;
    buffer_put_text(&exchange->wording, text_of(route->path));
    TRY(read_parameters(exchange, route->parameters, error));
    TRY(choose_graph(exchange, route->scope, error));
    take_turn(server);
    const enum accrete_status status = route->function(exchange, error);
    end_turn(server);
    return status;
}

static bool only_reads(const char *method)
{
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static enum accrete_status dispatch(struct exchange *exchange, const char *method, const char *path,
                                    struct accrete_error *error)
{
    if (!listener_allows_host(exchange->server->listener, header_of(exchange, MHD_HTTP_HEADER_HOST)))
        return refuse(exchange, MHD_HTTP_FORBIDDEN,
                      "without --http-token, the Host header must be localhost or a loopback address", error);
    if (!only_reads(method))
        return refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this server only reads; use GET", error);
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (strcmp(path, routes[i].path) == 0) return follow(exchange, &routes[i], error);
    for (const struct page_file *file = page_files; file->path != NULL; file++) {
        if (strcmp(strcmp(path, "/") == 0 ? "/index.html" : path, file->path) != 0) continue;
        exchange->type = file->type;
        buffer_append(&exchange->body, file->content.bytes, file->content.length);
        return ACCRETE_OK;
    }
    return refuse(exchange, MHD_HTTP_NOT_FOUND, "there is no such route", error);
}

/* ---- Responding ---- */

static unsigned code_of(const struct exchange *exchange, enum accrete_status status)
{
    if (exchange->code != 0) return exchange->code;
    if (status == ACCRETE_OK) return MHD_HTTP_OK;
    if (status == ACCRETE_BAD_SETTING) return MHD_HTTP_BAD_REQUEST;
    if (exchange->inquiry.source.miss == GRAPH_ABSENT) return MHD_HTTP_NOT_FOUND;
    if (exchange->inquiry.source.miss == GRAPH_UNAVAILABLE) return MHD_HTTP_SERVICE_UNAVAILABLE;
    if (status == ACCRETE_BAD_INPUT) return exchange->inquiry.absent ? MHD_HTTP_NOT_FOUND : MHD_HTTP_GONE;
    return MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static bool add_headers(struct MHD_Response *response, unsigned code, const char *type)
{
    bool added = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type) == MHD_YES;
    for (size_t i = 0; i < sizeof common_headers / sizeof *common_headers; i++)
        added &= MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]) == MHD_YES;
    if (code == MHD_HTTP_UNAUTHORIZED)
        added &= MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer") == MHD_YES;
    if (code == MHD_HTTP_METHOD_NOT_ALLOWED)
        added &= MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD") == MHD_YES;
    return added;
}

/* MHD_NO closes the connection, which is all that is left when memory is short. */
static enum MHD_Result respond(struct exchange *exchange, const char *method, const char *path)
{
    struct accrete_error error;
    const enum accrete_status status = dispatch(exchange, method, path, &error);
    buffer_free(&exchange->wording);
    struct buffer *body = &exchange->body;
    if (status != ACCRETE_OK) {
        exchange->type = JSON_TYPE;
        buffer_clear(body);
        write_error(body, error.message);
    }
    if (strcmp(exchange->type, JSON_TYPE) == 0) buffer_append(body, "\n", 1);
    struct MHD_Response *response = exchange->response;
    /* The library would end a chunked answer with a last chunk, even one to HEAD. HTTP/1.0 has no chunks. */
    if (response != NULL && strcmp(method, MHD_HTTP_METHOD_HEAD) == 0)
        (void)MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    if (response == NULL && !body->failed)
        response = MHD_create_response_from_buffer(body->length, body->bytes, MHD_RESPMEM_MUST_COPY);
    buffer_free(body);
    if (response == NULL) return MHD_NO;
    const unsigned code = code_of(exchange, status);
    const enum MHD_Result result = add_headers(response, code, exchange->type)
                                       ? MHD_queue_response(exchange->connection, code, response)
                                       : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

/* The library calls once for the headers, once for each piece of a body, and once at the end. An answer
 * before that end makes it close the connection, so only a request that would change something gets one. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_length, void **begun)
{
    (void)version;
    (void)body;
    if (only_reads(method) && (*begun == NULL || *body_length > 0)) {
        *begun = context;
        *body_length = 0;
        return MHD_YES;
    }
    struct exchange exchange = {.server = context, .connection = connection, .type = JSON_TYPE};
    return respond(&exchange, method, path);
}

/* ---- Starting and stopping ---- */

enum accrete_status http_start(struct listener *listener, const char *directory, struct graph_source source,
                               struct meter *meter, struct http_server **server, struct accrete_error *error)
{
    struct http_server *made = calloc(1, sizeof *made);
    if (made == NULL) return error_no_memory(error);
    made->listener = listener;
    made->source = source;
    made->meter = meter;
    digests_init(&made->digests);
    (void)sem_init(&made->turns, 0, TURNS);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", directory, source.folder != NULL ? "." : "data.mdb");
    made->data_file = open(path, O_PATH | O_CLOEXEC);
    made->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request,
        made, MHD_OPTION_LISTEN_SOCKET, listener->socket, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)CONNECTIONS_MAX, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)SILENCE_SECONDS, MHD_OPTION_END);
    listener->socket = -1;
    if (made->daemon == NULL) {
        http_stop(made);
        return error_set(error, ACCRETE_FAILED,
                         "cannot start the HTTP server: out of memory, files or threads");
    }
    *server = made;
    return ACCRETE_OK;
}

void http_stop(struct http_server *server)
{
    if (server == NULL) return;
    atomic_store(&server->stopping, true);
    const int64_t deadline_us = monotonic_us() + DRAIN_US;
    while (atomic_load(&server->streams) > 0 && monotonic_us() < deadline_us)
        (void)poll(NULL, 0, DRAIN_STEP_MS);
    if (server->daemon != NULL) MHD_stop_daemon(server->daemon);
    if (server->data_file >= 0) (void)close(server->data_file);
    digests_free(&server->digests);
    free(server);
}
