#include "server/mcp/apps.h"

#include "base/text.h"

#include <zlib.h>

#define EXTENSION "io.modelcontextprotocol/ui"
#define PAGE_TYPE "text/html;profile=mcp-app"
/* The specification's own example of a host shows Apps without declaring the extension. */
#define REFERENCE_HOST "MCP Apps Host"

bool apps_are_taken(const json_t *capabilities, const json_t *client_info) {
    const json_t *types = json_object_get(
        json_object_get(json_object_get(capabilities, "extensions"), EXTENSION), "mimeTypes");
    for (size_t i = 0; i < json_array_size(types); i++)
        if (g_strcmp0(json_string_value(json_array_get(types, i)), PAGE_TYPE) == 0)
            return true;
    return g_strcmp0(json_get_string(client_info, "name"), REFERENCE_HOST) == 0;
}

void apps_declare(json_t *capabilities) {
    json_auto_t *more = json_pack("{s:{s:{}}}", "extensions", EXTENSION);
    json_object_update_recursive(capabilities, more);
}

/* The pages only show things, so the host is told to let none of them call a tool. */
void apps_link_tool(const McpServer *server, json_t *definition) {
    const char *uri = NULL;
    for (const McpApp *app = server->apps; app && app->uri; app++)
        if (words_contain(app->tools, json_get_string(definition, "name")))
            uri = app->uri;
    json_t *meta = json_pack("{s:{s:s*, s:[s]}}", "ui", "resourceUri", uri, "visibility", "model");
    json_object_update_missing(meta, json_object_get(definition, "_meta"));
    json_object_set_new(definition, "_meta", meta);
}

/* Compressed, for it passes through the host each time that a result is shown. */
static json_t *pack_data(const char *uri, const GString *bytes) {
    uLongf length = compressBound(bytes->len);
    g_autofree Bytef *packed = g_malloc(length);
    compress2(packed, &length, (const Bytef *)bytes->str, bytes->len, Z_BEST_SPEED);
    g_autofree char *blob = g_base64_encode(packed, length);
    return json_pack("{s:s, s:s, s:s}", "uri", uri, "mimeType", "application/zlib", "blob", blob);
}

json_t *apps_read(const McpServer *server, const char *uri, Error *error) {
    for (const McpApp *app = server->apps; app && app->uri; app++) {
        size_t length = strlen(app->uri);
        const char *rest = strncmp(uri, app->uri, length) == 0 ? uri + length : NULL;
        if (!rest || (rest[0] && (rest[0] != '/' || !rest[1])))
            continue;
        g_autoptr(GString) bytes = app->read(rest[0] ? rest + 1 : "", error);
        if (bytes && !rest[0])
            return json_pack("{s:s, s:s, s:s, s:{s:{s:b}}}", "uri", uri, "mimeType", PAGE_TYPE,
                             "text", bytes->str, "_meta", "ui", "prefersBorder", false);
        return bytes ? pack_data(uri, bytes) : NULL;
    }
    return NULL;
}
