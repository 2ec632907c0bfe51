/* Sees every file that a job writes, whichever code writes it. Those in a result directory go
 * into the manifest. A file that is in the way, and is neither the calculation's own nor named as
 * an output, is first copied to earlier_runs/. */
#pragma once

#include "cli/job.h"

typedef struct OutputGuard OutputGuard;

/* One at a time in a call (base/call_context.h). */
OutputGuard *output_guard_start(Job *job);
void output_guard_stop(OutputGuard *guard);
