/* The gate: who may ask, and for what. */
#include "base/text.h"
#include "server/mcp/http_exchange.h"

#include <string.h>

#define BEARER "Bearer "

typedef struct {
    unsigned status; /* 0 if the request may pass */
    const char *message, *header, *value;
} Refusal;

static bool bears(struct MHD_Connection *http, const char *token) {
    const char *given = http_header(http, MHD_HTTP_HEADER_AUTHORIZATION);
    return given && span_starts_with(span_of(given), BEARER) &&
           secret_matches(token, given + strlen(BEARER));
}

static bool names_lost_session(const Endpoint *endpoint, struct MHD_Connection *http) {
    const char *session = http_header(http, SESSION_HEADER);
    return session && !g_hash_table_contains(endpoint->sessions, session) &&
           revision_by_name(http_header(http, VERSION_HEADER)) < REVISION_FIRST_MODERN;
}

/* On the headers alone, so that no stranger's body is read. */
static Refusal judge(const Endpoint *endpoint, struct MHD_Connection *http, const char *path,
                     const char *method) {
    const char *token = endpoint->token;
    const char *type = http_header(http, MHD_HTTP_HEADER_CONTENT_TYPE);
    bool ends_session = g_str_equal(method, "DELETE") && http_header(http, SESSION_HEADER);
    if (!http_is_local(http))
        return (Refusal){.status = MHD_HTTP_FORBIDDEN,
                         .message = "Host must be localhost, and Origin this server or absent"};
    if (token && !bears(http, token))
        return (Refusal){MHD_HTTP_UNAUTHORIZED,
                         "Send the server's token as `Authorization: Bearer <token>`",
                         MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"retort\""};
    if (!g_str_equal(path, ENDPOINT_PATH))
        return (Refusal){.status = MHD_HTTP_NOT_FOUND, .message = "The endpoint is " ENDPOINT_PATH};
    if (!g_str_equal(method, "POST") && !ends_session)
        return (Refusal){MHD_HTTP_METHOD_NOT_ALLOWED, "Send messages by POST",
                         MHD_HTTP_HEADER_ALLOW, "POST, DELETE"};
    if (names_lost_session(endpoint, http))
        return (Refusal){.status = MHD_HTTP_NOT_FOUND,
                         .message = "The session has ended; send initialize again"};
    if (!ends_session && (!type || !span_starts_with(span_of(type), "application/json")))
        return (Refusal){.status = MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                         .message = "Content-Type must be application/json"};
    return (Refusal){0};
}

static enum MHD_Result refuse(struct MHD_Connection *http, Refusal refusal) {
    json_auto_t *body = json_pack("{s:s, s:{s:i, s:s}}", "jsonrpc", "2.0", "error", "code",
                                  RPC_INVALID_REQUEST, "message", refusal.message);
    return http_respond(http, refusal.status, json_to_line(body), refusal.header, refusal.value);
}

static enum MHD_Result begin(Endpoint *endpoint, struct MHD_Connection *http, const char *path,
                             const char *method, void **exchange) {
    Refusal refusal = judge(endpoint, http, path, method);
    if (refusal.status)
        return refuse(http, refusal);
    if (g_str_equal(method, "DELETE")) {
        endpoint_end_session(endpoint, http_header(http, SESSION_HEADER));
        return http_respond(http, MHD_HTTP_OK, NULL, NULL, NULL);
    }
    *exchange = exchange_new(endpoint, http);
    return MHD_YES;
}

enum MHD_Result endpoint_on_request(void *context, struct MHD_Connection *http, const char *path,
                                    const char *method, const char *version, const char *data,
                                    size_t *length, void **exchange) {
    (void)version;
    Endpoint *endpoint = context;
    if (endpoint->closed)
        return MHD_NO;
    if (!*exchange)
        return begin(endpoint, http, path, method, exchange);
    if (!*length)
        return exchange_answer(*exchange);
    exchange_add_body(*exchange, data, *length);
    *length = 0;
    return MHD_YES;
}

void endpoint_on_completed(void *context, struct MHD_Connection *http, void **exchange,
                           enum MHD_RequestTerminationCode why) {
    (void)context;
    (void)http;
    (void)why;
    if (*exchange)
        exchange_release(g_steal_pointer(exchange));
}

Endpoint endpoint_make(uv_loop_t *loop, const McpServer *server, const char *token) {
    return (Endpoint){.loop = loop,
                      .server = server,
                      .token = token,
                      .exchanges = g_ptr_array_new(),
                      .sessions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void endpoint_close(Endpoint *endpoint) {
    endpoint->closed = true;
    for (guint i = 0; i < endpoint->exchanges->len; i++)
        exchange_abandon(endpoint->exchanges->pdata[i]);
}

void endpoint_clear(Endpoint *endpoint) {
    g_queue_clear(&endpoint->session_order);
    g_hash_table_unref(endpoint->sessions);
    g_ptr_array_unref(endpoint->exchanges);
}
