/* Harmonic restraints on top of another potential. They join its low level, and in dynamics the
 * fastest group. */
#pragma once

#include "qmmm/collective_variable.h"
#include "qmmm/potential.h"

typedef struct {
    CollectiveVariable variable;
    double target;
    double k; /* hartree per squared bohr or radian, in k (value - target)^2 / 2 */
} Restraint;

/* How far its variable lies from the target. */
static inline double restraint_strain(const Restraint *restraint, const double *x) {
    return variable_offset(&restraint->variable, variable_value(&restraint->variable, x),
                           restraint->target);
}

/* Borrows `inner`, which must outlive the result; a clone owns its own copy of it. Shares
 * `restraints`, a GArray of Restraint, so that a scan can move the targets. */
Potential *restrained_new(Potential *inner, GArray *restraints);

double restraints_energy(const GArray *restraints, const double *x);
