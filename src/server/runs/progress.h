/* Where a run stands, for people and agents. */
#pragma once

#include "server/runs/record.h"

/* One line: its place in a queue, or its newest line of output. The caller frees it. */
char *progress_of(const RunRecord *record);

/* A run's row in a list: its id, tool, state, times and place, and its progress or outcome. */
json_t *progress_row(const RunRecord *record);
