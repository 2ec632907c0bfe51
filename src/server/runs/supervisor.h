/* Every run has a small process of its own, in its own session and no child of any server. It waits
 * its turn or submits the job, enforces the timeout, obeys a cancellation and records the end. */
#pragma once

#include "server/runs/record.h"

/* Records a run and starts its supervisor. `plan` is as for record_create. `lifeline` receives a
 * socket that closes when the supervisor has gone. */
RunRecord *supervisor_start(json_t *plan, int *lifeline, Error *error);

/* A Slurm job does not need its supervisor, so if that has died, a new one takes over. Returns
 * whether one was started. */
bool supervisor_revive(const RunRecord *record);

/* The supervisor's program: `retort runs supervise DIRECTORY`. Returns the exit code. */
int supervisor_main(const char *directory);
