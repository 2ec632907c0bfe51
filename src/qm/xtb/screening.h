/* The preconditioner of the SCF: a model of how the shell charges respond to their own potential.
 *
 * A cycle that took charges q gave q + r. With a susceptibility X and the Coulomb matrix K, the
 * self-consistent ones lie (1 - X K)^-1 r from q. X is that of the orbitals, good to a few per
 * cent, and serves for many geometries. Occupations at the frontier respond far more strongly, and
 * not linearly, so they are solved for within the model. */
#pragma once

#include "qm/xtb/functional.h"
#include "qm/xtb/orbitals.h"

/* It never changes, and is reference-counted. */
typedef struct Screening Screening;

/* The two spins' orbitals, or one set for both. */
typedef struct {
    const Basis *basis;
    Orbitals *orbitals;
    int n_spins;
    Submatrix overlap;
    OrbitalWork *work;
} Spins;

static inline double spins_weight(const Spins *spins) {
    return 2.0 / spins->n_spins;
}

Screening *screening_new(const Spins *spins, const Functional *functional, const double *moments);
/* These two take NULL too. */
Screening *screening_acquire(Screening *screening);
void screening_release(Screening *screening);

/* Turns the residual of the moments into the step towards self-consistency, in place. */
void screening_apply(const Screening *screening, const Spins *spins, double kt, double *residual);
