/* A run's files under short names: "logs/stdout.log", "files/final_geometry.pdb". */
#pragma once

#include "server/runs/record.h"

/* Name -> path, sorted by name with the shallowest first, and at most `limit` of them. */
json_t *run_files(const RunRecord *record, size_t limit);

/* The path of any file of the run, listed or not; NULL if the name leads to none, or out of the
 * run's directories. The caller frees it. */
char *run_file_path(const RunRecord *record, const char *name);
