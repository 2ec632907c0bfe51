/* How a run's process ended. */
#pragma once

#include "server/runs/record.h"

enum { EXIT_UNKNOWN = -1, EXIT_TIMED_OUT = 124, EXIT_NOT_STARTED = 127 };

typedef struct {
    int exit_code;
    char note[1024]; /* what ended it or kept it from starting; empty if it ended by itself */
    char hint[512];
    bool cut_short; /* so that it could be resumed */
} RunEnding;

RunEnding ending_cut_short(int exit_code, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
RunEnding ending_not_started(const Error *error);

/* A Slurm job leaves its ending in the record's directory, for the supervisor. */
#define ENDING_FILE "ending.json"
bool ending_write(const RunRecord *record, const RunEnding *ending, Error *error);
bool ending_read(const RunRecord *record, RunEnding *ending);
