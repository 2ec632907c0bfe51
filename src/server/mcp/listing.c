#include "server/mcp/listing.h"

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

json_t *listing_for(const McpServer *server, Revision revision) {
    Listings *listings = server->listings;
    if (listings->tools[revision])
        return listings->tools[revision];
    json_t *list = listings->tools[revision] = json_array();
    for (guint i = 0; i < server->tools->len; i++)
        json_array_append_new(
            list, definition_for(revision, g_array_index(server->tools, McpTool, i).definition));
    listings->texts[revision] = json_to_line(list);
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
    for (int revision = 0; tools && revision <= REVISION_LATEST; revision++)
        if (tools == server->listings->tools[revision])
            return splice(message, server->listings->texts[revision]);
    return json_to_line(message);
}
