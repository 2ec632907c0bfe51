/* get_run, list_runs and cancel_run, and the same through the tasks extension. */
#include "options/commands.h"
#include "server/runs/envelope.h"
#include "server/runs/progress.h"
#include "server/runs/supervisor.h"
#include "server/tools/run_calls.h"
#include "server/tools/tools.h"

#include <math.h>
#include <string.h>

#define CANCEL_WAIT_SECONDS 20.0
enum { LIST_FRAME_BYTES = 100 }; /* all of a list but its rows */

static bool is_wanted(const RunRecord *record, const char *state) {
    return !state || g_str_equal(state, run_state_name(record->state)) ||
           (g_str_equal(state, "active") && !record_is_over(record));
}

/* The cursor is the id of the run to start with, so new runs shift no page. */
static bool find_start(GPtrArray *ids, const char *cursor, guint *start, Error *error) {
    return !cursor || g_ptr_array_find_with_equal_func(ids, cursor, g_str_equal, start) ||
           fail(error, ERROR_USAGE, "start again without a cursor",
                "the cursor '%.80s' is not that of a run in the list", cursor);
}

json_t *runs_list(const Settings *settings, size_t max_bytes, Error *error) {
    g_autoptr(GPtrArray) ids = record_ids(error);
    guint start = 0;
    if (!ids || !find_start(ids, settings_text(settings, "cursor"), &start, error))
        return NULL;
    json_t *rows = json_array();
    size_t bytes = LIST_FRAME_BYTES;
    const char *next = NULL;
    for (guint i = start; i < ids->len && !next; i++) {
        Error unreadable; /* get_run says why */
        g_autoptr(RunRecord) record = record_load(ids->pdata[i], &unreadable);
        if (!record || !is_wanted(record, settings_text(settings, "state")))
            continue;
        supervisor_revive(record);
        json_auto_t *row = progress_row(record);
        size_t n_rows = json_array_size(rows);
        bytes += json_line_length(row) + strlen(", ");
        if (n_rows == (size_t)settings_int(settings, "limit") || (n_rows && bytes > max_bytes))
            next = ids->pdata[i];
        else
            json_array_append(rows, row);
    }
    return json_pack("{s:o, s:b, s:s*}", "runs", rows, "more", next != NULL, "next_cursor", next);
}

static void list_runs(McpCall *call, const json_t *arguments, const void *data, void *loop) {
    (void)data;
    (void)loop;
    Settings settings;
    Error error;
    settings_init(&settings, &command_runs);
    json_t *list = tool_read_settings(&settings, arguments, &error)
                       ? runs_list(&settings, MCP_REPLY_MAX_BYTES, &error)
                       : NULL;
    settings_clear(&settings);
    if (list)
        mcp_call_finish(call, list, false);
    else
        mcp_call_fail(call, &error);
}

static void get_run(McpCall *call, const json_t *arguments, const void *data, void *loop) {
    (void)data;
    Error error;
    g_autoptr(RunRecord) record = record_load(json_get_string(arguments, "run_id"), &error);
    double seconds = tool_wait_seconds(call, arguments);
    if (record)
        run_call_wait(loop, call, record,
                      (RunWait){.seconds = isinf(seconds) ? 0 : seconds, .lifeline = -1});
    else
        mcp_call_fail(call, &error);
}

static void cancel_run(McpCall *call, const json_t *arguments, const void *data, void *loop) {
    (void)data;
    Error error;
    g_autoptr(RunRecord) record = record_load(json_get_string(arguments, "run_id"), &error);
    if (record && record_ask_to_cancel(record, &error))
        run_call_wait(loop, call, record,
                      (RunWait){.seconds = CANCEL_WAIT_SECONDS,
                                .reply = REPLY_WITHOUT_IMAGE,
                                .lifeline = -1});
    else
        mcp_call_fail(call, &error);
}

static void get_task(McpCall *call, const char *id, void *loop) {
    Error error;
    g_autoptr(RunRecord) record = record_load(id, &error);
    if (record)
        run_call_wait(loop, call, record, (RunWait){.reply = REPLY_TASK, .lifeline = -1});
    else
        mcp_call_no_task(call, &error);
}

static bool touch_task(const char *id, bool cancel, Error *error) {
    g_autoptr(RunRecord) record = record_load(id, error);
    if (!record || (cancel && !record_ask_to_cancel(record, error)))
        return false;
    supervisor_revive(record);
    return true;
}

static json_t *id_property(void) {
    return tool_schema("string", "From a reply, or from list_runs.");
}

/* It has no output schema, because it can return an image. */
static json_t *define_get_run(void) {
    return tool_definition((ToolText){
        .name = "get_run",
        .title = "Get a run's progress or result",
        .description = "Pick up an ML/MM run whose tool answered \"running\", also one that an "
                       "earlier server started. The reply has its progress, or the result that its "
                       "tool would have given. Give wait_seconds rather than asking often.",
        .properties = json_pack("{s:o, s:o}", "run_id", id_property(), "wait_seconds",
                                tool_timeout_property("Wait this long for its end.")),
        .required = json_pack("[s]", "run_id"),
        .only_reads = true});
}

static json_t *define_list_runs(void) {
    json_t *properties = json_object();
    for (OptionWalk walk = {.command = &command_runs}; option_next(&walk);)
        if (walk.row->parameter)
            json_object_set_new(properties, walk.row->parameter, tool_property(walk.row, 0));
    return tool_definition((ToolText){
        .name = "list_runs",
        .title = "List runs",
        .description = "List this user's ML/MM runs, newest first, whichever server started them, "
                       "with their tool, state and out_dir. Use it to find a run_id again after a "
                       "restart or a call that timed out; get_run gives the whole result.",
        .properties = properties,
        .required = json_array(),
        .output_schema = json_pack("{s:s, s:{s:{s:s, s:{s:s}}, s:{s:s}, s:{s:s}}, s:[s, s]}",
                                   "type", "object", "properties", "runs", "type", "array", "items",
                                   "type", "object", "more", "type", "boolean", "next_cursor",
                                   "type", "string", "required", "runs", "more"),
        .only_reads = true});
}

static json_t *define_cancel_run(void) {
    json_t *definition = tool_definition((ToolText){
        .name = "cancel_run",
        .title = "Cancel a run",
        .description = "Stop an ML/MM run that is queued or running, here or in Slurm, with all "
                       "its processes. Its files stay in out_dir, and the reply says how to "
                       "resume. A run that is over is left as it is, and its result is returned.",
        .properties = json_pack("{s:o}", "run_id", id_property()),
        .required = json_pack("[s]", "run_id"),
        .output_schema = envelope_schema()});
    json_object_set_new(json_object_get(definition, "annotations"), "idempotentHint", json_true());
    return definition;
}

void tools_add_runs(McpServer *server, uv_loop_t *loop) {
    mcp_server_add_tool(server, (McpTool){define_get_run(), get_run, NULL, loop});
    mcp_server_add_tool(server, (McpTool){define_list_runs(), list_runs, NULL, loop});
    mcp_server_add_tool(server, (McpTool){define_cancel_run(), cancel_run, NULL, loop});
    server->tasks = (McpTasks){get_task, touch_task, loop};
    server->files = &run_resources;
}
