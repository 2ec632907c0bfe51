/* The one rule for a result directory. The same calculation carries on there. Another has its
 * inputs checked, and then moves the earlier one aside, whole. */
#pragma once

#include "cli/job.h"

typedef bool (*InputCheck)(const Job *job, Error *error);

/* The absolute paths of the job's result directories: its own, and then those that options such as
 * --freq-out-dir name outside it. A utility has none. */
GPtrArray *run_folders_of(const Job *job);

/* Locks those directories and makes them the job's own. `check_inputs` is called if there is
 * something to lose; if it fails, nothing has been touched. */
bool run_folder_claim(Job *job, InputCheck check_inputs, Error *error);

/* For a command that was not understood. Returns whether the directory may take its summary. */
bool run_folder_claim_for_error(const Job *job);

/* Does it hold the summary of a run that came to its end? */
bool run_folder_is_finished(const char *directory);
