/* The engine works in bohr, hartree and radians, and converts only to read and write.
 * CODATA 2018. */
#pragma once

#define ANGSTROM_PER_BOHR 0.529177210903
#define BOHR_PER_ANGSTROM (1 / ANGSTROM_PER_BOHR)
#define EV_PER_HARTREE 27.211386245988
#define KCAL_PER_HARTREE 627.5094740631

#define CAL_PER_HARTREE (1000 * KCAL_PER_HARTREE)

/* Dynamics works in atomic units of time and mass. */
#define TIME_PER_FEMTOSECOND 41.341373335182
#define TIME_PER_PICOSECOND (1000 * TIME_PER_FEMTOSECOND)
#define MASS_PER_DALTON 1822.888486209
#define HARTREE_PER_KELVIN 3.166811563e-6
