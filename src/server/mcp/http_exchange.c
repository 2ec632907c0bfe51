/* Each POST is a protocol connection of its own. What is answered at once goes out as JSON, with
 * the status that its error calls for. Anything slower becomes a stream of events, during which the
 * HTTP connection is suspended whenever there is nothing to send. */
#include "server/mcp/http_exchange.h"

#include "base/text.h"
#include "server/mcp/listing.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define EVENTS "text/event-stream"
#define KEEP_ALIVE_SECONDS 15
enum { MOST_SESSIONS = 1024, STREAM_BLOCK = 16 << 10, BACKLOG_MAX_BYTES = 1 << 20 };

struct Exchange {
    Endpoint *endpoint;
    struct MHD_Connection *http; /* NULL once released */
    McpConnection *connection;
    char *session; /* its id, or NULL */
    bool initialises;
    GString *body;   /* NULL if it was too long */
    json_t *early;   /* the messages sent before the response began */
    GString *stream; /* not yet sent; NULL unless the response is a stream */
    bool as_events;  /* else the stream is just the reply, for a client that takes only JSON */
    bool suspended;
    Timer *timer;
    uv_poll_t *hang_up; /* libmicrohttpd does not watch a suspended connection */
    int socket;         /* a copy, for that */
};

static bool is_busy(const Exchange *exchange) {
    return exchange->connection->requests->len > 0;
}

static void wake(Exchange *exchange) {
    if (exchange->suspended)
        MHD_resume_connection(exchange->http);
    exchange->suspended = false;
}

static void append_message(Exchange *exchange, const json_t *message) {
    bool is_notification = json_object_get(message, "method") != NULL;
    if (is_notification && (!exchange->as_events || exchange->stream->len > BACKLOG_MAX_BYTES))
        return;
    g_autoptr(GString) line = json_to_line(message);
    g_string_append_printf(exchange->stream,
                           exchange->as_events ? "event: message\ndata: %s\n\n" : "%s", line->str);
    wake(exchange);
}

static void send_message(const json_t *message, void *context) {
    Exchange *exchange = context;
    if (exchange->http && exchange->stream)
        append_message(exchange, message);
    else if (exchange->http)
        json_array_append(exchange->early, (json_t *)message);
}

static void exchange_free(Exchange *exchange) {
    g_ptr_array_remove_fast(exchange->endpoint->exchanges, exchange);
    mcp_connection_free(exchange->connection);
    timer_free(exchange->timer);
    if (exchange->body)
        g_string_free(exchange->body, TRUE);
    if (exchange->stream)
        g_string_free(exchange->stream, TRUE);
    json_decref(exchange->early);
    g_free(exchange->session);
    g_free(exchange);
}

static void tick(void *context) {
    Exchange *exchange = context;
    if (exchange->http) {
        g_string_append(exchange->stream, exchange->as_events ? ":\n\n" : " ");
        wake(exchange);
    } else if (!is_busy(exchange)) {
        exchange_free(exchange);
    }
}

static void became_idle(void *context) {
    Exchange *exchange = context;
    wake(exchange);
    if (!exchange->http) /* not from within the connection's own call */
        timer_start(exchange->timer, 0, false);
}

static bool admit(Request *request, const char *method, const json_t *params) {
    Exchange *exchange = request->connection->context;
    exchange->initialises |= strcmp(method, "initialize") == 0;
    return http_check_headers(exchange->http, request, method, params);
}

/* Only within a session, for the ids of two clients may be alike. */
static Request *find_in_session(const json_t *id, void *context) {
    const Exchange *asker = context;
    const GPtrArray *all = asker->endpoint->exchanges;
    Request *found = NULL;
    for (guint i = 0; asker->session && !found && i < all->len; i++) {
        const Exchange *other = all->pdata[i];
        if (g_strcmp0(other->session, asker->session) == 0)
            found = request_find(other->connection, id);
    }
    return found;
}

