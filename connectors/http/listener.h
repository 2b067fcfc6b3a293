/* The socket that the server listens on, and the rules for who may use it. */
#ifndef ACCRETE_HTTP_LISTENER_H
#define ACCRETE_HTTP_LISTENER_H

#include "accrete.h"

struct listener {
    int socket;
    const char *token; /* NULL only on a loopback address. */
    char url[128];
};

/* `address` is PORT, HOST:PORT or [IPV6]:PORT. `token` may be NULL, and must outlive the listener. A bad
 * address or token, or a missing token, is BAD_SETTING. Call listener_close whatever this returns. */
enum accrete_status listener_open(struct listener *listener, const char *address, const char *token,
                                  struct accrete_error *error);
void listener_close(struct listener *listener);

/* Each takes the value of a header, or NULL if it is missing. */
bool listener_allows_host(const struct listener *listener, const char *host);
bool listener_authorises(const struct listener *listener, const char *authorization);

#endif
