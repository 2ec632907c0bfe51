#include "base/log.h"

#include <stdio.h>

void log_line(const Log *log, LogLevel level, const char *format, ...) {
    if (log->verbosity < (int)level)
        return;
    g_autoptr(GString) text = g_string_new("");
    va_list args;
    va_start(args, format);
    g_string_vprintf(text, format, args);
    va_end(args);
    if (log->stage) {
        g_autofree char *label = g_strdup_printf("[%s] ", log->stage);
        g_autofree char *labelled_break = g_strconcat("\n", label, NULL);
        g_string_replace(text, "\n", labelled_break, 0);
        g_string_prepend(text, label);
    }
    puts(text->str);
    fflush(stdout); /* a run that is killed must leave its last lines */
}

void log_warning(Log *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    json_auto_t *warning = json_text(g_strdelimit(text, "\r\n", ' '));
    for (size_t i = 0; i < json_array_size(log->warnings); i++)
        if (json_equal(warning, json_array_get(log->warnings, i)))
            return;
    json_array_append(log->warnings, warning);
    if (log->verbosity > 0)
        fprintf(stderr, "Warning: %s\n", text);
}
