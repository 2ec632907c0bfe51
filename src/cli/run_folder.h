/* A run's output directory: one run at a time works in it, and it remembers which run its
 * checkpoints belong to. */
#pragma once

#include "cli/job.h"

/* Creates job->out_dir, takes it until the process ends, and sets job->checkpoints. With --resume
 * it refuses checkpoints of other inputs or settings; without, it removes them. */
bool run_folder_claim(Job *job, Error *error);
