/* Harmonic distance restraints on top of another potential. They join its low level. */
#pragma once

#include "qmmm/potential.h"

typedef struct {
    int atoms[2];
    double target; /* bohr */
    double k;      /* hartree / bohr^2, in k (r - target)^2 / 2 */
} Restraint;

/* Borrows `inner`, which must outlive the result; a clone owns its own copy of it. Shares
 * `restraints`, a GArray of Restraint, so that a scan can move the targets. */
Potential *restrained_new(Potential *inner, GArray *restraints);

double restraints_energy(const GArray *restraints, const double *x);
