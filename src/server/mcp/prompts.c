/* prompts/list and prompts/get */
#include "server/mcp/request.h"

#include <string.h>

static json_t *describe(const McpPrompt *prompt, Revision revision) {
    json_t *arguments = json_array();
    for (const McpPromptArgument *a = prompt->arguments; a->name; a++)
        json_array_append_new(arguments,
                              json_pack("{s:s, s:s, s:b}", "name", a->name, "description",
                                        a->description, "required", !a->fallback));
    return json_pack("{s:s, s:s*, s:s, s:o}", "name", prompt->name, "title",
                     revision >= REVISION_2025_06_18 ? prompt->title : NULL, "description",
                     prompt->description, "arguments", arguments);
}

void serve_list_prompts(Request *request, json_t *params) {
    const GPtrArray *prompts = request->connection->server->prompts;
    if (!request_check_no_cursor(request, params))
        return;
    json_t *list = json_array();
    for (guint i = 0; i < prompts->len; i++)
        json_array_append_new(list, describe(prompts->pdata[i], request->revision));
    request_reply_cached(request, json_pack("{s:o}", "prompts", list), CACHE_LONG);
}

static const char *value_of(const McpPromptArgument *argument, const json_t *given) {
    const char *value = json_get_string(given, argument->name);
    return value && value[0] ? value : argument->fallback;
}

/* In one pass, so that braces in a value stay as they are. */
static char *fill_in(const McpPrompt *prompt, const json_t *given) {
    g_auto(GStrv) parts = g_strsplit_set(prompt->text, "{}", -1);
    GString *text = g_string_new("");
    for (size_t i = 0; parts[i]; i++) {
        const char *part = parts[i];
        for (const McpPromptArgument *a = prompt->arguments; i % 2 && a->name; a++)
            if (strcmp(a->name, parts[i]) == 0)
                part = value_of(a, given);
        g_string_append(text, part);
    }
    return g_string_free(text, FALSE);
}

static void answer(Request *request, const McpPrompt *prompt, const json_t *given) {
    for (const McpPromptArgument *a = prompt->arguments; a->name; a++)
        if (!value_of(a, given)) {
            request_refuse(request, RPC_INVALID_PARAMS, NULL,
                           "The prompt %s needs the argument '%s', as a string", prompt->name,
                           a->name);
            return;
        }
    g_autofree char *text = fill_in(prompt, given);
    request_reply(request,
                  json_pack("{s:s, s:[{s:s, s:{s:s, s:s}}]}", "description", prompt->description,
                            "messages", "role", "user", "content", "type", "text", "text", text));
}

void serve_get_prompt(Request *request, json_t *params) {
    const GPtrArray *prompts = request->connection->server->prompts;
    const char *name = json_get_string(params, "name");
    for (guint i = 0; i < prompts->len; i++)
        if (g_strcmp0(((const McpPrompt *)prompts->pdata[i])->name, name) == 0) {
            answer(request, prompts->pdata[i], json_object_get(params, "arguments"));
            return;
        }
    request_refuse(request, RPC_INVALID_PARAMS, NULL, "Unknown prompt: %.200s",
                   name ? name : "(no name)");
}
