/* When a search is done. */
#pragma once

#include "qmmm/potential.h"

/* Forces in hartree/bohr and steps in bohr, by Cartesian component. */
typedef struct {
    double max_force, rms_force, max_step, rms_step;
} Measures;

typedef struct {
    const char *name;
    Measures limits;
    double energy_change; /* hartree; INFINITY if it is not tested */
} Preset;

/* The name must be one of gau_loose, gau, gau_tight, gau_vtight, baker and never. */
const Preset *preset_by_name(const char *name);
/* The lesser of each limit. */
Preset preset_stricter(const Preset *a, const Preset *b);

/* Maxima are over every movable atom. An RMS is the larger of the core's and the environment's,
 * so that a large environment cannot dilute it. */
Measures measures_of(const Potential *potential, const double *gradient, const double *step);

bool preset_is_met(const Preset *preset, Measures measures, double energy_change);
