/* The MCP Apps extension (SEP-1865). A client without it is told nothing of it. */
#pragma once

#include "server/mcp/server.h"

/* By what a client says of itself. Either may be NULL. */
bool apps_are_taken(const json_t *capabilities, const json_t *client_info);
/* Adds the extension to the server's capabilities. */
void apps_declare(json_t *capabilities);
/* Adds to a tool's definition which App shows its results, if any does. */
void apps_link_tool(const McpServer *server, json_t *definition);
/* An entry of a resource's `contents`. It sets the error only if a file cannot be read. */
json_t *apps_read(const McpServer *server, const char *uri, Error *error);
