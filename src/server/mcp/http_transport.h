/* MCP over Streamable HTTP, at http://127.0.0.1:<port>/mcp, in both eras. */
#pragma once

#include "server/mcp/server.h"

#include <uv.h>

typedef struct {
    int port;     /* 0: any that is free */
    char *token;  /* that every request must bear; NULL for none */
    char *origin; /* where the user finds the token */
} HttpOptions;

/* Says on standard error where it listens, and runs the loop until SIGINT, SIGTERM or SIGHUP. Calls
 * in flight are then cancelled and `on_close` is called, as it also is on failure; this returns
 * when the loop has run dry. */
bool mcp_serve_http(uv_loop_t *loop, const McpServer *server, const HttpOptions *options,
                    void (*on_close)(void *context), void *context, Error *error);