static void use_session(Endpoint *endpoint, const char *id) {
    GList *link = g_queue_find_custom(&endpoint->session_order, id, (GCompareFunc)strcmp);
    g_queue_unlink(&endpoint->session_order, link);
    g_queue_push_tail_link(&endpoint->session_order, link);
}

static void forget_session(Endpoint *endpoint, const char *id) {
    g_queue_delete_link(&endpoint->session_order,
                        g_queue_find_custom(&endpoint->session_order, id, (GCompareFunc)strcmp));
    g_hash_table_remove(endpoint->sessions, id);
}

void endpoint_end_session(Endpoint *endpoint, const char *id) {
    for (guint i = 0; i < endpoint->exchanges->len; i++) {
        Exchange *exchange = endpoint->exchanges->pdata[i];
        if (g_strcmp0(exchange->session, id) == 0)
            exchange_abandon(exchange);
    }
    forget_session(endpoint, id);
}

/* Few clients end their sessions, so the longest unused makes room. */
static const char *open_session(Endpoint *endpoint, const McpConnection *connection) {
    if (endpoint->session_order.length == MOST_SESSIONS)
        forget_session(endpoint, g_queue_peek_head(&endpoint->session_order));
    char *id = secret_new();
    Agreement agreed = {connection->legacy, connection->takes_apps};
    g_hash_table_insert(endpoint->sessions, id, g_memdup2(&agreed, sizeof agreed));
    g_queue_push_tail(&endpoint->session_order, id);
    return id;
}

Exchange *exchange_new(Endpoint *endpoint, struct MHD_Connection *http) {
    const char *session = http_header(http, SESSION_HEADER);
    const Agreement *agreed = session ? g_hash_table_lookup(endpoint->sessions, session) : NULL;
    Revision legacy =
        agreed ? agreed->revision : revision_by_name(http_header(http, VERSION_HEADER));
    Exchange *exchange = g_new(Exchange, 1);
    *exchange =
        (Exchange){.endpoint = endpoint,
                   .http = http,
                   .connection = mcp_connection_new(endpoint->server, send_message, exchange),
                   .session = agreed ? g_strdup(session) : NULL,
                   .body = g_string_new(""),
                   .early = json_array(),
                   .timer = timer_new(endpoint->loop, tick, exchange)};
    exchange->connection->legacy = legacy ? MIN(legacy, REVISION_LAST_LEGACY) : REVISION_2025_03_26;
    exchange->connection->takes_apps = agreed && agreed->takes_apps;
    exchange->connection->admit = admit;
    exchange->connection->find = find_in_session;
    exchange->connection->on_idle = became_idle;
    if (agreed)
        use_session(endpoint, session);
    g_ptr_array_add(endpoint->exchanges, exchange);
    return exchange;
}

void exchange_add_body(Exchange *exchange, const char *data, size_t length) {
    if (exchange->body && exchange->body->len + length > MCP_MESSAGE_MAX_BYTES)
        g_string_free(g_steal_pointer(&exchange->body), TRUE);
    if (exchange->body)
        g_string_append_len(exchange->body, data, (gssize)length);
}

enum MHD_Result http_respond(struct MHD_Connection *http, unsigned status, GString *body,
                             const char *header, const char *value) {
    GString *text = body ? body : g_string_new("");
    size_t length = text->len;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        length, g_string_free(text, FALSE), g_free);
    if (length)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    if (header && value)
        MHD_add_response_header(response, header, value);
    enum MHD_Result result = MHD_queue_response(http, status, response);
    MHD_destroy_response(response);
    return result;
}

static unsigned status_of(const Exchange *exchange, const json_t *reply) {
    bool modern = exchange->connection->modern_only;
    if (!exchange->body)
        return MHD_HTTP_CONTENT_TOO_LARGE;
    switch (json_integer_value(json_object_get(json_object_get(reply, "error"), "code"))) {
    case RPC_PARSE_ERROR:
    case RPC_INVALID_REQUEST:
    case RPC_HEADER_MISMATCH:
    case RPC_MISSING_CAPABILITY:
    case RPC_UNSUPPORTED_VERSION:
        return MHD_HTTP_BAD_REQUEST;
    case RPC_METHOD_NOT_FOUND: /* to a legacy client, 404 would say that its session is gone */
        return modern ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK;
    case RPC_INVALID_PARAMS:
        return modern && !exchange->connection->served ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_OK;
    default:
        return reply ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    }
}

