/* Slurm's own programs, run and read. These block, so only a supervisor calls them. All jobs of a
 * run bear its id as their name: unlike a job id, that is never given to another.
 * The record's `slurm_cluster` is kept up to date with where they are, if that is not here. */
#pragma once

#include "server/runs/record.h"

typedef struct {
    const char *id; /* "12", or "12_3" in an array */
    const char *state, *reason, *nodes;
    char **words; /* owns the above */
} SlurmJob;

/* Submits job.sh with the run's settings: as an array if `n_tasks` is not 0, and to start when the
 * job `after` has ended, however, if that is not NULL. Returns the job's id. */
char *slurm_submit(RunRecord *record, int n_tasks, const char *after, Error *error);

/* The run's jobs, as SlurmJob. It is empty if Slurm has forgotten them, and NULL if Slurm does not
 * answer. */
GArray *slurm_jobs(RunRecord *record, Error *error);
bool slurm_job_is_over(const SlurmJob *job);

bool slurm_cancel(const RunRecord *record, Error *error);
