/* The minimisation stage. */
#pragma once

#include "opt/minimum.h"
#include "workflow/modes.h"

typedef struct {
    MinimumOptions search;
    GArray *restraints; /* of Restraint; may be NULL */
    bool dump;
    int print_every;
    Flatten flatten;
    ModeOptions modes; /* only to flatten */
} OptOptions;

/* From the rows of `mlmm opt`, but for the restraints. The caller clears it either way. */
bool opt_settings_read(OptOptions *opt, const Settings *settings, const System *system,
                       Error *error);
void opt_settings_clear(OptOptions *opt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptOptions, opt_settings_clear)

/* Minimises from x, and adds the last geometry to `result`. Running out of cycles is no failure. */
bool stage_opt(const Task *task, const double *x, const OptOptions *settings, Frames *result,
               Error *error);