static enum MHD_Result respond_at_once(Exchange *exchange) {
    const json_t *reply = json_array_get(exchange->early, json_array_size(exchange->early) - 1);
    const char *session = exchange->initialises && json_object_get(reply, "result")
                              ? open_session(exchange->endpoint, exchange->connection)
                              : NULL;
    return http_respond(exchange->http, status_of(exchange, reply),
                        reply ? message_to_line(exchange->endpoint->server, reply) : NULL,
                        SESSION_HEADER, session);
}

static void stop_watching_socket(Exchange *exchange) {
    if (!exchange->hang_up)
        return;
    loop_close_and_free(g_steal_pointer(&exchange->hang_up));
    close(exchange->socket);
}

static void hung_up(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    Exchange *exchange = poll->data;
    stop_watching_socket(exchange);
    wake(exchange);
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t size) {
    (void)position;
    Exchange *exchange = context;
    size_t count = MIN(size, exchange->stream->len);
    memcpy(out, exchange->stream->str, count);
    g_string_erase(exchange->stream, 0, (gssize)count);
    if (count)
        return (ssize_t)count;
    if (!is_busy(exchange) || !exchange->hang_up)
        return MHD_CONTENT_READER_END_OF_STREAM;
    exchange->suspended = true;
    MHD_suspend_connection(exchange->http);
    return 0;
}

static enum MHD_Result respond_with_stream(Exchange *exchange) {
    const char *accepted = http_header(exchange->http, MHD_HTTP_HEADER_ACCEPT);
    exchange->as_events = accepted && strstr(accepted, EVENTS);
    exchange->stream = g_string_new("");
    for (size_t i = 0; i < json_array_size(exchange->early); i++)
        append_message(exchange, json_array_get(exchange->early, i));
    exchange->socket = fcntl(
        MHD_get_connection_info(exchange->http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        F_DUPFD_CLOEXEC, 0);
    if (exchange->socket < 0)
        return MHD_NO;
    exchange->hang_up = g_new0(uv_poll_t, 1);
    uv_poll_init(exchange->endpoint->loop, exchange->hang_up, exchange->socket);
    exchange->hang_up->data = exchange;
    uv_poll_start(exchange->hang_up, UV_DISCONNECT, hung_up);
    timer_start(exchange->timer, KEEP_ALIVE_SECONDS, true);
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_stream, exchange, NULL);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            exchange->as_events ? EVENTS : "application/json");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    MHD_add_response_header(response, "X-Accel-Buffering", "no");
    enum MHD_Result result = MHD_queue_response(exchange->http, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result exchange_answer(Exchange *exchange) {
    GString *body = exchange->body;
    if (body && !span_trim((Span){body->str, body->len}).length)
        g_string_assign(body, "null"); /* stdio passes over a blank line, but here it is an error */
    mcp_connection_receive(exchange->connection, body ? body->str : NULL, body ? body->len : 0);
    return is_busy(exchange) ? respond_with_stream(exchange) : respond_at_once(exchange);
}

void exchange_release(Exchange *exchange) {
    stop_watching_socket(exchange);
    timer_stop(exchange->timer);
    exchange->http = NULL;
    /* To hang up is to cancel in the modern era, and is not in the legacy one. */
    if (exchange->connection->modern_only)
        connection_cancel_all(exchange->connection);
    if (!is_busy(exchange))
        exchange_free(exchange);
}

void exchange_abandon(Exchange *exchange) {
    mcp_connection_end_subscriptions(exchange->connection, false);
    exchange->connection->abandoned = true;
    connection_cancel_all(exchange->connection);
}
