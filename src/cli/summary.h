/* summary.json and result.json: the fields that every subcommand writes, and the error envelope. */
#pragma once

#include "cli/job.h"

int summary_exit_code(const Error *error);

/* The job's summary, with the envelope of `failure` if that is not NULL. */
json_t *summary_compose(const Job *job, const Error *failure);

/* Writes the job's summary, or the envelope of `failure` if that is not NULL. A stage writes it on
 * request, on failure, and whenever an earlier one would otherwise be left beside new results. A
 * utility writes it only to the file that MLMM_SUMMARY_FILE names, which is how the server gets it.
 */
bool summary_write(const Job *job, const Error *failure, Error *error);

/* Not into the result directory, but only to MLMM_SUMMARY_FILE, if that is set. */
bool summary_write_for_server(const Job *job, const Error *failure, Error *error);

/* For a utility with --out-json: writes it beside its output at `path`. The first refuses a
 * calculation's directory, and is for before anything is written. */
bool summary_check_beside(const Job *job, const char *path, Error *error);
bool summary_write_beside(const Job *job, const char *path, Error *error);
