/* The real server's tools, schemas and prompts, with bodies that run nothing and touch no file. */
#pragma once

#include "base/text.h"
#include "server/mcp/server.h"

/* A call with wait_seconds stays open until it is cancelled or another call is answered. */
const McpServer *mock_server(void);
/* Has every call been answered or cancelled? */
bool mock_server_is_idle(void);

/* Aborts unless the line is one JSON-RPC message or a batch. Returns whether none is an error. */
bool check_outgoing(Span line);

/* Plays requests to the HTTP endpoint, without a socket. Each is a request line, headers, a blank
 * line and one line of body. Returns whether all were served. */
bool mock_http_play(const GString *script);
