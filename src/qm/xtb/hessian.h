/* The Hessian, by the coupled-perturbed equations in the space of the moments.
 *
 * The energy is stationary in the moments u and their potentials v in B(x, v) + G(x, u) - u v,
 * where B is the orbitals' free energy (response.h). So a displacement changes them by
 *
 *   du = B_vx + B_vv dv,  dv = G_ux + G_uu du,
 *
 * and the Hessian is B_xx + G_xx + B_xv dv + G_xu du. There are only about eleven moments to an
 * atom, so the equations are solved directly. G costs little, and is differentiated by differences.
 */
#pragma once

#include "qm/xtb/scf.h"

/* Its matrices then take 3 GB. */
enum { XTB_HESSIAN_MAX_ATOMS = 800 };

bool xtb_hessian(Scf *scf, QmHessian *hessian, Error *error);
