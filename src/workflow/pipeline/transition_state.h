/* One reactive step of `mlmm all`: its transition state, the IRC, the two minima, and whether those
 * are the ones that were meant. */
#pragma once

#include "workflow/pipeline/context.h"

/* Finds and verifies the transition state, from the top of `path`: the step's own, or a guess
 * alone. If it is verified, the step gets its `states`. A stage that fails is a failed check; only
 * what would stop every stage is an error. */
bool pipeline_refine_step(Pipeline *pipeline, ReactionStep *step, const Frames *path, Error *error);
