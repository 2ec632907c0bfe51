#include "server/root/cell_log.h"

#include "base/json.h"
#include "base/text.h"
#include "server/event/console.h"

#include <string.h>

#define RULE "============================================================\n"

void cell_log_start(const char *language, const char *code) {
    GString *text = g_string_new(RULE);
    g_string_append_printf(text, "EXECUTING %s CODE:\n" RULE,
                           strcmp(language, "cpp") == 0 ? "C++" : "PYTHON");
    Lines lines = {span_of(code), 0};
    for (Span line; lines_next(&lines, &line);)
        g_string_append_printf(text, "%3zu | %.*s\n", lines.number, (int)line.length, line.data);
    console_write_take(g_string_append(text, RULE));
}

static void append_block(GString *text, const char *heading, const char *body) {
    if (body && body[0])
        g_string_append_printf(text, "%s%s%s", heading, body,
                               g_str_has_suffix(body, "\n") ? "" : "\n");
}

void cell_log_end(const json_t *result) {
    const char *type = json_get_string(result, "error_type");
    GString *text = g_string_new(type ? "❌ EXECUTION FAILED\n" : "✓ EXECUTION SUCCESS\n");
    append_block(text, "Error type: ", type);
    append_block(text, "Error: ", json_get_string(result, "error"));
    append_block(text, "STDOUT:\n", json_get_string(result, "stdout"));
    append_block(text, "STDERR:\n", json_get_string(result, "stderr"));
    console_write_take(text);
}
