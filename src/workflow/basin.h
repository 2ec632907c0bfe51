/* Does a barrier belong to the reaction, or to a rearrangement of its environment?
 *
 * On the way down from a transition state, water and side chains may fall into a lower basin, and
 * the barrier then counts that fall too. So the reacting distances are driven from the minimum back
 * to the transition state's, and that is searched for again. If it has the same energy, the way is
 * reversible. If not, the new one takes its place and is followed down in turn, as in the repeated
 * forward and backward scans of QM/MM practice. */
#pragma once

#include "workflow/driver.h"

/* The barrier holds if a new search changes it by less (hartree). */
#define BARRIER_TOLERANCE (1.0 / KCAL_PER_HARTREE)

typedef struct {
    const TsSearchOptions *search;
    const MinimumOptions *minimisation;
    /* The reactant, the transition state and the product. Unless they are `stationary`, the middle
     * one is a guess, and the others only show which reaction is meant. */
    const Frames *states;
    bool stationary;
    const double *mode; /* [n_atoms][3]: along the reaction; may be NULL for a guess */
    bool tests_product; /* the reverse barrier must hold too */
    bool finds_product; /* follow a new transition state down to it, even if it is not tested */
} BasinOptions;

typedef enum {
    BASIN_UNTESTED, /* a search failed, or found another reaction */
    BASIN_HOLDS,
    BASIN_UNSETTLED, /* the environment was still moving at the limit of searches */
    N_BASIN_STATUSES
} BasinStatus;

typedef struct {
    BasinStatus status;
    bool moved;     /* the transition state is another than the one that was given or first found */
    int n_searches; /* from a minimum */
    /* In hartree: where the last search from the reactant ended, above the transition state. A
     * large rise is a second, higher way out of the same minimum, which the barrier can ignore. */
    double shift;
} BasinOutcome;

typedef struct {
    BasinOutcome outcome;
    Frames *states; /* as in the options */
    double *mode;
} BasinResult;

void basin_result_clear(BasinResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BasinResult, basin_result_clear)

/* Is there any MM atom that could rearrange? */
bool has_movable_environment(const Potential *potential);

bool stage_basin(const Task *task, const BasinOptions *options, BasinResult *result, Error *error);
