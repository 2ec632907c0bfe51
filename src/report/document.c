#include "report/document.h"

#include "base/file.h"
#include "report/plot/page.h"

#include <string.h>

GString *document_new(const char *title, Error *error) {
    GString *page = page_new(error);
    if (page) {
        document_add(page, "title", title);
        document_add(page, "h1", title);
    }
    return page;
}

void document_add(GString *page, const char *tag, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append_printf(page, "<%s>%s</%.*s>\n", tag, escaped, (int)strcspn(tag, " "), tag);
}

/* A heading with a unit in brackets stands over numbers. */
static const char *cell_tag(const char *text, bool is_head) {
    if (is_head)
        return g_str_has_suffix(text, ")") ? "th class=number" : "th";
    return g_regex_match_simple("^(-|\\+|−)?[0-9]+(\\.[0-9]+)?( ± [0-9.]+)?\\z", text, G_REGEX_RAW,
                                0)
               ? "td class=number"
               : "td";
}

void document_row(GString *page, bool is_head, const char *const *cells) {
    g_string_append(page, g_str_has_suffix(page->str, "</tr>\n") ? "<tr>"
                                                                 : "<div class=table><table><tr>");
    for (; *cells; cells++)
        document_add(page, cell_tag(*cells, is_head), *cells);
    g_string_append(page, "</tr>\n");
}

void document_end_table(GString *page) {
    if (g_str_has_suffix(page->str, "</tr>\n"))
        g_string_append(page, "</table></div>\n");
}

bool document_image(GString *page, const char *path, const char *description, Error *error) {
    g_autoptr(GString) png = file_read(path, error);
    if (!png)
        return false;
    g_autofree char *text = g_base64_encode((const guchar *)png->str, png->len);
    g_autofree char *escaped = g_markup_escape_text(description, -1);
    g_string_append_printf(page, "<figure><img alt=\"%s\" src=\"data:image/png;base64,%s\">",
                           escaped, text);
    document_add(page, "figcaption", description);
    g_string_append(page, "</figure>\n");
    return true;
}

/* The upper level, if the verdict's barrier is of it. */
static const char *refined_level(const json_t *summary) {
    const char *upper = json_get_string(json_object_get(summary, "upper_level"), "level");
    const char *reached = json_get_string(json_object_get(summary, "rate_limiting_step"), "level");
    return json_object_get(summary, "refined") || g_strcmp0(upper, reached) == 0 ? upper : NULL;
}

void document_verdict(GString *page, const json_t *summary) {
    const char *hint = json_get_string(summary, "hint");
    g_autofree char *name = g_path_get_basename(json_get_string(summary, "input_file"));
    const char *upper = refined_level(summary);
    g_autofree char *refined = upper ? g_strconcat("refined to ", upper, NULL) : NULL;
    g_autofree char *subject =
        g_strjoin(" · ", name, json_get_string(summary, "level"), refined, NULL);
    g_autofree char *advice = hint ? g_strdup_printf("What to do: %s.", hint) : NULL;
    document_add(page, "p id=subject", subject);
    document_add(page,
                 g_strcmp0(json_get_string(summary, "status"), "success")
                     ? "p id=verdict"
                     : "p id=verdict class=success",
                 json_get_string(summary, "verdict"));
    if (advice)
        document_add(page, "p id=hint", advice);
}

void document_checks(GString *page, const json_t *summary, const GPtrArray *warnings) {
    const json_t *checks = json_object_get(summary, "checks");
    document_add(page, "h2", "Checks");
    g_string_append(page, "<ul id=checks>");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        bool passed = json_is_true(json_object_get(check, "passed"));
        g_autofree char *text =
            g_strdup_printf("%s %s: %s", passed ? "✓" : "✗", json_get_string(check, "name"),
                            json_get_string(check, "detail"));
        document_add(page, passed ? "li class=passed" : "li class=failed", text);
    }
    g_string_append(page, "</ul>\n");
    if (warnings->len)
        document_add(page, "h2", "Warnings");
    for (guint i = 0; i < warnings->len; i++)
        document_add(page, "p class=warning", warnings->pdata[i]);
}

void document_methods(GString *page, const json_t *summary) {
    const json_t *references = json_object_get(summary, "references");
    document_add(page, "h2", "Methods");
    document_add(page, "p id=methods", json_get_string(summary, "methods"));
    g_string_append(page, "<ol>");
    for (size_t i = 0; i < json_array_size(references); i++) {
        const json_t *source = json_array_get(references, i);
        g_autofree char *item =
            g_markup_printf_escaped("<li>%s. <a href=\"https://doi.org/%s\">doi:%s</a></li>\n",
                                    json_get_string(source, "citation"),
                                    json_get_string(source, "doi"), json_get_string(source, "doi"));
        g_string_append(page, item);
    }
    g_string_append(page, "</ol>\n");
}
