/* The minimisation stage. */
#pragma once

#include "workflow/driver.h"
#include "workflow/modes.h"

typedef struct {
    MinimumOptions search;
    GArray *restraints; /* of Restraint; may be NULL */
    bool dump;
    int print_every;
    Flatten flatten;
    ModeOptions modes; /* only to flatten */
} OptOptions;

void opt_options_clear(OptOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptOptions, opt_options_clear)

typedef struct {
    SearchResult search;
    SearchStatus status; /* not converged also if imaginary modes are left */
    GArray *imaginary;   /* of double, 1/cm; NULL if the modes were not computed */
} OptResult;

void opt_result_clear(OptResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptResult, opt_result_clear)

/* Minimises from x. Running out of cycles is no failure. As with every stage, the result starts
 * zeroed, and the caller clears it either way. */
bool stage_opt(const Task *task, const double *x, const OptOptions *options, OptResult *result,
               Error *error);
