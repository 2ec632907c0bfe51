/* GFN1's classical correction for bonds from bromine, iodine or astatine to N, O, P or S. */
#pragma once

#include "qm/xtb/basis.h"

/* Returns the energy, and adds to the gradient; all three arrays are [n_atoms][3]. Which atoms take
 * part is decided at `x_cutoffs`. */
double halogen_bonds_add(const Basis *basis, const double *x, const double *x_cutoffs,
                         double *gradient);
