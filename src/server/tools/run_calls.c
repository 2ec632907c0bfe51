#include "server/tools/run_calls.h"

#include "base/file.h"
#include "server/runs/envelope.h"
#include "server/runs/progress.h"
#include "server/runs/watch.h"

typedef struct {
    McpCall *call;
    RunWait wait;
    Watch *watch;
} Waiter;

static void add_image(McpCall *call, const RunRecord *record, const json_t *envelope) {
    const char *path = json_get_string(json_object_get(envelope, "summary"), "image");
    Error error;
    GString *png = path && record_flag(record, "returns_image") ? file_read(path, &error) : NULL;
    if (png)
        mcp_call_add_png(call, png);
}

/* Takes ownership of the envelope. */
static void answer_with_task(McpCall *call, const RunRecord *record, json_t *envelope) {
    json_auto_t *owned = envelope;
    bool over = record_is_over(record);
    bool completed = over && record->state != RUN_CANCELLED;
    McpTask task = {record->id, completed ? "completed" : (over ? "cancelled" : "working"),
                    json_get_string(envelope, over ? "hint" : "progress"),
                    record_text(record, "created_at"), record_text(record, "updated_at")};
    mcp_call_finish_task(call, &task, completed ? json_incref(owned) : NULL);
}

static void answer(const RunRecord *record, const Error *error, void *context) {
    g_autofree Waiter *waiter = context;
    RunReply reply = waiter->wait.reply;
    if (!record) {
        (reply == REPLY_TASK ? mcp_call_no_task : mcp_call_fail)(waiter->call, error);
        return;
    }
    json_t *envelope = envelope_of(record);
    if (waiter->wait.reply != REPLY_WITHOUT_IMAGE)
        add_image(waiter->call, record, envelope);
    if (reply == REPLY_TASK || (reply == REPLY_TASK_IF_UNFINISHED && !record_is_over(record)))
        answer_with_task(waiter->call, record, envelope);
    else /* as in mlmm-toolkit, a run that failed is still an answer, and its envelope says so */
        mcp_call_finish(waiter->call, envelope, false);
}

static void pass_progress(const char *text, void *waiter) {
    mcp_call_progress(((Waiter *)waiter)->call, text);
}

static void cancel(void *context) {
    g_autofree Waiter *waiter = context;
    if (waiter->wait.lifeline >= 0 && !mcp_call_was_abandoned(waiter->call))
        watch_cancel_run(waiter->watch);
    else
        watch_stop(waiter->watch);
}

void run_call_wait(uv_loop_t *loop, McpCall *call, const RunRecord *record, RunWait wait) {
    Waiter *waiter = g_new(Waiter, 1);
    WatchOptions plan = {wait.seconds, wait.lifeline,
                         wait.reply == REPLY_ENVELOPE ? pass_progress : NULL, answer, waiter};
    *waiter = (Waiter){call, wait, watch_start(loop, record, &plan)};
    mcp_call_on_cancel(call, cancel, waiter);
}
