/* The two benches as MCP tools. A build may lack either. */
#pragma once

#include "options/settings.h"
#include "server/mcp/server.h"
#include "server/root/sessions.h"

typedef struct RootBench RootBench;

/* `config.by_handle` is taken from the server. */
RootBench *tools_add_root(McpServer *server, uv_loop_t *loop, RootConfig config);
/* No call may be in flight. The workers leave while the loop runs on. */
void tools_close_root(RootBench *bench);

/* It must last as long as the server. */
typedef struct {
    uv_loop_t *loop;
    const Settings *settings; /* those of `retort serve` */
} MlmmBench;

void tools_add_mlmm(McpServer *server, MlmmBench *bench);
/* Part of that: get_run, list_runs and cancel_run, and the runs as tasks. */
void tools_add_runs(McpServer *server, uv_loop_t *loop);
/* For a server's `apps`. */
extern const McpApp tool_apps[];
/* The guide and the prompts, for the benches that are served. */
void tools_add_guide(McpServer *server, bool root, bool mlmm);

typedef struct {
    const char *name, *title, *description;
    json_t *properties, *required, *output_schema; /* ownership passes; the last may be NULL */
    bool runs_code;                                /* and so may do anything, anywhere */
    bool only_reads;
} ToolText;

json_t *tool_definition(ToolText text);
/* The schema of a value, and of an array of them. The description may be NULL. */
json_t *tool_schema(const char *type, const char *description);
json_t *tool_list_schema(const char *item_type, const char *description);
/* Makes it an enum of these words. */
void tool_set_choices(json_t *schema, const char *choices);
/* The schema of a `timeout_seconds` parameter. */
json_t *tool_timeout_property(const char *description);
/* The same for `wait_seconds`. */
json_t *tool_wait_property(void);
/* The call's `wait_seconds`, else the server's; INFINITY if the call is to block to the end. */
double tool_wait_seconds(const McpCall *call, const json_t *arguments);
/* The schema of an option's parameter: the first, but for a list that has several. */
json_t *tool_property(const Option *option, size_t index);
/* Sets those of the command's options whose parameters are among the arguments. */
bool tool_read_settings(Settings *settings, const json_t *arguments, Error *error);
