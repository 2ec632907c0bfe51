/* The actions of root_session. */
#include "base/text.h"
#include "server/tools/root_calls.h"

static bool rollback_or(const RootCall *plan, bool fallback) {
    const json_t *given = json_object_get(plan->arguments, "rollback");
    return given ? json_is_true(given) : fallback;
}

static void list(RootBench *bench, RootCall plan) {
    json_t *rows = sessions_describe(bench->sessions, json_get_string(plan.arguments, "session"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_new(row, "unclaimed_cells",
                            root_calls_unclaimed(bench, json_get_string(row, "session")));
    }
    json_t *restorable = root_restorable(bench, json_get_string(plan.arguments, "session"));
    mcp_call_finish(plan.call,
                    json_pack("{s:b, s:o, s:i, s:o}", "ok", true, "sessions", rows, "max_sessions",
                              bench->config.max_sessions, "restorable", restorable),
                    false);
}

static void open_new(RootBench *bench, RootCall plan) {
    Error error;
    const char *name = sessions_open(bench->sessions, json_get_string(plan.arguments, "session"),
                                     rollback_or(&plan, bench->config.rollback), &error);
    if (!name) {
        mcp_call_fail(plan.call, &error);
        return;
    }
    json_t *result = json_pack("{s:b, s:s}", "ok", true, "session", name);
    if (bench->config.by_handle)
        json_object_set_new(result, "lifetime",
                            json_sprintf("Until you close it or the server ends; once idle for %g "
                                         "s, it is closed if another client needs its place.",
                                         bench->config.lease_seconds));
    mcp_call_finish(plan.call, result, false);
}

/* The answer waits for the worker to leave, so that its files are complete by then. */
static void reset(RootBench *bench, RootCall plan) {
    const char *name = root_session_name(plan.arguments);
    session_reset(plan.session, rollback_or(&plan, session_rolls_back(plan.session)));
    root_calls_forget(bench, name);
    plan.extra = json_pack("{s:s}", "session", name);
    root_call_start(bench, plan);
}

static void close_one(RootBench *bench, RootCall plan) {
    reset(bench, plan);
    sessions_remove(bench->sessions, json_get_string(plan.arguments, "session"));
}

static void interrupt(RootBench *bench, RootCall plan) {
    (void)bench;
    bool was_running = session_interrupt(plan.session);
    mcp_call_finish(plan.call, json_pack("{s:b, s:b}", "ok", true, "interrupted", was_running),
                    false);
}

static void export(RootBench *bench, RootCall plan) {
    plan.request = json_copy((json_t *)plan.arguments);
    json_object_set_new(plan.request, "action", json_string("export"));
    root_call_start(bench, plan);
}

typedef struct {
    const char *name;
    const char *takes; /* the arguments that mean something to it, besides action and session */
    bool needs_session;
    void (*run)(RootBench *bench, RootCall plan);
} Action;

static const Action actions[] = {
    {"list", "", false, list},
    {"new", "rollback", false, open_new},
    {"reset", "rollback", true, reset},
    {"close", "", true, close_one},
    {"interrupt", "", true, interrupt},
    {"wait", "cell", true, root_call_pick_up},
    {"export", "path", true, export},
    {"history", "cell offset journal", false, root_history},
    {"undo", "count overwrite", true, root_undo},
    {"restore", "cell journal overwrite", false, root_restore},
};

json_t *root_session_action_schema(const char *description) {
    json_t *schema = tool_schema("string", description);
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        json_array_append_new(names, json_string(actions[i].name));
    json_object_set_new(schema, "enum", names);
    return schema;
}

static const Action *find_action(const json_t *arguments, Error *error) {
    const char *name = json_get_string(arguments, "action");
    for (const Action *action = actions; action < actions + G_N_ELEMENTS(actions); action++)
        if (g_ascii_strcasecmp(action->name, name) == 0)
            return action;
    error_set(error, ERROR_USAGE,
              "use list, new, reset, close, interrupt, wait, history, undo, restore or export",
              "there is no action '%.80s'", name);
    return NULL;
}

static bool check_arguments(const Action *action, const json_t *arguments, Error *error) {
    static const char *const special[] = {"rollback", "cell",  "path",     "offset",
                                          "journal",  "count", "overwrite"};
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        if (json_object_get(arguments, special[i]) && !words_contain(action->takes, special[i]))
            return fail(error, ERROR_USAGE, "leave it out", "the action '%s' takes no '%s'",
                        action->name, special[i]);
    return action->run != export || json_object_get(arguments, "path") ||
           fail(error, ERROR_USAGE, "give one that ends in .py or .ipynb", "export needs a path");
}

void root_session_start(McpCall *call, const json_t *arguments, const void *data, void *context) {
    (void)data;
    RootBench *bench = context;
    Error error;
    RootCall plan = {.call = call, .arguments = arguments};
    const Action *action = find_action(arguments, &error);
    bool ok = action && check_arguments(action, arguments, &error);
    if (ok && action->needs_session) {
        plan.session =
            sessions_find(bench->sessions, json_get_string(arguments, "session"), &error);
        ok = plan.session != NULL;
    }
    if (ok)
        action->run(bench, plan);
    else
        mcp_call_fail(call, &error);
}
