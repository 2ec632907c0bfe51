/* One calculation spread over a job array. Each task is a run of its own in parts/<K>, which leaves
 * its share of the work as checkpoints. The run that merges them is an ordinary one that starts
 * with those, so it computes whatever a task failed to, and its results are those of a single run.
 */
#pragma once

#include "cli/job.h"

/* Reads --share, if the command has it and it is given, and moves job->out_dir to the task's. */
bool job_array_read(Job *job, Error *error);

/* With --merge, copies the checkpoints of the tasks of this same calculation into the job's. */
bool job_array_gather(Job *job, Error *error);

/* After a run that went well. A task says that its share is done, and a merge adds those warnings
 * of its tasks that it has not given itself. */
void job_array_conclude(Job *job);
