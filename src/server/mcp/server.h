/* An MCP server as its tools see it. It knows the protocol, and nothing of what the tools do. */
#pragma once

#include "base/json.h"
#include "server/mcp/revision.h"

/* Clients cut or refuse longer replies, so a tool keeps its JSON under this. */
enum { MCP_REPLY_MAX_BYTES = 9500 };

/* In base64 this is still below the 10 MiB that the TypeScript SDK takes in one message. */
enum { MCP_RESOURCE_MAX_BYTES = 6 << 20 };

/* One tool call in flight. It ends with exactly one of mcp_call_finish, mcp_call_fail and
 * cancellation, and is gone after that. */
typedef struct McpCall McpCall;

typedef struct {
    json_t *definition; /* as tools/list gives it in the latest revision */
    /* Must not block. `arguments` fit the input schema, and are borrowed. */
    void (*start)(McpCall *call, const json_t *arguments, const void *data, void *context);
    const void *data;
    void *context;
} McpTool;

typedef struct {
    const char *name, *description;
    const char *fallback; /* what stands in for it; NULL if it is required */
} McpPromptArgument;

typedef struct {
    const char *name, *title, *description;
    McpPromptArgument arguments[5]; /* ended by one without a name */
    const char *text;               /* in which {name} stands for an argument */
} McpPrompt;

/* Files on disk as resources. */
typedef struct {
    const char *uri_template, *name, *description;
    /* One page of them, each from mcp_file_resource. `cursor` is NULL for the first; `next` is set
     * if there is another. */
    json_t *(*list)(const char *cursor, char **next, Error *error);
    char *(*path_of)(const char *uri); /* NULL if there is no such resource */
} McpFiles;

/* Work that outlives its call, for clients with the tasks extension. */
typedef struct {
    /* Must not block. Ends the call with mcp_call_finish_task or mcp_call_no_task. */
    void (*get)(McpCall *call, const char *id, void *context);
    /* Fails if there is no such task. */
    bool (*touch)(const char *id, bool cancel, Error *error);
    void *context;
} McpTasks;

/* A page that shows a tool's result inside the chat, in clients that have MCP Apps. */
typedef struct {
    const char *uri;   /* ui://... */
    const char *tools; /* their names, separated by spaces */
    /* The page, for an empty `name`; else the data that it asks for as <uri>/<name>. For a name
     * that it does not know it returns NULL, and sets no error. */
    GString *(*read)(const char *name, Error *error);
} McpApp;

/* The list of tools as each revision has it, without Apps and with them, once it has been asked for
 * (listing.h). */
enum { N_LISTINGS = 2 * (REVISION_LATEST + 1) };
typedef struct {
    json_t *tools[N_LISTINGS];
    GString *texts[N_LISTINGS];
} Listings;

typedef struct {
    const char *name;
    GString *instructions;
    GString *guide;        /* Markdown; the resource retort://guide */
    GPtrArray *prompts;    /* of const McpPrompt */
    const McpFiles *files; /* may be NULL */
    const McpApp *apps;    /* ended by one without a URI; may be NULL */
    McpTasks tasks;        /* zeroed if there are none */
    GArray *tools;         /* of McpTool */
    Listings *listings;
    double wait_seconds; /* before a slow call is answered with a handle; INFINITY: never */
    bool over_http;      /* and so shared by clients that must not reach each other's state */
} McpServer;

McpServer *mcp_server_new(const char *name);
void mcp_server_free(McpServer *server);
/* Takes ownership of the definition. */
void mcp_server_add_tool(McpServer *server, McpTool tool);

const McpServer *mcp_call_server(const McpCall *call);
/* `cancel` runs if the client cancels or goes away; the tool must then forget the call. */
void mcp_call_on_cancel(McpCall *call, void (*cancel)(void *context), void *context);
/* Within `cancel`: did the client go away, rather than take the request back? */
bool mcp_call_was_abandoned(const McpCall *call);
/* Does nothing unless the client asked for progress. */
void mcp_call_progress(McpCall *call, const char *message);
/* Adds an image block to the coming result. Takes ownership of the bytes of a PNG file. */
void mcp_call_add_png(McpCall *call, GString *png);
/* Takes ownership of `result`, an object, and sends it both as text and as structured content. */
void mcp_call_finish(McpCall *call, json_t *result, bool is_error);
/* A tool error with no result, only the error's text. */
void mcp_call_fail(McpCall *call, const Error *error);

typedef struct {
    const char *id;
    const char *status;                  /* "working", "completed" or "cancelled" */
    const char *message;                 /* may be NULL */
    const char *created_at, *updated_at; /* ISO 8601 */
} McpTask;

/* Did this request declare the tasks extension? */
bool mcp_call_takes_tasks(const McpCall *call);
/* Answers a tool call with a task in place of its result, or tasks/get with the task. Takes
 * ownership of `result`, which is as for mcp_call_finish if the task is completed, and else NULL.
 */
void mcp_call_finish_task(McpCall *call, const McpTask *task, json_t *result);
void mcp_call_no_task(McpCall *call, const Error *error);

json_t *mcp_file_resource(const char *uri, const char *name, const char *path);
