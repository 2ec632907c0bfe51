/* Runs a record's `mlmm` to its end, on this machine or inside a Slurm job. */
#pragma once

#include "server/runs/ending.h"

typedef struct {
    char *const *more_words; /* after the record's; may be NULL */
    const char *log;         /* takes both streams in place of the record's logs; may be NULL */
    int threads;             /* 0 leaves the environment as it is */
    /* Asked now and then. Once it says so, the process group is sent `stop_signal` (which may be
     * 0), and is killed `grace_ms` later. */
    bool (*must_stop)(const RunRecord *record);
    int stop_signal;
    unsigned grace_ms;
} ExecuteOptions;

/* `stopped` says whether must_stop ended it. */
RunEnding execute(const RunRecord *record, const ExecuteOptions *plan, bool *stopped);
