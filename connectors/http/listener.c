/* Names are never looked up: what a name stands for can change, and these rules rest on the address. */
#include "http/listener.h"

#include "answers/question.h"
#include "support/buffer.h"
#include "support/error.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { TOKEN_LEAST = 16, TOKEN_MOST = 1024, LOOPBACK_NETWORK = 127 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* What comes before the port, if there is one. */
static struct accrete_text host_of(const char *text)
{
    const char *colon = strrchr(text, ':');
    const bool has_port = colon != NULL && strchr(colon, ']') == NULL;
    return (struct accrete_text){text, has_port ? (size_t)(colon - text) : strlen(text)};
}

static bool read_host(struct accrete_text host, union address *address)
{
    char name[INET6_ADDRSTRLEN] = "";
    const bool bracketed = host.length > 2 && host.bytes[0] == '[' && host.bytes[host.length - 1] == ']';
    if (bracketed) host = (struct accrete_text){host.bytes + 1, host.length - 2};
    if (host.length >= sizeof name) return false;
    memcpy(name, host.bytes, host.length);
    *address = (union address){.v6.sin6_family = bracketed ? AF_INET6 : AF_INET};
    if (bracketed) return inet_pton(AF_INET6, name, &address->v6.sin6_addr) == 1;
    return inet_pton(AF_INET, strcasecmp(name, "localhost") == 0 ? "127.0.0.1" : name,
                     &address->v4.sin_addr) == 1;
}

static bool is_loopback(const union address *address)
{
    if (address->any.sa_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> 24U == LOOPBACK_NETWORK;
}

static in_port_t *port_of(union address *address)
{
    return address->any.sa_family == AF_INET6 ? &address->v6.sin6_port : &address->v4.sin_port;
}

static enum accrete_status read_address(const char *text, union address *address, struct accrete_error *error)
{
    struct accrete_text host = host_of(text);
    const bool has_host = text[host.length] == ':';
    const char *port_text = has_host ? text + host.length + 1 : text;
    if (!has_host || host.length == 0) host = text_of("localhost");
    int64_t port = 0;
    if (!read_host(host, address) || read_count(port_text, 0, UINT16_MAX, &port, error) != ACCRETE_OK)
        return error_set(
            error, ACCRETE_BAD_SETTING,
            "--http expects a port, or an IP address and a port, such as 8080, 127.0.0.1:8080 or "
            "[::1]:8080, not %s",
            quote(text_of(text)).text);
    *port_of(address) = htons((uint16_t)port);
    return ACCRETE_OK;
}

/* No message shows the token. */
static enum accrete_status check_token(const char *token, struct accrete_error *error)
{
    size_t length = 0;
    while (token[length] > ' ' && token[length] <= '~') length++;
    if (token[length] == '\0' && length >= TOKEN_LEAST && length <= TOKEN_MOST) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_SETTING,
        "--http-token expects %d to %d ASCII characters with no spaces, such as `openssl rand -hex "
        "16` prints",
        TOKEN_LEAST, TOKEN_MOST);
}

static void write_url(struct listener *listener, union address *address)
{
    const bool v6 = address->any.sa_family == AF_INET6;
    char host[INET6_ADDRSTRLEN] = "";
    (void)inet_ntop(address->any.sa_family, v6 ? (void *)&address->v6.sin6_addr : &address->v4.sin_addr, host,
                    sizeof host);
    (void)snprintf(listener->url, sizeof listener->url, "http://%s%s%s:%d/", v6 ? "[" : "", host,
                   v6 ? "]" : "", ntohs(*port_of(address)));
}

enum accrete_status listener_open(struct listener *listener, const char *address, const char *token,
                                  struct accrete_error *error)
{
    *listener = (struct listener){.socket = -1, .token = token};
    union address wanted;
    TRY(read_address(address, &wanted, error));
    if (token != NULL) TRY(check_token(token, error));
    if (token == NULL && !is_loopback(&wanted))
        return error_set(error, ACCRETE_BAD_SETTING,
                         "other machines could read the graph at %s, so --http needs a token there: set "
                         "ACCRETE_HTTP_TOKEN, or use 127.0.0.1",
                         quote(text_of(address)).text);

    socklen_t size = wanted.any.sa_family == AF_INET6 ? sizeof wanted.v6 : sizeof wanted.v4;
    listener->socket = socket(wanted.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0 ||
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener->socket, &wanted.any, size) != 0 || listen(listener->socket, SOMAXCONN) != 0 ||
        getsockname(listener->socket, &wanted.any, &size) != 0)
        return error_set(error, ACCRETE_FAILED, "cannot listen on %s: %s (--http 0 picks a free port)",
                         quote(text_of(address)).text, strerror(errno));
    write_url(listener, &wanted);
    return ACCRETE_OK;
}

void listener_close(struct listener *listener)
{
    if (listener->socket >= 0) (void)close(listener->socket);
    listener->socket = -1;
}

/* A page from elsewhere can point its own name at this machine, but the browser still sends that name. Any
 * port will do, since a tunnel may change it. */
bool listener_allows_host(const struct listener *listener, const char *host)
{
    union address named;
    return listener->token != NULL ||
           (host != NULL && read_host(host_of(host), &named) && is_loopback(&named));
}

bool listener_authorises(const struct listener *listener, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (listener->token == NULL) return true;
    if (authorization == NULL || strncasecmp(authorization, scheme, strlen(scheme)) != 0) return false;
    const char *given = authorization + strlen(scheme);
    /* The time taken depends on the length of what was given, and not on how much of it is right. */
    const size_t length = strlen(listener->token);
    volatile unsigned difference = strlen(given) != length;
    for (size_t i = 0; given[i] != '\0'; i++)
        difference |= (unsigned char)given[i] ^ (unsigned char)listener->token[i % length];
    return difference == 0;
}
