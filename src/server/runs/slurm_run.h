/* A run as Slurm jobs: one, or an array and then one that merges its work. */
#pragma once

#include "server/runs/ending.h"

/* The supervisor's side: submits the run unless it is `revived`, and follows it to its end, keeping
 * the record's `slurm` field up to date. The state is not final only if Slurm has long been silent.
 */
RunState slurm_run(RunRecord *record, bool revived, bool (*is_cancelled)(const RunRecord *record),
                   RunEnding *ending);

/* The job's side: `retort runs job DIRECTORY part|whole`. Returns the exit code. */
int slurm_job_main(const char *directory, bool is_part);
