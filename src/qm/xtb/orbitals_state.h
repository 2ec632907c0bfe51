/* One spin's orbitals, and the space in which they are updated. */
#pragma once

#include "math/product.h"

typedef struct {
    int n, n_electrons;
    Submatrix coefficients; /* an orbital to a row */
    double *levels;         /* hartree; exact only at the frontier, or after a diagonalisation */
    double *occupations;    /* from 0 to 1 */
    int frontier, frontier_end;
    int n_full, n_occupied; /* the orbitals between these are partly filled */
    Submatrix fock;         /* in the orbitals' basis, less its diagonal */
    Submatrix half_fock;    /* the occupied orbitals times the Fock matrix */
    int n_diagonalised;     /* a count of those that were more than the frontier's */
} Orbitals;

/* What the spins take turns to use. */
typedef struct {
    Multiplier multiplier;
    Submatrix scratch[4]; /* [n][n] */
} OrbitalWork;
