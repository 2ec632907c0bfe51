/* The methods that the server answers. */
#include "base/text.h"
#include "server/mcp/apps.h"
#include "server/mcp/arguments.h"
#include "server/mcp/listing.h"
#include "server/mcp/request.h"

#include <string.h>

#define LOG_LEVELS "debug info notice warning error critical alert emergency"

static json_t *describe_server(const Request *request) {
    const McpServer *server = request->connection->server;
    json_t *capabilities = json_pack("{s:{}, s:{}, s:{}}", "tools", "resources", "prompts");
    if (request->revision <= REVISION_LAST_LEGACY)
        json_object_set_new(capabilities, "logging", json_object());
    else if (server->tasks.get)
        json_object_set_new(capabilities, "extensions", json_pack("{s:{}}", TASKS_EXTENSION));
    if (request->takes_apps && server->apps)
        apps_declare(capabilities);
    return json_pack("{s:o, s:s}", "capabilities", capabilities, "instructions",
                     server->instructions->str);
}

static void initialize(Request *request, json_t *params) {
    McpConnection *connection = request->connection;
    Revision asked = revision_by_name(json_get_string(params, "protocolVersion"));
    request->revision = connection->legacy =
        asked && asked <= REVISION_LAST_LEGACY ? asked : REVISION_LAST_LEGACY;
    request->takes_apps = connection->takes_apps = apps_are_taken(
        json_object_get(params, "capabilities"), json_object_get(params, "clientInfo"));
    json_t *result = describe_server(request);
    json_object_set_new(result, "protocolVersion", json_string(revision_name(connection->legacy)));
    json_object_set_new(result, "serverInfo", server_info(connection->server));
    request_reply(request, result);
}

static void discover(Request *request, json_t *params) {
    (void)params;
    json_t *result = describe_server(request);
    json_object_set_new(result, "supportedVersions", revision_names());
    request_reply_cached(request, result, CACHE_LONG);
}

static void ping(Request *request, json_t *params) {
    (void)params;
    request_reply(request, json_object());
}

/* The log goes to standard error and never to the client, so every level is met. */
static void set_log_level(Request *request, json_t *params) {
    const char *level = json_get_string(params, "level");
    if (level && words_contain(LOG_LEVELS, level))
        request_reply(request, json_object());
    else
        request_refuse(request, RPC_INVALID_PARAMS, NULL, "The level must be one of: " LOG_LEVELS);
}

/* No change is announced, so the stream is acknowledged empty and stays open until cancelled. */
static void listen_for_changes(Request *request, json_t *params) {
    if (json_object_get(json_object_get(params, "notifications"), "taskIds") &&
        !request_check_takes_tasks(request))
        return;
    request->listens = true;
    connection_notify(request->connection, "notifications/subscriptions/acknowledged",
                      json_pack("{s:{s:O}, s:{}}", "_meta", META_PREFIX "subscriptionId",
                                request->id, "notifications"));
}

static void list_tools(Request *request, json_t *params) {
    json_t *tools =
        listing_for(request->connection->server, request->revision, request->takes_apps);
    if (request_check_no_cursor(request, params))
        request_reply_cached(request, json_pack("{s:O}", "tools", tools), CACHE_LONG);
}

static const McpTool *find_tool(const McpServer *server, const char *name) {
    for (guint i = 0; i < server->tools->len; i++) {
        const McpTool *tool = &g_array_index(server->tools, McpTool, i);
        if (g_strcmp0(json_get_string(tool->definition, "name"), name) == 0)
            return tool;
    }
    return NULL;
}

static void call_tool(Request *request, json_t *params) {
    const char *name = json_get_string(params, "name");
    const McpTool *tool = find_tool(request->connection->server, name);
    if (!tool) {
        request_refuse(request, RPC_INVALID_PARAMS, NULL, "Unknown tool: %.200s",
                       name ? name : "(no name)");
        return;
    }
    Error error;
    json_auto_t *arguments = arguments_coerce(json_object_get(tool->definition, "inputSchema"),
                                              json_object_get(params, "arguments"), &error);
    if (arguments) {
        tool->start(request, arguments, tool->data, tool->context);
    } else if (request->revision >= REVISION_2025_11_25) {
        mcp_call_fail(request, &error);
    } else {
        g_autofree char *text = error_text(&error);
        request_refuse(request, RPC_INVALID_PARAMS, NULL, "%s", text);
    }
}

void request_dispatch(Request *request, const char *method, json_t *params) {
    static const struct {
        const char *name;
        Revision first, last;
        void (*serve)(Request *request, json_t *params);
    } methods[] = {
        {"tools/call", REVISION_NONE, REVISION_LATEST, call_tool},
        {"tools/list", REVISION_NONE, REVISION_LATEST, list_tools},
        {"prompts/list", REVISION_NONE, REVISION_LATEST, serve_list_prompts},
        {"prompts/get", REVISION_NONE, REVISION_LATEST, serve_get_prompt},
        {"resources/list", REVISION_NONE, REVISION_LATEST, serve_list_resources},
        {"resources/templates/list", REVISION_NONE, REVISION_LATEST, serve_list_templates},
        {"resources/read", REVISION_NONE, REVISION_LATEST, serve_read_resource},
        {"tasks/get", REVISION_FIRST_MODERN, REVISION_LATEST, serve_get_task},
        {"tasks/update", REVISION_FIRST_MODERN, REVISION_LATEST, serve_update_task},
        {"tasks/cancel", REVISION_FIRST_MODERN, REVISION_LATEST, serve_cancel_task},
        {"logging/setLevel", REVISION_NONE, REVISION_LAST_LEGACY, set_log_level},
        {"initialize", REVISION_NONE, REVISION_LAST_LEGACY, initialize},
        {"ping", REVISION_NONE, REVISION_LAST_LEGACY, ping},
        {"server/discover", REVISION_FIRST_MODERN, REVISION_LATEST, discover},
        {"subscriptions/listen", REVISION_FIRST_MODERN, REVISION_LATEST, listen_for_changes},
    };
    request->connection->served = true;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (strcmp(methods[i].name, method) == 0 && request->revision >= methods[i].first &&
            request->revision <= methods[i].last) {
            methods[i].serve(request, params);
            return;
        }
    request_refuse(request, RPC_METHOD_NOT_FOUND, NULL, "Method not found: %.200s", method);
}
