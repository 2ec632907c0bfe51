/* One run of a subcommand, from its words to its exit code. */
#pragma once

#include "base/checkpoint.h"
#include "base/log.h"
#include "options/commands.h"
#include "options/settings.h"

typedef struct {
    Settings settings;
    Log log;
    bool dry_run;
    char *out_dir;     /* absolute; NULL for a utility */
    char *checkpoints; /* a directory in it; NULL unless the job has claimed it */
    bool resumed;
    double started; /* on the clock of system_seconds */
    ArrayTask share;
    char *const *words;        /* after the subcommand */
    json_t *summary;           /* the subcommand adds its own fields */
    const char *failed_status; /* the summary's after a failure, if that is not "error" */
    /* For a command that writes summary.log: its status, and the text that follows that. */
    const char *status;
    GString *text;
    /* If the run ended without converging, or is not verified: what to do about it. */
    const char *hint;
} Job;
