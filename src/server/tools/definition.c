#include "server/tools/tools.h"

#include "options/help.h"

json_t *tool_definition(ToolText text) {
    /* A tool that writes files may overwrite some, so it is marked destructive. Nor is it
     * idempotent: a second call makes another directory, or moves the first one's files aside. */
    json_t *annotations =
        json_pack("{s:s, s:b, s:b, s:b, s:b}", "title", text.title, "readOnlyHint", text.only_reads,
                  "destructiveHint", !text.only_reads, "idempotentHint", text.only_reads,
                  "openWorldHint", text.runs_code);
    return json_pack("{s:s, s:s, s:s, s:{s:s, s:o, s:o}, s:o*, s:o}", "name", text.name, "title",
                     text.title, "description", text.description, "inputSchema", "type", "object",
                     "properties", text.properties, "required", text.required, "outputSchema",
                     text.output_schema, "annotations", annotations);
}

json_t *tool_schema(const char *type, const char *description) {
    return json_pack("{s:s, s:s*}", "type", type, "description", description);
}

json_t *tool_list_schema(const char *item_type, const char *description) {
    json_t *schema = tool_schema("array", description);
    json_object_set_new(schema, "items", tool_schema(item_type, NULL));
    return schema;
}

void tool_set_choices(json_t *schema, const char *choices) {
    g_auto(GStrv) words = g_strsplit(choices, " ", -1);
    json_object_set_new(schema, "enum", json_text_list(words));
}

json_t *tool_timeout_property(const char *description) {
    json_t *schema = tool_schema("number", description);
    json_object_set_new(schema, "minimum", json_integer(0));
    return schema;
}

json_t *tool_wait_property(void) {
    return tool_timeout_property("Then reply \"running\".");
}

double tool_wait_seconds(const McpCall *call, const json_t *arguments) {
    const json_t *wait = json_object_get(arguments, "wait_seconds");
    return wait ? json_number_value(wait) : mcp_call_server(call)->wait_seconds;
}

json_t *tool_property(const Option *option, size_t index) {
    const char *type = "string";
    if (option->type == OPTION_BOOL)
        type = "boolean";
    else if (option->type == OPTION_INT)
        type = "integer";
    else if (option->type == OPTION_REAL)
        type = "number";
    g_autofree char *description = help_describe_parameter(option, index);
    json_t *schema = tool_schema(type, description);
    if (option->choices)
        tool_set_choices(schema, option->choices);
    return schema;
}

bool tool_read_settings(Settings *settings, const json_t *arguments, Error *error) {
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);) {
        const char *name = walk.row->parameter;
        const json_t *value = name ? json_object_get(arguments, name) : NULL;
        g_autoptr(GString) number = json_is_number(value) ? json_to_line(value) : NULL;
        if (value && !settings_set(settings, walk.row,
                                   number ? number->str : json_string_value(value), error)) {
            error_prefix(error, "%s: ", name);
            return false;
        }
    }
    return true;
}
