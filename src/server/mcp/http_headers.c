/* From 2026-07-28 on, headers repeat parts of the body for proxies to act on, and so must agree
 * with it. */
#include "base/text.h"
#include "server/mcp/http_exchange.h"

#include <string.h>

#define BASE64_OPEN "=?base64?"
#define BASE64_CLOSE "?="

/* The member of params that Mcp-Name repeats, or NULL. */
static const char *named_member(const char *method) {
    if (g_str_equal(method, "tools/call") || g_str_equal(method, "prompts/get"))
        return "name";
    if (g_str_equal(method, "resources/read"))
        return "uri";
    return words_contain("tasks/get tasks/update tasks/cancel", method) ? "taskId" : NULL;
}

static bool agrees(struct MHD_Connection *http, const char *header, const char *body) {
    const char *raw = http_header(http, header);
    if (!raw || !body)
        return !raw && !body;
    g_autofree char *given = g_strstrip(g_strdup(raw));
    g_autofree char *bytes = g_base64_encode((const guchar *)body, strlen(body));
    g_autofree char *encoded = g_strconcat(BASE64_OPEN, bytes, BASE64_CLOSE, NULL);
    return g_str_equal(given, body) ||
           (g_str_equal(header, "Mcp-Name") && g_str_equal(given, encoded));
}

static const char *find_mismatch(struct MHD_Connection *http, const char *version,
                                 const char *method, const json_t *params) {
    const char *member = named_member(method);
    if (!agrees(http, VERSION_HEADER, version))
        return VERSION_HEADER;
    if (!agrees(http, "Mcp-Method", method))
        return "Mcp-Method";
    return member && !agrees(http, "Mcp-Name", json_get_string(params, member)) ? "Mcp-Name" : NULL;
}

bool http_check_headers(struct MHD_Connection *http, Request *request, const char *method,
                        const json_t *params) {
    const char *header = http_header(http, VERSION_HEADER);
    const char *version =
        json_get_string(json_object_get(params, "_meta"), META_PREFIX "protocolVersion");
    Revision named = revision_by_name(header);
    if (!version && header && !named && !g_str_equal(method, "initialize")) {
        request_refuse(
            request, RPC_UNSUPPORTED_VERSION,
            json_pack("{s:o, s:o}", "supported", revision_names(), "requested", json_text(header)),
            "Unsupported protocol version");
        return false;
    }
    request->connection->modern_only = version || named >= REVISION_FIRST_MODERN;
    /* Without a version in the body, the complaint is about _meta, and comes later. */
    const char *mismatch = version ? find_mismatch(http, version, method, params) : NULL;
    if (mismatch)
        request_refuse(request, RPC_HEADER_MISMATCH, NULL,
                       "Header mismatch: %s is missing or unlike the body", mismatch);
    return !mismatch;
}
