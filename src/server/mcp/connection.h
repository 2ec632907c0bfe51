/* One client's JSON-RPC traffic, whatever carries it. */
#pragma once

#include "server/mcp/server.h"

/* A batch's replies are held until the last, and one to tools/list is 2,000 times its request. */
enum { MCP_MESSAGE_MAX_BYTES = 16 << 20, MCP_BATCH_MAX_MESSAGES = 100 };

typedef struct McpConnection McpConnection;

/* `send` is given each outgoing message, borrowed. */
McpConnection *mcp_connection_new(const McpServer *server,
                                  void (*send)(const json_t *message, void *context),
                                  void *context);
/* Cancels the calls in flight. */
void mcp_connection_free(McpConnection *connection);

/* One message's text; NULL for one that was over MCP_MESSAGE_MAX_BYTES. */
void mcp_connection_receive(McpConnection *connection, const char *text, size_t length);
