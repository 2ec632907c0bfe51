/* From the rows that searches share to their typed options. */
#pragma once

#include "opt/minimum.h"
#include "options/settings.h"
#include "workflow/modes.h"

/* From options_minimiser and options_search. */
MinimumOptions minimum_options_read(const Settings *settings);
/* Its parts that a transition-state search shares: all but the method, and the trust radius. */
MinimumOptions search_options_read(const Settings *settings);
void search_trust_read(const Settings *settings, MinimumOptions *search);

/* From options_hessian. The caller clears them either way. */
bool mode_options_read(ModeOptions *modes, const Settings *settings, const System *system,
                       const double *x, Error *error);
/* Warns of those that were typed, in a run that computes no Hessian for the reason given. */
void mode_options_warn_unused(const Settings *settings, const char *reason, Log *log);

/* From options_flatten. */
Flatten flatten_read(const Settings *settings);

/* --bias-k, in hartree / bohr^2. */
double restraint_constant_read(const Settings *settings);
HessianMethod hessian_method_read(const Settings *settings);
