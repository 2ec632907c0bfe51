/* Carries the steps of `mlmm all` to the upper level of --refine. */
#pragma once

#include "workflow/pipeline/context.h"

/* For each step that has an IRC. What falls short becomes a failed check. */
bool pipeline_carry_to_upper_level(Pipeline *pipeline, Error *error);
