/* Bonds, angles, torsions, listed pairs and CMAP. `terms` holds a GArray of Term for each kind. */
#pragma once

#include "chem/geometry.h"
#include "mm/cmap.h"

/* n phi - phase, for a torsion term at the angle `turn`. */
Turn torsion_argument(const Term *term, Turn turn);

/* Returns the energy and adds the gradient. `splines` has one entry for each of the topology's
 * maps. */
double bonded_energy(GArray *const terms[N_TERM_KINDS], CmapSpline *const *splines, const double *x,
                     double *gradient);

/* Appends a Primitive for each term that gives stiffness at x. */
void bonded_primitives(GArray *const terms[N_TERM_KINDS], const double *x, GArray *primitives);
