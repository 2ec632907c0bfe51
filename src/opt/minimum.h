/* Minimisation, one cycle at a time: each cycle spends one gradient of the potential, and proposes
 * the next geometry (microiteration.h). Convergence is judged on the exact gradient only. */
#pragma once

#include "opt/minimum_state.h"

/* Call while state->status is MINIMUM_RUNNING. After a failure, state->x is still the last good
 * geometry, unless n_cycles is 0. */
bool minimum_cycle(Minimum *state, Potential *potential, const MinimumOptions *options,
                   Error *error);
