/* The tasks extension (SEP-2663). */
#include "server/mcp/request.h"

enum { POLL_MS = 1000 };

bool mcp_call_takes_tasks(const McpCall *call) {
    return call->takes_tasks;
}

bool request_check_takes_tasks(Request *request) {
    if (request->takes_tasks)
        return true;
    request_refuse(
        request, RPC_MISSING_CAPABILITY,
        json_pack("{s:{s:{s:{}}}}", "requiredCapabilities", "extensions", TASKS_EXTENSION),
        "Missing required client capability: the extension " TASKS_EXTENSION);
    return false;
}

void mcp_call_finish_task(McpCall *call, const McpTask *task, json_t *result) {
    json_t *inner = result ? request_tool_result(call, result, false) : NULL;
    json_object_set_new(inner, "resultType", json_string("complete"));
    request_reply(call, json_pack("{s:s, s:s, s:s, s:s*, s:s, s:s, s:n, s:i, s:o*}", "resultType",
                                  call->asks_for_task ? "complete" : "task", "taskId", task->id,
                                  "status", task->status, "statusMessage", task->message,
                                  "createdAt", task->created_at, "lastUpdatedAt", task->updated_at,
                                  "ttlMs", "pollIntervalMs", POLL_MS, "result", inner));
}

void mcp_call_no_task(McpCall *call, const Error *error) {
    g_autofree char *text = error_text(error);
    request_refuse(call, RPC_INVALID_PARAMS, NULL, "%s", text);
}

/* NULL if the request has been refused. */
static const char *task_id(Request *request, const json_t *params) {
    const char *id = json_get_string(params, "taskId");
    if (!request->connection->server->tasks.get) {
        request_refuse(request, RPC_METHOD_NOT_FOUND, NULL, "This server has no tasks");
        return NULL;
    }
    return request_check_takes_tasks(request) ? (id ? id : "") : NULL;
}

void serve_get_task(Request *request, json_t *params) {
    const McpTasks *tasks = &request->connection->server->tasks;
    request->asks_for_task = true;
    const char *id = task_id(request, params);
    if (id)
        tasks->get(request, id, tasks->context);
}

static void acknowledge(Request *request, const json_t *params, bool cancel) {
    const char *id = task_id(request, params);
    Error error;
    if (id && request->connection->server->tasks.touch(id, cancel, &error))
        request_reply(request, json_object());
    else if (id)
        mcp_call_no_task(request, &error);
}

/* No task asks for input, and answers that were not asked for are to be ignored. */
void serve_update_task(Request *request, json_t *params) {
    acknowledge(request, params, false);
}

void serve_cancel_task(Request *request, json_t *params) {
    acknowledge(request, params, true);
}
