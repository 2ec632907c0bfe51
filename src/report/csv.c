#include "report/csv.h"

#include "base/text.h"

#include <math.h>

void csv_text(GString *csv, const char *text) {
    g_autoptr(GString) field = g_string_new(text);
    if (text[0] && strchr("=+-@\t\r", text[0]) && !span_to_double(span_of(text), &(double){0}))
        g_string_prepend_c(field, '\'');
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(csv, strpbrk(text, ",\"\r\n") ? "\"%s\"," : "%s,", field->str);
}

void csv_number(GString *csv, double value) {
    if (isfinite(value))
        g_string_append_printf(csv, "%.4f", value);
    g_string_append_c(csv, ',');
}

void csv_end_row(GString *csv) {
    csv->str[csv->len - 1] = '\n';
}
