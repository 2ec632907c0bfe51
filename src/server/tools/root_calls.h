/* A tool call that a ROOT session carries out. If it outlasts the caller's wait, the caller is told
 * so and the cell goes on; its result is kept until root_session picks it up. */
#pragma once

#include "server/tools/tools.h"

#define ROOT_DEFAULT_TIMEOUT 600 /* seconds */

struct RootBench {
    uv_loop_t *loop;
    RootConfig config;
    Sessions *sessions;
    GQueue unclaimed; /* calls that have outlasted their wait, oldest first */
};

typedef struct {
    McpCall *call;
    const json_t *arguments; /* for session, timeout_seconds and wait_seconds */
    Session *session;
    json_t *request; /* as in CellOptions; ownership passes */
    /* Fields for the result, or NULL; ownership passes. A call that has them is waited for. */
    json_t *extra;
    bool without_images; /* even if the result lists canvases */
    Journal *replayed;   /* as in CellOptions */
} RootCall;

void root_call_start(RootBench *bench, RootCall plan);
/* Answers with the oldest unclaimed call of the session, or the one that `cell` names, when it
 * ends. If there is none, it answers when the session has done all that it has been given. */
void root_call_pick_up(RootBench *bench, RootCall plan);
/* Drops the unclaimed results of a session that has been reset; with NULL, those of all. */
void root_calls_forget(RootBench *bench, const char *session_name);
/* The numbers of a session's unclaimed cells, as an array. */
json_t *root_calls_unclaimed(const RootBench *bench, const char *session_name);

/* The `session` argument, or the name of the default one. */
const char *root_session_name(const json_t *arguments);
/* Actions of root_session. Only undo needs `plan.session`. */
void root_history(RootBench *bench, RootCall plan);
void root_undo(RootBench *bench, RootCall plan);
void root_restore(RootBench *bench, RootCall plan);
/* An array of the journals that could be restored; with handles, only those of the one given. */
json_t *root_restorable(const RootBench *bench, const char *handle);
/* Starts root_session. */
void root_session_start(McpCall *call, const json_t *arguments, const void *data, void *bench);
/* The schema of root_session's `action`. */
json_t *root_session_action_schema(const char *description);
