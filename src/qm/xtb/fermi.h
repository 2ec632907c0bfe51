/* Fermi smearing of one spin's electrons. Levels and kT are in hartree. */
#pragma once

/* Occupations from 0 to 1 that add up to `n_electrons`. The levels need not be in order. */
void fermi_occupy(int n, const double *levels, int n_electrons, double kt, double *occupations);
/* -T S */
double fermi_entropy_energy(int n, const double *occupations, double kt);
