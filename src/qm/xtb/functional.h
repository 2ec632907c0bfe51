/* The energy as a function of the positions and the moments (basis.h): the shells' levels, their
 * electrostatics to third order and up to quadrupoles, spin polarisation, dispersion, repulsion,
 * halogen bonds and point charges. */
#pragma once

#include "math/submatrix.h"
#include "qm/xtb/dispersion.h"
#include "qm/xtb/point_charges.h"

typedef struct Functional Functional;

Functional *functional_new(const Dispersion *dispersion, PointCharges charges, bool polarised);
void functional_free(Functional *functional);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Functional, functional_free)

/* `x` holds the atoms and then the point charges. Cutoffs go by the atoms of `x_cutoffs`, which a
 * finite difference holds still. The threads serve the calls that follow too. */
void functional_place(Functional *functional, const double *x, const double *x_cutoffs,
                      int n_threads);
/* The derivatives by the moments. Returns the energy that depends on them. */
double functional_potentials(Functional *functional, const double *moments, double *potentials);
/* Adds the derivatives by the positions, for the moments of the last call above, and returns the
 * rest of the energy. */
double functional_add_gradient(Functional *functional, double *gradient);

/* The chief part of the second derivatives by the shell charges, kept positive definite. */
void functional_coulomb_matrix(const Functional *functional, const double *moments,
                               Submatrix matrix);
