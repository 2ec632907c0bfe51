/* The rotational symmetry number of a molecule: how many proper rotations leave it as it is, to
 * within 0.02 angstrom. */
#pragma once

/* x is [n_atoms][3], in bohr. */
int symmetry_number(int n_atoms, const int *numbers, const double *x);
