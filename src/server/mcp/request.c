#include "server/mcp/request.h"

enum { CACHE_MS = 3600 * 1000 };

Request *request_new(McpConnection *connection, Batch *batch, json_t *id) {
    Request *request = g_new(Request, 1);
    *request = (Request){.connection = connection,
                         .batch = batch,
                         .id = json_incref(id),
                         .revision = connection->legacy,
                         .takes_apps = connection->takes_apps,
                         .images = json_array()};
    g_ptr_array_add(connection->requests, request);
    if (batch)
        batch->n_open++;
    return request;
}

Request *request_find(const McpConnection *connection, const json_t *id) {
    for (guint i = 0; i < connection->requests->len; i++) {
        Request *request = connection->requests->pdata[i];
        if (json_equal(request->id, id))
            return request;
    }
    return NULL;
}

void batch_release(McpConnection *connection, Batch *batch) {
    if (--batch->n_open > 0)
        return;
    if (json_array_size(batch->replies))
        connection->send(batch->replies, connection->context);
    json_decref(batch->replies);
    g_free(batch);
}

static void end(Request *request, json_t *reply) {
    McpConnection *connection = request->connection;
    g_ptr_array_remove(connection->requests, request);
    if (request->batch) {
        json_array_append(request->batch->replies, reply);
        batch_release(connection, request->batch);
    } else if (reply) {
        connection->send(reply, connection->context);
    }
    json_decref(reply);
    json_decref(request->id);
    json_decref(request->images);
    json_decref(request->progress_token);
    g_free(request);
    if (connection->on_idle && !connection->requests->len)
        connection->on_idle(connection->context);
}

json_t *server_info(const McpServer *server) {
    return json_pack("{s:s, s:s}", "name", server->name, "version", RETORT_VERSION);
}

void request_reply(Request *request, json_t *result) {
    if (request->revision >= REVISION_FIRST_MODERN)
        json_object_update_missing_new(result, json_pack("{s:s, s:{s:o}}", "resultType", "complete",
                                                         "_meta", META_PREFIX "serverInfo",
                                                         server_info(request->connection->server)));
    end(request,
        json_pack("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", request->id, "result", result));
}

void request_reply_cached(Request *request, json_t *result, Caching caching) {
    if (request->revision >= REVISION_FIRST_MODERN)
        json_object_update_new(
            result, json_pack("{s:i, s:s}", "ttlMs", caching ? CACHE_MS : 0, "cacheScope",
                              caching && !request->takes_apps ? "public" : "private"));
    request_reply(request, result);
}

bool request_check_no_cursor(Request *request, const json_t *params) {
    const char *cursor = json_get_string(params, "cursor");
    if (cursor && cursor[0])
        request_refuse(request, RPC_INVALID_PARAMS, NULL, "Invalid cursor: the list has one page");
    return !cursor || !cursor[0];
}

void request_refuse(Request *request, int code, json_t *data, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    /* JSON-RPC answers an unreadable id with null; from 2025-11-25 on, MCP leaves it out. */
    bool early = request->revision != REVISION_NONE && request->revision < REVISION_2025_11_25;
    json_t *id = !request->id && early ? json_null() : request->id;
    end(request, json_pack("{s:s, s:O*, s:{s:i, s:o, s:o*}}", "jsonrpc", "2.0", "id", id, "error",
                           "code", code, "message", json_text(message), "data", data));
}

void request_cancel(Request *request) {
    if (request->cancel)
        request->cancel(request->cancel_context);
    end(request, NULL);
}

void connection_notify(McpConnection *connection, const char *method, json_t *params) {
    json_auto_t *message =
        json_pack("{s:s, s:s, s:o}", "jsonrpc", "2.0", "method", method, "params", params);
    connection->send(message, connection->context);
}

const McpServer *mcp_call_server(const McpCall *call) {
    return call->connection->server;
}

void mcp_call_on_cancel(McpCall *call, void (*cancel)(void *context), void *context) {
    call->cancel = cancel;
    call->cancel_context = context;
}

bool mcp_call_was_abandoned(const McpCall *call) {
    return call->connection->abandoned;
}

void mcp_call_progress(McpCall *call, const char *message) {
    if (!call->progress_token)
        return;
    connection_notify(call->connection, "notifications/progress",
                      json_pack("{s:O, s:I, s:o*}", "progressToken", call->progress_token,
                                "progress", ++call->n_progress, "message",
                                call->revision >= REVISION_2025_03_26 ? json_text(message) : NULL));
}

static json_t *text_result(const char *text, bool is_error) {
    return json_pack("{s:[{s:s, s:s}], s:b}", "content", "type", "text", "text", text, "isError",
                     is_error);
}

void mcp_call_add_png(McpCall *call, GString *png) {
    g_autofree char *data = g_base64_encode((const guchar *)png->str, png->len);
    json_array_append_new(call->images, json_pack("{s:s, s:s, s:s}", "type", "image", "data", data,
                                                  "mimeType", "image/png"));
    g_string_free(png, TRUE);
}

json_t *request_tool_result(const Request *request, json_t *result, bool is_error) {
    g_autoptr(GString) text = json_to_line(result);
    json_t *reply = text_result(text->str, is_error);
    json_array_extend(json_object_get(reply, "content"), request->images);
    /* Some clients show structured content in place of all the blocks, images included. */
    if (request->revision >= REVISION_2025_06_18 && !json_array_size(request->images))
        json_object_set(reply, "structuredContent", result);
    json_decref(result);
    return reply;
}

void mcp_call_finish(McpCall *call, json_t *result, bool is_error) {
    request_reply(call, request_tool_result(call, result, is_error));
}

void mcp_call_fail(McpCall *call, const Error *error) {
    /* JSON, like every first text block. */
    g_autofree char *message = error_text(error);
    json_auto_t *body = json_pack("{s:b, s:s}", "ok", false, "error", message);
    g_autoptr(GString) text = json_to_line(body);
    request_reply(call, text_result(text->str, true));
}
