/* The disk that runs take, and clearing it. */
#pragma once

#include "server/runs/record.h"

/* Makes the directory for the results of a call that names none. The caller frees the path. */
char *storage_make_out_dir(const char *command, Error *error);

/* A run's record, logs and results. */
gint64 storage_bytes_of(const RunRecord *record);
/* All records and logs, and the results of the calls that named no directory. */
gint64 storage_bytes_in_state(void);

typedef struct {
    int n_runs;
    gint64 bytes;
} Cleared;

/* Deletes the runs that have been over for `days`, and what is as old among the directories of
 * storage_make_out_dir, unless a run that stays has used it. */
bool storage_clear(double days, Cleared *cleared, Error *error);
