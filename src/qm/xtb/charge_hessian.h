/* The terms of the Hessian that come from point charges. They reach the wavefunction only through
 * the potentials at the shells. */
#pragma once

#include "qm/xtb/response.h"

/* Adds the terms at fixed shell charges, and to `by_coordinate` the derivatives of those
 * potentials. Their derivatives by the charges' positions become `left`. */
void charge_hessian_begin(Scf *scf, const MomentList *list, Submatrix by_coordinate,
                          QmHessian *hessian);
/* From the changes of the moments with each coordinate, and then with each shell's potential. */
void charge_hessian_finish(Scf *scf, const MomentList *list, Submatrix changes, QmHessian *hessian);
