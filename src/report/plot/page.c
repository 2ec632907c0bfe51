#include "report/plot/page.h"

#include "base/file.h"

static GString *read_part(const char *name, const char *suffix, Error *error) {
    g_autofree char *relative = g_strconcat("share/retort/", name, suffix, NULL);
    g_autofree char *path = path_installed(relative);
    return file_read(path, error);
}

GString *page_new(Error *error) {
    return read_part("pages/document", ".html", error);
}

void page_add_figure(GString *page, const char *kind, json_t *data) {
    g_autoptr(GString) json = json_to_line(data);
    json_decref(data);
    g_string_replace(json, "<", "\\u003c", 0); /* or a label could end the script */
    g_string_append_printf(page,
                           "<figure class=%s><script type=application/json>%s</script><noscript>"
                           "This figure needs JavaScript.</noscript></figure>\n",
                           kind, json->str);
}

static bool add_script(GString *page, const char *name, const char *suffix, const char *type,
                       Error *error) {
    g_autoptr(GString) text = read_part(name, suffix, error);
    if (text)
        g_string_append_printf(page, "<script type=text/%s>\n%s\n</script>\n", type, text->str);
    return text != NULL;
}

bool page_add_scripts(GString *page, const char *names, Error *error) {
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++)
        if ((g_str_has_prefix(*name, "libraries/") &&
             !add_script(page, *name, ".LICENSE", "plain", error)) ||
            !add_script(page, *name, ".js", "javascript", error))
            return false;
    return true;
}

bool page_write(const char *path, const char *kind, json_t *data, const char *scripts,
                Error *error) {
    json_auto_t *owned = data;
    g_autoptr(GString) page = page_new(error);
    if (!page)
        return false;
    g_string_append(page, "<title>Retort</title>\n<body class=alone>\n");
    page_add_figure(page, kind, json_incref(owned));
    return page_add_scripts(page, scripts, error) && file_write(path, page->str, page->len, error);
}

json_t *page_numbers(int n, const double *values) {
    json_t *list = json_array();
    for (int i = 0; i < n; i++)
        json_array_append_new(list, json_finite(values[i]));
    return list;
}
