/* One client's JSON-RPC traffic, whatever carries it. */
#pragma once

#include "server/mcp/server.h"

/* A batch's replies are held until the last, and one to tools/list is 2,000 times its request. */
enum { MCP_MESSAGE_MAX_BYTES = 16 << 20, MCP_BATCH_MAX_MESSAGES = 100 };
/* Each will have a reply, which must be held whether or not the client reads it. */
enum { MCP_MAX_REQUESTS_IN_FLIGHT = 1000 };

typedef struct McpConnection McpConnection;

/* `send` is given each outgoing message, borrowed. */
McpConnection *mcp_connection_new(const McpServer *server,
                                  void (*send)(const json_t *message, void *context),
                                  void *context);
/* Tells the client that its subscriptions end, for the server is about to. `shares_stream`: the
 * transport has no stream for each, whose closing would say so. */
void mcp_connection_end_subscriptions(McpConnection *connection, bool shares_stream);
/* Cancels the calls in flight. */
void mcp_connection_free(McpConnection *connection);

/* One message's text; NULL for one that was over MCP_MESSAGE_MAX_BYTES. */
void mcp_connection_receive(McpConnection *connection, const char *text, size_t length);
