/* Do the electrons stay in whole orbitals? xTB smears them over its frontier levels, so where the
 * gap closes they leak from one fragment to another, and the energy is that of no real state. */
#pragma once

#include "workflow/pipeline/context.h"

/* Checks the three `states`, at a gradient each, if the level has orbitals. `step` may be NULL. */
bool pipeline_check_electrons(Pipeline *pipeline, const ReactionStep *step, const Frames *states,
                              Error *error);
