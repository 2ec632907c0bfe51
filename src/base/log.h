/* What a run tells its user: progress and warnings, which go where call_context.h says. Warnings
 * are also kept for the summary, and none is given twice. Threads may share a log. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { LOG_MILESTONE = 1, LOG_PROGRESS, LOG_DETAIL } LogLevel;

typedef struct {
    int verbosity;       /* 0 prints nothing */
    GPtrArray *warnings; /* of strings that it owns; NULL: none is kept */
    const char *stage;   /* starts each line, where stages share the output; may be NULL */
    /* For a stage's log: what the whole run has printed, so that a warning that several stages
     * raise is printed once (log_is_news). May be NULL. */
    GPtrArray *printed;
} Log;

void log_line(const Log *log, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
void log_warning(Log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Warns as "where: warning", unless the log has that from somewhere else (log_is_news). */
void log_pass_warning(Log *log, const char *where, const char *warning);

/* Adds a warning to `known`, and returns true, unless one there differs from it only in measured
 * values, or in a prefix that says where it arose. */
bool log_is_news(GPtrArray *known, const char *warning);
