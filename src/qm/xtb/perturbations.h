/* What each potential and each displacement does to one spin's matrices, at fixed orbitals. */
#pragma once

#include "qm/xtb/moment_list.h"

/* Each operator is O + O', where O has only the rows of one shell or atom. So one matrix holds the
 * halves of all operators of a kind. GFN1 has none of the multipoles. */
typedef struct {
    int n_kinds, n_moment_kinds;
    /* The orbitals times those halves, turned over: charges, multipoles and Hueckel populations;
     * then the derivatives of the Fock matrix along x, y and z; then those of the overlap matrix.
     */
    Submatrix halves[2 + N_MULTIPOLES + 6];
    /* [3 n_atoms][n_spinless + 3 n_atoms]: the derivatives of the moments and of the gradient of
     * tr(P F) - tr(W S), with P and W held. */
    Submatrix explicit;
} Perturbations;

Perturbations perturbations_new(Scf *scf, int spin, const MomentList *list);
void perturbations_clear(Perturbations *perturbations);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Perturbations, perturbations_clear)
