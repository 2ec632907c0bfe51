/* The energies of a step's reactant, transition state and product at each level that was asked for.
 */
#pragma once

#include "workflow/pipeline/context.h"

/* From the step's `states`, which it also writes. A stage that fails is a failed check. */
bool pipeline_find_energies(Pipeline *pipeline, ReactionStep *step, Error *error);
