/* Tool calls that wait for a run and answer with its envelope, or with a task. */
#pragma once

#include "options/settings.h"
#include "server/mcp/server.h"
#include "server/runs/record.h"

#include <uv.h>

typedef enum {
    REPLY_ENVELOPE,
    REPLY_WITHOUT_IMAGE, /* for a tool with an output schema */
    REPLY_TASK_IF_UNFINISHED,
    REPLY_TASK,
} RunReply;

typedef struct {
    double seconds; /* may be INFINITY */
    RunReply reply;
    int lifeline; /* from supervisor_start if this call started the run, which it then takes
                     with it when it is cancelled; else -1 */
} RunWait;

void run_call_wait(uv_loop_t *loop, McpCall *call, const RunRecord *record, RunWait wait);

extern const McpFiles run_resources;

/* By the settings of `retort runs`: {"runs": rows, "more": whether there are more}, and then also
 * "next_cursor". Rows are left for the next page if the JSON would be longer than `max_bytes`. */
json_t *runs_list(const Settings *settings, size_t max_bytes, Error *error);
