/* The subcommands of `mlmm`. */
#pragma once

#include "cli/job.h"

/* Each reads its options, calls its stage and has the result reported, `status` included. */
#define DECLARE_RUN(name) bool run_##name(Job *job, Error *error);
MLMM_COMMANDS(DECLARE_RUN)
