#include "base/log.h"

#include "base/call_context.h"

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
    call_print(text->str);
}

G_LOCK_DEFINE_STATIC(warnings);

static char *without_decimals(const char *text) {
    g_autoptr(GRegex) decimal = g_regex_new("[-+]?\\d+\\.\\d+(e[-+]?\\d+)?", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(decimal, text, -1, 0, "", 0, NULL);
}

static bool is_known(const GPtrArray *known, const char *warning) {
    g_autofree char *gist = without_decimals(warning);
    for (guint i = 0; i < known->len; i++) {
        g_autofree char *other = without_decimals(known->pdata[i]);
        if (g_str_has_suffix(gist, other) || g_str_has_suffix(other, gist))
            return true;
    }
    return false;
}

bool log_is_news(GPtrArray *known, const char *warning) {
    if (is_known(known, warning))
        return false;
    g_ptr_array_add(known, g_strdup(warning));
    return true;
}

void log_warning(Log *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, args), "\r\n", ' ');
    va_end(args);
    G_LOCK(warnings);
    bool known =
        log->warnings && g_ptr_array_find_with_equal_func(log->warnings, text, g_str_equal, NULL);
    if (log->warnings && !known)
        g_ptr_array_add(log->warnings, g_strdup(text));
    known = known || (log->printed && !log_is_news(log->printed, text));
    G_UNLOCK(warnings);
    if (!known && log->verbosity > 0)
        call_warn(text);
}

void log_pass_warning(Log *log, const char *where, const char *warning) {
    G_LOCK(warnings);
    bool known = log->warnings && is_known(log->warnings, warning);
    G_UNLOCK(warnings);
    if (!known)
        log_warning(log, "%s: %s", where, warning);
}
