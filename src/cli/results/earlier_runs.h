/* earlier_runs/1, 2, ... in a directory: what had to make way there, and is never deleted. */
#pragma once

#include "cli/results/run_identity.h"

#define SUMMARY_NAMES "summary.json result.json summary.log"
#define ARRAY_PARTS "parts" /* the directories of a job array's tasks */

/* Makes the next of them. The caller frees the path. */
char *earlier_runs_add(const char *directory, Error *error);
/* Their paths, the newest first. */
GPtrArray *earlier_runs_list(const char *directory);

/* Is there anything in `directory` that earlier_runs_move_aside would keep? */
bool earlier_runs_would_keep(const char *directory, const RunIdentity *next);
/* Moves the calculation in `directory` aside, so that `next` can have it. Files that `settings`
 * name as inputs are copied instead. Returns the place, which the caller frees. */
char *earlier_runs_move_aside(const char *directory, const RunIdentity *next,
                              const Settings *settings, Error *error);
/* Was a run killed while it did that? The next call completes the move. */
bool earlier_runs_move_is_unfinished(const char *directory);
/* Deletes what a run left that failed before it had computed anything. */
void earlier_runs_discard_failure(const char *directory);

/* Copies an earlier run back into `directory`, all but its summary. */
bool earlier_runs_copy_back(const char *earlier, const char *directory, Error *error);

/* Is this file of a result directory a summary, in any of its forms? */
bool result_is_summary(const char *name);
/* Does the directory's summary.json report a failure? */
bool result_has_failed(const char *directory);
