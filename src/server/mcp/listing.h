/* The list of tools is over 100 kB and never changes, so each revision's is built and printed once.
 */
#pragma once

#include "server/mcp/revision.h"
#include "server/mcp/server.h"

/* The tools as that revision has them; borrowed. No tool may be added after the first call. */
json_t *listing_for(const McpServer *server, Revision revision, bool with_apps);

/* As json_to_line, but quick for a reply that holds such a list. */
GString *message_to_line(const McpServer *server, const json_t *message);
