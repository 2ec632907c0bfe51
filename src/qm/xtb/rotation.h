/* The rotation between occupied and empty orbitals that takes their coupling out of the Fock
 * matrix. */
#pragma once

#include "qm/xtb/orbitals_state.h"

typedef struct {
    Submatrix angles; /* [n_occupied][n - n_full], in the first scratch matrix */
    double norm;      /* the largest angle of the whole rotation */
} Rotation;

/* A `refined` one allows for the couplings among the occupied orbitals, and among the empty ones.
 */
Rotation rotation_find(const Orbitals *orbitals, OrbitalWork *work, bool refined);
/* To the order that keeps the orbitals orthonormal within the tolerance. */
void rotation_apply(Rotation rotation, const Orbitals *orbitals, OrbitalWork *work,
                    double tolerance);
