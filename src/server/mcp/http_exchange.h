/* Inside the HTTP transport: one POST, from its body to the end of its answer. */
#pragma once

#include "server/event/loop.h"
#include "server/mcp/connection.h"
#include "server/mcp/http_daemon.h"
#include "server/mcp/request.h"

#define ENDPOINT_PATH "/mcp"
#define SESSION_HEADER "Mcp-Session-Id"
#define VERSION_HEADER "MCP-Protocol-Version"

/* What initialize has settled for a session. */
typedef struct {
    Revision revision;
    bool takes_apps;
} Agreement;

/* What all exchanges share. */
typedef struct {
    uv_loop_t *loop;
    const McpServer *server;
    const char *token; /* that every request must bear; NULL for none */
    bool closed;
    GPtrArray *exchanges;
    GHashTable *sessions; /* of the legacy era: id -> Agreement */
    GQueue session_order; /* their ids, the longest unused first */
} Endpoint;

Endpoint endpoint_make(uv_loop_t *loop, const McpServer *server, const char *token);
/* Cancels every call, and takes no more requests. */
void endpoint_close(Endpoint *endpoint);
/* Once the loop has run dry. */
void endpoint_clear(Endpoint *endpoint);

/* libmicrohttpd's handlers, whose context is the endpoint. The first is called for the headers, for
 * each piece of the body, and once more at its end. */
enum MHD_Result endpoint_on_request(void *context, struct MHD_Connection *http, const char *path,
                                    const char *method, const char *version, const char *data,
                                    size_t *length, void **exchange);
void endpoint_on_completed(void *context, struct MHD_Connection *http, void **exchange,
                           enum MHD_RequestTerminationCode why);

typedef struct Exchange Exchange;

Exchange *exchange_new(Endpoint *endpoint, struct MHD_Connection *http);
void exchange_add_body(Exchange *exchange, const char *data, size_t length);
/* The body is complete: serves it and queues the response. */
enum MHD_Result exchange_answer(Exchange *exchange);
/* libmicrohttpd is done with the request. The exchange frees itself, now or when its calls end. */
void exchange_release(Exchange *exchange);
/* Cancels its calls as if the client had gone, and ends its response. */
void exchange_abandon(Exchange *exchange);

/* Cancels the calls of a session, and forgets it. */
void endpoint_end_session(Endpoint *endpoint, const char *id);

/* Queues a whole response. Takes ownership of `body`, which is JSON. It and the header may be NULL.
 */
enum MHD_Result http_respond(struct MHD_Connection *http, unsigned status, GString *body,
                             const char *header, const char *value);

/* Checks a request's MCP headers against its body, and notes in its connection whether it is
 * modern. Refuses it and returns false if they differ. */
bool http_check_headers(struct MHD_Connection *http, Request *request, const char *method,
                        const json_t *params);
