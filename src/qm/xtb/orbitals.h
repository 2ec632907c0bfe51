/* One spin's orbitals, which follow the Fock matrix from cycle to cycle and from geometry to
 * geometry without diagonalising it: pseudodiagonalisation (Stewart, Csaszar and Pulay 1982).
 *
 * The density depends only on how full and empty orbitals mix. In the basis of the last orbitals
 * that mixing is small, and perturbation theory gives it, at a few matrix products. The frontier,
 * where a gap is too narrow for that, is diagonalised and smeared. So is everything, after a large
 * change. */
#pragma once

#include "base/error.h"
#include "qm/xtb/orbitals_state.h"

Orbitals orbitals_new(int n, int n_electrons);
void orbitals_clear(Orbitals *orbitals);
/* Makes them the basis functions. */
void orbitals_reset(Orbitals *orbitals);

/* For a new overlap matrix, keeping the space of the occupied ones. */
bool orbitals_orthonormalise(Orbitals *orbitals, OrbitalWork *work, Submatrix overlap,
                             Error *error);

typedef enum {
    UPDATE_OCCUPIED, /* the empty levels have hardly moved since the last of the next two */
    UPDATE_ALL,
    UPDATE_EXACTLY,
} UpdateKind;

typedef struct {
    UpdateKind kind;
    double kt;        /* hartree */
    double tolerance; /* of their orthonormality */
} OrbitalUpdate;

/* `remaining` is about how far they still are from the Fock matrix's, in radians. */
bool orbitals_update(Orbitals *orbitals, OrbitalWork *work, Submatrix fock, OrbitalUpdate update,
                     double *remaining, Error *error);

/* These two fill in the lower triangle, for `weight` electrons in a full orbital. The second
 * returns the sum of the occupied levels, which is tr(W S) for orthonormal orbitals. */
void orbitals_density(const Orbitals *orbitals, OrbitalWork *work, double weight,
                      Submatrix density);
double orbitals_weighted_density(const Orbitals *orbitals, OrbitalWork *work, double weight,
                                 Submatrix density);
