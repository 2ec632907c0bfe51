/* MCP on standard input and output: one message to a line. */
#pragma once

#include "server/mcp/server.h"

#include <uv.h>

/* Runs the loop until the client has gone: end of input, SIGINT, SIGTERM, SIGHUP or the death of
 * the parent process. Calls in flight are then cancelled and `on_close` is called, to stop
 * whatever else keeps the loop alive; this returns when the loop has run dry. */
void mcp_serve_stdio(uv_loop_t *loop, const McpServer *server, void (*on_close)(void *context),
                     void *context);
