#include "server/mcp/server.h"

#include <math.h>

McpServer *mcp_server_new(const char *name) {
    McpServer *server = g_new(McpServer, 1);
    *server = (McpServer){.name = name,
                          .instructions = g_string_new(""),
                          .tools = g_array_new(FALSE, FALSE, sizeof(McpTool)),
                          .guide = g_string_new(""),
                          .prompts = g_ptr_array_new(),
                          .listings = g_new0(Listings, 1),
                          .wait_seconds = INFINITY};
    return server;
}

static void listings_free(Listings *listings) {
    for (int i = 0; i < N_LISTINGS; i++) {
        json_decref(listings->tools[i]);
        if (listings->texts[i])
            g_string_free(listings->texts[i], TRUE);
    }
    g_free(listings);
}

void mcp_server_free(McpServer *server) {
    for (guint i = 0; i < server->tools->len; i++)
        json_decref(g_array_index(server->tools, McpTool, i).definition);
    g_array_unref(server->tools);
    g_string_free(server->instructions, TRUE);
    g_string_free(server->guide, TRUE);
    g_ptr_array_unref(server->prompts);
    listings_free(server->listings);
    g_free(server);
}

void mcp_server_add_tool(McpServer *server, McpTool tool) {
    g_array_append_val(server->tools, tool);
}
