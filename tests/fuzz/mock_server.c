#include "mock_server.h"

#include "server/tools/tools.h"

#include <string.h>

#define TASK_ID "task"
#define TIME "2026-01-01T00:00:00Z"

/* Parsing the list of tools again and again would take most of the fuzzer's time. */
enum { LONGEST_CHECKED = 50000 };

static GQueue open_calls;

static void check_fit(const json_t *property, const json_t *value) {
    static const char *const names[] = {[JSON_OBJECT] = "object", [JSON_ARRAY] = "array",
                                        [JSON_STRING] = "string", [JSON_INTEGER] = "integer",
                                        [JSON_REAL] = "number",   [JSON_TRUE] = "boolean",
                                        [JSON_FALSE] = "boolean", [JSON_NULL] = "null"};
    const json_t *minimum = json_object_get(property, "minimum");
    g_assert_cmpstr(json_get_string(property, "type"), ==, names[json_typeof(value)]);
    g_assert(!minimum || json_number_value(value) >= json_number_value(minimum));
    g_assert(!json_is_string(value) ||
             strlen(json_string_value(value)) == json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        check_fit(json_object_get(property, "items"), json_array_get(value, i));
}

static void check_arguments(const json_t *schema, const json_t *arguments) {
    const json_t *required = json_object_get(schema, "required");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)arguments, name, value)
        check_fit(json_object_get(json_object_get(schema, "properties"), name), value);
    for (size_t i = 0; i < json_array_size(required); i++)
        g_assert(json_object_get(arguments, json_string_value(json_array_get(required, i))));
}

static void forget(void *call) {
    gboolean was_open = g_queue_remove(&open_calls, call);
    g_assert(was_open);
}

static void start(McpCall *call, const json_t *arguments, const void *schema, void *context) {
    (void)context;
    check_arguments(schema, arguments);
    mcp_call_progress(call, "not UTF-8: \xff");
    if (json_object_get(arguments, "wait_seconds")) {
        g_queue_push_tail(&open_calls, call);
        mcp_call_on_cancel(call, forget, call);
        return;
    }
    if (open_calls.length)
        mcp_call_finish(g_queue_pop_head(&open_calls), json_object(), true);
    if (json_object_get(arguments, "session"))
        mcp_call_add_png(call, g_string_new("\x89PNG"));
    if (mcp_call_takes_tasks(call))
        mcp_call_finish_task(call, &(McpTask){TASK_ID, "working", NULL, TIME, TIME}, NULL);
    else
        mcp_call_finish(call, json_deep_copy(arguments), false);
}

static bool touch_task(const char *id, bool cancel, Error *error) {
    (void)cancel;
    return g_str_equal(id, TASK_ID) || fail(error, ERROR_USAGE, NULL, "no task '%.80s'", id);
}

static void get_task(McpCall *call, const char *id, void *context) {
    (void)context;
    Error error;
    if (touch_task(id, false, &error))
        mcp_call_finish_task(call, &(McpTask){id, "completed", NULL, TIME, TIME}, json_object());
    else
        mcp_call_no_task(call, &error);
}

static McpServer *make_server(void) {
    McpServer *server = mcp_server_new("retort");
#if RETORT_WITH_ROOT
    tools_close_root(tools_add_root(server, uv_default_loop(), (RootConfig){0}));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
#endif
    tools_add_mlmm(server, &(MlmmBench){0});
    tools_add_guide(server, true, true);
    for (guint i = 0; i < server->tools->len; i++) {
        McpTool *tool = &g_array_index(server->tools, McpTool, i);
        *tool = (McpTool){tool->definition, start, json_object_get(tool->definition, "inputSchema"),
                          NULL};
    }
    server->tasks = (McpTasks){get_task, touch_task, NULL};
    server->files = NULL;
    return server;
}

const McpServer *mock_server(void) {
    static McpServer *server;
    if (!server)
        server = make_server();
    return server;
}

bool mock_server_is_idle(void) {
    return open_calls.length == 0;
}

static bool check_message(const json_t *message) {
    const json_t *result = json_object_get(message, "result");
    const json_t *error = json_object_get(message, "error");
    const char *text =
        json_get_string(json_array_get(json_object_get(result, "content"), 0), "text");
    json_auto_t *inner = text ? json_loads(text, 0, NULL) : NULL;
    g_assert_cmpstr(json_get_string(message, "jsonrpc"), ==, "2.0");
    g_assert(!!result + !!error + !!json_get_string(message, "method") == 1);
    g_assert(!result || json_object_get(message, "id"));
    g_assert(!error || json_get_string(error, "message"));
    g_assert(!text || json_is_object(inner));
    return !error;
}

bool check_outgoing(Span line) {
    g_assert(!memchr(line.data, '\n', line.length));
    if (line.length > LONGEST_CHECKED)
        return true;
    json_auto_t *message = json_loadb(line.data, line.length, JSON_ALLOW_NUL, NULL);
    bool served = json_array_size(message) > 0 || check_message(message);
    for (size_t i = 0; i < json_array_size(message); i++)
        served &= check_message(json_array_get(message, i));
    return served;
}
