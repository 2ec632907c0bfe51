/* The guide, and files on disk, as resources. */
#include "base/file.h"
#include "base/text.h"
#include "server/mcp/apps.h"
#include "server/mcp/request.h"

#include <string.h>
#include <sys/stat.h>

#define GUIDE_URI "retort://guide"
#define GUIDE_TYPE "text/markdown"

static const char *type_of(const char *path) {
    static const char *const types[][2] = {
        {".json", "application/json"},
        {".png", "image/png"},
        {".jpg .jpeg", "image/jpeg"},
        {".svg", "image/svg+xml"},
        {".pdf", "application/pdf"},
        {".html", "text/html"},
        {".csv", "text/csv"},
        {".pdb", "chemical/x-pdb"},
        {".xyz", "chemical/x-xyz"},
        {".log .txt .yaml .parm7 .rst7 .com .gjf .inp", "text/plain"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (words_contain(types[i][0], path_suffix(path)))
            return types[i][1];
    return NULL;
}

static json_int_t size_of(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : 0;
}

json_t *mcp_file_resource(const char *uri, const char *name, const char *path) {
    return json_pack("{s:s, s:s, s:s*, s:I}", "uri", uri, "name", name, "mimeType", type_of(path),
                     "size", size_of(path));
}

void serve_list_resources(Request *request, json_t *params) {
    const McpFiles *files = request->connection->server->files;
    const char *cursor = json_get_string(params, "cursor");
    bool is_first = !cursor || !cursor[0];
    if (!files && !request_check_no_cursor(request, params))
        return;
    Error error;
    g_autofree char *next = NULL;
    json_t *page = files ? files->list(is_first ? NULL : cursor, &next, &error) : json_array();
    if (!page && !is_first) {
        request_refuse(request, RPC_INVALID_PARAMS, NULL, "Invalid cursor: %s", error.message);
        return;
    }
    page = page ? page : json_array(); /* the guide does not depend on the disk */
    if (is_first)
        json_array_insert_new(
            page, 0,
            json_pack("{s:s, s:s, s:s, s:s}", "uri", GUIDE_URI, "name", "guide", "description",
                      "How to use these tools: the usual workflows, and what to check.", "mimeType",
                      GUIDE_TYPE));
    request_reply_cached(request, json_pack("{s:o, s:s*}", "resources", page, "nextCursor", next),
                         files ? CACHE_NEVER : CACHE_LONG);
}

void serve_list_templates(Request *request, json_t *params) {
    const McpFiles *files = request->connection->server->files;
    if (!request_check_no_cursor(request, params))
        return;
    json_t *list = files ? json_pack("[{s:s, s:s, s:s}]", "uriTemplate", files->uri_template,
                                     "name", files->name, "description", files->description)
                         : json_array();
    request_reply_cached(request, json_pack("{s:o}", "resourceTemplates", list), CACHE_LONG);
}

static void send_contents(Request *request, const char *uri, const char *type, const GString *bytes,
                          Caching caching) {
    bool is_text = g_utf8_validate_len(bytes->str, bytes->len, NULL);
    g_autofree char *blob =
        is_text ? NULL : g_base64_encode((const guchar *)bytes->str, bytes->len);
    request_reply_cached(request,
                         json_pack("{s:[{s:s, s:s*, s:s}]}", "contents", "uri", uri, "mimeType",
                                   type, is_text ? "text" : "blob", is_text ? bytes->str : blob),
                         caching);
}

static void send_file(Request *request, const char *uri, const char *path) {
    Error error;
    bool fits =
        size_of(path) <= MCP_RESOURCE_MAX_BYTES ||
        fail(&error, ERROR_INPUT, "read it from the disk",
             "%s is larger than a resource's limit of %d MiB", path, MCP_RESOURCE_MAX_BYTES >> 20);
    g_autoptr(GString) bytes = fits ? file_read(path, &error) : NULL;
    g_autofree char *text = bytes ? NULL : error_text(&error);
    if (bytes)
        send_contents(request, uri, type_of(path), bytes, CACHE_NEVER);
    else
        request_refuse(request, RPC_INVALID_PARAMS, json_pack("{s:s}", "uri", uri), "%s", text);
}

void serve_read_resource(Request *request, json_t *params) {
    const McpServer *server = request->connection->server;
    const char *uri = json_get_string(params, "uri");
    g_autofree char *path = uri && server->files ? server->files->path_of(uri) : NULL;
    bool modern = request->revision >= REVISION_FIRST_MODERN;
    Error error = {.message = "Resource not found"};
    json_t *app = uri ? apps_read(server, uri, &error) : NULL;
    if (app)
        request_reply_cached(request, json_pack("{s:[o]}", "contents", app), CACHE_NEVER);
    else if (path)
        send_file(request, uri, path);
    else if (g_strcmp0(uri, GUIDE_URI) == 0)
        send_contents(request, uri, GUIDE_TYPE, server->guide, CACHE_LONG);
    else
        request_refuse(request, modern || !uri ? RPC_INVALID_PARAMS : RPC_LEGACY_NO_RESOURCE,
                       json_pack("{s:s*}", "uri", uri), "%s", error.message);
}
