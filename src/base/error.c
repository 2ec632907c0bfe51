#include "base/error.h"

#include <errno.h>
#include <stdio.h>

void error_set(Error *error, ErrorKind kind, const char *hint, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->kind = kind;
    g_strlcpy(error->hint, hint ? hint : "", sizeof error->hint);
}

static const char *errno_hint(int code) {
    switch (code) {
    case ENOENT:
    case ENOTDIR:
        return "check the path; a relative one starts from the working directory";
    case EACCES:
    case EPERM:
    case EROFS:
        return "choose a place that you may use, or change its permissions";
    case ENOSPC:
    case EDQUOT:
        return "free some disk space, or choose another place";
    case EFBIG:
        return "raise the limit on the size of a file (ulimit -f), or choose another place";
    case EISDIR:
        return "name a file, not a directory";
    default:
        return NULL;
    }
}

void error_set_errno(Error *error, const char *action, const char *path) {
    int code = errno;
    error_set(error, code == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, errno_hint(code),
              "cannot %s %s: %s", action, path, g_strerror(code));
}

void error_prefix(Error *error, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *prefix = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *whole = g_strconcat(prefix, error->message, NULL);
    g_strlcpy(error->message, whole, sizeof error->message);
}

char *error_text(const Error *error) {
    g_autofree char *text =
        g_strconcat(error->message, error->hint[0] ? "; recover: " : "", error->hint, NULL);
    return g_utf8_make_valid(g_strdelimit(text, "\r\n", ' '), -1);
}

int error_report(const Error *error) {
    g_autofree char *text = error_text(error);
    fprintf(stderr, "Error: %s\n", text);
    return error->kind == ERROR_USAGE ? 2 : 1;
}

bool carry_on(bool (*cancelled)(void), Error *error) {
    return !(cancelled && cancelled()) || fail(error, ERROR_INTERRUPTED, NULL, "interrupted");
}
