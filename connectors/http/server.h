/* The read-only HTTP server: the page, the JSON API, the stream of changes, health and metrics.
 *
 * Each connection has a thread of its own, which reads the store through views and the pipeline through its
 * meter. None of them touches the engine, so the engine waits for no client.
 */
#ifndef ACCRETE_HTTP_SERVER_H
#define ACCRETE_HTTP_SERVER_H

#include "http/listener.h"
#include "pipeline/meter.h"
#include "shards/source.h"

struct http_server;

/* Serve the store or folder in `directory`; a store may be removed once this has returned. The source's name
 * is the graph of requests that name none. `meter` is NULL if this process runs no engine. The server takes
 * over the listener's socket, and the rest must outlive it. */
enum accrete_status http_start(struct listener *listener, const char *directory, struct graph_source source,
                               struct meter *meter, struct http_server **server, struct accrete_error *error);

/* Streams of changes get a second to reach the end. Accepts NULL. */
void http_stop(struct http_server *server);

#endif
