#include "server/mcp/listing.h"

#include "server/mcp/apps.h"

#include <string.h>

#define MEMBER "\"tools\":["

static json_t *definition_for(Revision revision, json_t *definition) {
    json_t *copy = json_copy(definition);
    if (revision < REVISION_2025_06_18) {
        json_object_del(copy, "title");
        json_object_del(copy, "outputSchema");
    }
    if (revision < REVISION_2025_03_26)
        json_object_del(copy, "annotations");
    return copy;
}

json_t *listing_for(const McpServer *server, Revision revision, bool with_apps) {
    Listings *listings = server->listings;
    int kind = 2 * (int)revision + with_apps;
    if (listings->tools[kind])
        return listings->tools[kind];
    json_t *list = listings->tools[kind] = json_array();
    for (guint i = 0; i < server->tools->len; i++) {
        json_t *tool =
            definition_for(revision, g_array_index(server->tools, McpTool, i).definition);
        if (with_apps)
            apps_link_tool(server, tool);
        json_array_append_new(list, tool);
    }
    listings->texts[kind] = json_to_line(list);
    return list;
}

/* Prints the message with an empty list, and puts the whole one in its place. No string can pass
 * for the member, because a quotation mark in a string is escaped. */
static GString *splice(const json_t *message, const GString *list) {
    json_auto_t *outline = json_copy((json_t *)message);
    json_t *result = json_copy(json_object_get(message, "result"));
    json_object_set_new(result, "tools", json_array());
    json_object_set_new(outline, "result", result);
    GString *line = json_to_line(outline);
    gssize inside = strstr(line->str, MEMBER) - line->str + (gssize)strlen(MEMBER);
    return g_string_insert_len(line, inside, list->str + 1, (gssize)list->len - 2);
}

GString *message_to_line(const McpServer *server, const json_t *message) {
    const json_t *tools = json_object_get(json_object_get(message, "result"), "tools");
    for (int kind = 0; tools && kind < N_LISTINGS; kind++)
        if (tools == server->listings->tools[kind])
            return splice(message, server->listings->texts[kind]);
    return json_to_line(message);
}
