/* The minimisation stage. */
#pragma once

#include "opt/minimum.h"
#include "workflow/modes.h"

typedef struct {
    MinimumSettings search;
    GArray *restraints; /* of Restraint; may be NULL */
    bool dump;
    int print_every;
    Flatten flatten;
    ModeSettings modes; /* only to flatten */
} OptSettings;

/* From the rows of `mlmm opt`, but for the restraints. The caller clears it either way. */
bool opt_settings_read(OptSettings *opt, const Settings *settings, const System *system,
                       Error *error);
void opt_settings_clear(OptSettings *opt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptSettings, opt_settings_clear)

/* Minimises from x, and adds the last geometry to `result`. Running out of cycles is no failure. */
bool stage_opt(const Task *task, const double *x, const OptSettings *settings, Frames *result,
               Error *error);
