/* summary.json and result.json: the fields that every subcommand writes, and the error envelope. */
#pragma once

#include "cli/job.h"

int summary_exit_code(const Error *error);

/* Writes the job's summary, or the envelope of `failure` if that is not NULL. A stage writes it on
 * request, on failure, and whenever an earlier one would otherwise be left beside new results. A
 * utility writes it only to the file that MLMM_SUMMARY_FILE names, which is how the server gets it.
 */
bool summary_write(const Job *job, const Error *failure, Error *error);

/* For a utility with --out-json: writes it beside its output at `path`. */
bool summary_write_beside(const Job *job, const char *path, Error *error);
