/* The reply of every ML/MM tool: the verdict and the next step, how the process ended, its summary,
 * and the end of its output. It is made from what is on disk alone. Tails, and then the summary,
 * are cut to fit a reply. */
#pragma once

#include "server/runs/ending.h"

/* For a run that has just reached the final `state`. */
json_t *envelope_build(const RunRecord *record, RunState state, const RunEnding *ending);
/* For a run in any state: the one that was kept at its end, or else where it stands. */
json_t *envelope_of(const RunRecord *record);

json_t *envelope_schema(void);
