/* Reads messages, and settles which revision each request speaks. */
#include "server/mcp/request.h"

#include "base/text.h"
#include "server/mcp/apps.h"
#include "server/mcp/connection.h"

McpConnection *mcp_connection_new(const McpServer *server,
                                  void (*send)(const json_t *message, void *context),
                                  void *context) {
    McpConnection *connection = g_new(McpConnection, 1);
    *connection = (McpConnection){
        .server = server, .send = send, .context = context, .requests = g_ptr_array_new()};
    return connection;
}

void connection_cancel_all(McpConnection *connection) {
    /* Newest first, so that no queued call starts in the place of one just cancelled. */
    while (connection->requests->len)
        request_cancel(connection->requests->pdata[connection->requests->len - 1]);
}

/* The result comes first, because a client ignores one that follows a cancellation. */
void mcp_connection_end_subscriptions(McpConnection *connection, bool shares_stream) {
    for (guint i = connection->requests->len; i-- > 0;) {
        Request *request = connection->requests->pdata[i];
        if (!request->listens)
            continue;
        json_auto_t *id = json_incref(request->id);
        request_reply(request,
                      json_pack("{s:{s:O, s:o}}", "_meta", META_PREFIX "subscriptionId", id,
                                META_PREFIX "serverInfo", server_info(connection->server)));
        if (shares_stream)
            connection_notify(connection, "notifications/cancelled",
                              json_pack("{s:O, s:s, s:{s:O}}", "requestId", id, "reason",
                                        "The server is shutting down", "_meta",
                                        META_PREFIX "subscriptionId", id));
    }
}

void mcp_connection_free(McpConnection *connection) {
    connection->abandoned = true;
    connection_cancel_all(connection);
    g_ptr_array_unref(connection->requests);
    g_free(connection);
}

static bool is_id(const json_t *value) {
    return json_is_string(value) || json_is_integer(value);
}

/* A request is modern if it names a revision in _meta. Refuses it and returns false if it is
 * neither that nor covered by an earlier initialize. */
static bool settle_revision(Request *request, const char *method, const json_t *meta) {
    json_t *version = json_object_get(meta, META_PREFIX "protocolVersion");
    const json_t *capabilities = json_object_get(meta, META_PREFIX "clientCapabilities");
    if (!request->connection->modern_only &&
        (g_strcmp0(method, "initialize") == 0 ||
         (!version && (request->revision || g_strcmp0(method, "ping") == 0))))
        return true;
    request->takes_tasks = json_is_object(
        json_object_get(json_object_get(capabilities, "extensions"), TASKS_EXTENSION));
    request->takes_apps =
        apps_are_taken(capabilities, json_object_get(meta, META_PREFIX "clientInfo"));
    request->revision = revision_by_name(json_string_value(version));
    if (json_is_string(version) && request->revision < REVISION_FIRST_MODERN) {
        request_refuse(request, RPC_UNSUPPORTED_VERSION,
                       json_pack("{s:o, s:O}", "supported", revision_names(), "requested", version),
                       "Unsupported protocol version; those before %s begin with initialize",
                       revision_name(REVISION_FIRST_MODERN));
        return false;
    }
    if (request->revision && json_is_object(capabilities))
        return true;
    request_refuse(request, RPC_INVALID_PARAMS, NULL,
                   "Send initialize first, or put " META_PREFIX "protocolVersion and " META_PREFIX
                   "clientCapabilities in params._meta");
    return false;
}

static const char *fault_of(const McpConnection *connection, const json_t *message) {
    const json_t *id = json_object_get(message, "id");
    const json_t *params = json_object_get(message, "params");
    if (g_strcmp0(json_get_string(message, "jsonrpc"), "2.0") != 0 ||
        !json_get_string(message, "method"))
        return "expected an object with \"jsonrpc\": \"2.0\" and a method";
    if (id && !is_id(id))
        return "an id must be a string or an integer";
    if (id && params && !json_is_object(params) && !json_is_null(params))
        return "params must be an object";
    if (id && connection->requests->len >= MCP_MAX_REQUESTS_IN_FLIGHT)
        return "too many requests are still running; wait for one, or cancel it";
    return id && request_find(connection, id) ? "this id belongs to a request that is still running"
                                              : NULL;
}

static void receive_one(McpConnection *connection, Batch *batch, json_t *message) {
    json_t *id = json_object_get(message, "id");
    json_t *params = json_object_get(message, "params");
    const char *method = json_get_string(message, "method");
    if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
        return; /* a response, though this server asks nothing */
    const char *fault = fault_of(connection, message);
    if (fault) {
        /* Under a running request's id, the error would pass for that request's reply. */
        bool usable = is_id(id) && !request_find(connection, id);
        request_refuse(request_new(connection, batch, usable ? id : NULL), RPC_INVALID_REQUEST,
                       NULL, "Invalid request: %s", fault);
    } else if (id) {
        Request *request = request_new(connection, batch, id);
        const json_t *meta = json_object_get(params, "_meta");
        json_t *token = json_object_get(meta, "progressToken");
        request->progress_token = is_id(token) ? json_incref(token) : NULL;
        if ((!connection->admit || connection->admit(request, method, params)) &&
            settle_revision(request, method, meta))
            request_dispatch(request, method, params);
    } else if (g_strcmp0(method, "notifications/cancelled") == 0) {
        const json_t *wanted = json_object_get(params, "requestId");
        Request *request = connection->find ? connection->find(wanted, connection->context)
                                            : request_find(connection, wanted);
        if (request)
            request_cancel(request);
    }
}

static void receive_batch(McpConnection *connection, const json_t *messages) {
    size_t size = json_array_size(messages);
    if (connection->legacy != REVISION_2025_03_26 || size == 0 || size > MCP_BATCH_MAX_MESSAGES) {
        request_refuse(request_new(connection, NULL, NULL), RPC_INVALID_REQUEST, NULL,
                       "Invalid request: only revision 2025-03-26 has batches, of 1 to %d messages",
                       MCP_BATCH_MAX_MESSAGES);
        return;
    }
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){json_array(), 1};
    for (size_t i = 0; i < size; i++)
        receive_one(connection, batch, json_array_get(messages, i));
    batch_release(connection, batch);
}

void mcp_connection_receive(McpConnection *connection, const char *text, size_t length) {
    if (!text) {
        request_refuse(request_new(connection, NULL, NULL), RPC_INVALID_REQUEST, NULL,
                       "Invalid request: longer than the limit of %d MiB",
                       MCP_MESSAGE_MAX_BYTES >> 20);
        return;
    }
    if (span_trim((Span){text, length}).length == 0)
        return;
    json_error_t problem;
    /* jansson refuses nesting deeper than 2048. */
    json_auto_t *message = json_loadb(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (!message)
        request_refuse(request_new(connection, NULL, NULL), RPC_PARSE_ERROR, NULL,
                       "Parse error at byte %d: %s", problem.position, problem.text);
    else if (json_is_array(message))
        receive_batch(connection, message);
    else
        receive_one(connection, NULL, message);
}
