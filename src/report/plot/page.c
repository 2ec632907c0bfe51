#include "report/plot/page.h"

#include "base/file.h"

#include <math.h>

static bool append_part(GString *page, const char *name, Error *error) {
    g_autofree char *directory = path_installed("share/retort/pages");
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GString) text = file_read(path, error);
    if (text)
        g_string_append(page, text->str);
    return text != NULL;
}

bool page_write(const char *path, const char *script, json_t *data, Error *error) {
    return page_write_framed(path, "frame.html", script, data, error);
}

bool page_write_framed(const char *path, const char *frame, const char *script, json_t *data,
                       Error *error) {
    g_autoptr(GString) json = json_to_line(data);
    g_autoptr(GString) page = g_string_new("");
    json_decref(data);
    g_string_replace(json, "<", "\\u003c", 0); /* or a label could end the script */
    if (!append_part(page, frame, error))
        return false;
    g_string_append_printf(page, "<script>\n\"use strict\";\nconst figure = %s;\n", json->str);
    if (!append_part(page, "common.js", error) || !append_part(page, script, error))
        return false;
    g_string_append(page, "</script>\n");
    return file_write(path, page->str, page->len, error);
}

json_t *page_numbers(int n, const double *values) {
    json_t *list = json_array();
    for (int i = 0; i < n; i++)
        json_array_append_new(list, isnan(values[i]) ? json_null() : json_real(values[i]));
    return list;
}

json_t *page_colour(unsigned colour) {
    return json_pack("[iii]", (int)(colour >> 16), (int)(colour >> 8 & 255), (int)(colour & 255));
}
