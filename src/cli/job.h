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
    ArrayTask share;
    char *const *words;        /* after the subcommand */
    json_t *summary;           /* the subcommand adds its own fields */
    const char *failed_status; /* the summary's after a failure, if that is not "error" */
} Job;

/* Each reads its settings, calls its stage and fills in the summary, `status` included. */
#define DECLARE_RUN(name) bool run_##name(Job *job, Error *error);
MLMM_COMMANDS(DECLARE_RUN)

/* The whole `mlmm` program; `words` are the arguments after its name. Returns the exit code. */
int mlmm_main(char *const *words);
