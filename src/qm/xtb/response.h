/* The derivatives of the orbitals' free energy by the potentials and the positions, for orbitals
 * that follow the Fock matrix without acting back on it.
 *
 * Its first derivative by a potential is that moment. Arrays here have no spare slots: an index
 * runs over the `moments` of MomentList, and then over [3][n_atoms] in the order of the slots. */
#pragma once

#include "qm/xtb/moment_list.h"

/* Adds one spin's second derivatives to the lower triangle of `sum`. The orbitals must be
 * eigenvectors. */
bool response_add(Scf *scf, int spin, const MomentList *list, bool (*cancelled)(void),
                  Submatrix sum, Error *error);
