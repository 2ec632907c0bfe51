/* Holds the force field's bonds to hydrogen at their lengths, which makes water rigid: SHAKE
 * (Ryckaert et al. 1977) and RATTLE (Andersen 1983), solved by Newton's method for each heavy atom
 * with its hydrogens (Kräutler et al. 2001). It does not change, so threads can share it. */
#pragma once

#include "chem/topology.h"

typedef struct Constraints Constraints;

/* Takes the bonds whose hydrogen is not `core`. `inverse_masses` is by atom, 0 for a frozen one,
 * and must outlive the result. `topology` may be NULL. */
Constraints *constraints_new(const Topology *topology, const bool *core,
                             const double *inverse_masses);
void constraints_free(Constraints *constraints);
int constraints_count(const Constraints *constraints);

/* Moves x along the bonds of `before` until they have their lengths. Returns an atom for which that
 * is impossible, or -1. */
int constraints_shake(const Constraints *constraints, const double *before, double *x);
/* Takes out of the velocities whatever would change those lengths. */
void constraints_rattle(const Constraints *constraints, const double *x, double *v);
