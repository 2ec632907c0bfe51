/* Inside the protocol layer: a request from its arrival to its reply. */
#pragma once

#include "server/mcp/revision.h"
#include "server/mcp/server.h"

#define META_PREFIX "io.modelcontextprotocol/"
#define TASKS_EXTENSION META_PREFIX "tasks"

enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_LEGACY_NO_RESOURCE = -32002,
    RPC_HEADER_MISMATCH = -32020,
    RPC_MISSING_CAPABILITY = -32021,
    RPC_UNSUPPORTED_VERSION = -32022,
};

/* To a tool, a request is its call. */
typedef struct McpCall Request;
typedef struct McpConnection McpConnection;

struct McpConnection {
    const McpServer *server;
    void (*send)(const json_t *message, void *context);
    void *context;
    Revision legacy;     /* fixed by initialize */
    bool takes_apps;     /* likewise */
    GPtrArray *requests; /* in flight */
    bool abandoned;      /* the client has gone */
    bool modern_only;    /* the transport has already seen that the request is modern */
    bool served;         /* a request has got as far as its method */
    /* A transport's own checks, if it has any. It refuses a request for which it returns false. */
    bool (*admit)(Request *request, const char *method, const json_t *params);
    /* Finds the request that a cancellation names, if that may have come by another connection. */
    Request *(*find)(const json_t *id, void *context);
    void (*on_idle)(void *context); /* the last request in flight has ended; may be NULL */
};

/* The replies to a batch go out together, when the last is ready. */
typedef struct {
    json_t *replies;
    size_t n_open;
} Batch;

struct McpCall {
    McpConnection *connection;
    Batch *batch; /* or NULL */
    json_t *id;   /* NULL if it could not be read */
    Revision revision;
    bool takes_tasks, takes_apps;
    bool asks_for_task; /* it is tasks/get */
    bool listens;       /* it is subscriptions/listen */
    json_t *images;     /* content blocks for the result */
    json_t *progress_token;
    json_int_t n_progress;
    void (*cancel)(void *context);
    void *cancel_context;
};

Request *request_new(McpConnection *connection, Batch *batch, json_t *id);
Request *request_find(const McpConnection *connection, const json_t *id);

/* Each of these three ends the request, and takes ownership of the JSON that it is given. */
void request_reply(Request *request, json_t *result);
void request_refuse(Request *request, int code, json_t *data, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void request_cancel(Request *request);

void connection_notify(McpConnection *connection, const char *method, json_t *params);
void connection_cancel_all(McpConnection *connection);
void batch_release(McpConnection *connection, Batch *batch);
json_t *server_info(const McpServer *server);

/* Serves a request whose revision is settled. `params` may be NULL. */
void request_dispatch(Request *request, const char *method, json_t *params);

/* What changes only with the program may be cached, and shared among clients that have no Apps. */
typedef enum { CACHE_NEVER, CACHE_LONG } Caching;
void request_reply_cached(Request *request, json_t *result, Caching caching);
/* For a list of one page: refuses the request and returns false if it has a cursor. */
bool request_check_no_cursor(Request *request, const json_t *params);
/* Refuses the request and returns false unless it declared the tasks extension. */
bool request_check_takes_tasks(Request *request);
/* A tool's result, with the call's images. Takes ownership of `result`. */
json_t *request_tool_result(const Request *request, json_t *result, bool is_error);

void serve_list_prompts(Request *request, json_t *params);
void serve_get_prompt(Request *request, json_t *params);
void serve_list_resources(Request *request, json_t *params);
void serve_list_templates(Request *request, json_t *params);
void serve_read_resource(Request *request, json_t *params);
void serve_get_task(Request *request, json_t *params);
void serve_update_task(Request *request, json_t *params);
void serve_cancel_task(Request *request, json_t *params);
