/* What a run tells its user: progress on standard output, warnings on standard error. Warnings are
 * also kept for the summary, and none is given twice. Threads may share a log. */
#pragma once

#include <glib.h>

typedef enum { LOG_MILESTONE = 1, LOG_PROGRESS, LOG_DETAIL } LogLevel;

typedef struct {
    int verbosity;       /* 0 prints nothing */
    GPtrArray *warnings; /* of strings that it owns; NULL: none is kept */
    const char *stage;   /* starts each line, where stages share the output; may be NULL */
} Log;

void log_line(const Log *log, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
void log_warning(Log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
