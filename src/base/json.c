#include "base/json.h"

#include "base/file.h"

#include <math.h>
#include <string.h>

enum { LINE_FLAGS = JSON_COMPACT | JSON_ENCODE_ANY };

json_t *json_text_sized(const char *bytes, size_t length) {
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);
    return json_string(valid);
}

json_t *json_text(const char *bytes) {
    return bytes ? json_text_sized(bytes, strlen(bytes)) : json_null();
}

json_t *json_text_list(char *const *words) {
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, json_text(*words));
    return list;
}

json_t *json_text_array(const GPtrArray *strings) {
    json_t *list = json_array();
    for (guint i = 0; strings && i < strings->len; i++)
        json_array_append_new(list, json_text(strings->pdata[i]));
    return list;
}

json_t *json_text_printf(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return json_text(text);
}

json_t *json_path(const char *path) {
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;
    return json_text(absolute);
}

void json_set_by_text(json_t *object, const char *key, json_t *value) {
    json_auto_t *text = json_text(key);
    json_object_set_new(object, json_string_value(text), value);
}

json_t *json_finite(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_rounded(double value, int decimals) {
    double scale = pow(10, decimals);
    return json_finite(round(value * scale) / scale + 0.0 /* not -0 */);
}

json_t *json_valid(const json_t *value) {
    if (!json_is_array(value))
        return json_is_string(value) ? json_text(json_string_value(value)) : json_deep_copy(value);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(list, json_valid(json_array_get(value, i)));
    return list;
}

const char *json_get_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static int append(const char *bytes, size_t length, void *text) {
    g_string_append_len((GString *)text, bytes, (gssize)length);
    return 0;
}

double json_get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

GString *json_to_line(const json_t *value) {
    GString *text = g_string_sized_new(512);
    json_dump_callback(value, append, text, LINE_FLAGS);
    return text;
}

size_t json_line_length(const json_t *value) {
    return json_dumpb(value, NULL, 0, LINE_FLAGS);
}

bool json_write(const char *path, const json_t *value, Error *error) {
    g_autoptr(GString) text = g_string_new("");
    if (json_dump_callback(value, append, text, JSON_INDENT(2)) != 0)
        return fail(error, ERROR_INPUT, "rename the file or folder whose name is not UTF-8",
                    "cannot write %s: JSON holds only UTF-8", path);
    g_string_append_c(text, '\n');
    return file_write(path, text->str, text->len, error);
}
