/* The search for a transition state, one cycle at a time.
 *
 * No full high-level Hessian is computed. A few probes find the lowest mode iteratively (Hermes et
 * al. 2019), and the steps update the rest of the model Hessian. With microiterations a step moves
 * the core, knowing how the environment responds (schur_complement.h), and the environment then
 * relaxes; without them it moves every atom. */
#pragma once

#include "ts/search_state.h"

/* `mode` may be NULL. */
TsSearch *ts_search_new(int n_atoms, const double *x, const double *mode);
void ts_search_free(TsSearch *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TsSearch, ts_search_free)

/* As minimum_restart, and the search for the mode starts again from this one. */
void ts_search_restart(TsSearch *state, const double *x, const double *mode);

/* As minimum_cycle. MINIMUM_CONVERGED means a stationary point; only a Hessian tells its kind. */
bool ts_search_cycle(TsSearch *state, Potential *potential, const TsSearchOptions *options,
                     Error *error);

/* As minimum_archive. */
void ts_search_archive(Archive *archive, const Potential *potential, TsSearch *state);
