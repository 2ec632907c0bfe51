/* The guess for the next step of a trajectory, by the predictor of Kolafa (J. Comput. Chem. 25,
 * 335, 2004), which Kühne et al. applied to the occupied space (Phys. Rev. Lett. 98, 066401, 2007).
 *
 * It is all but reversible in time. A guess that lags behind leaves an error in the forces that
 * acts as friction, however small it is. */
#pragma once

#include "qm/xtb/mixer.h"

enum { EXTRAPOLATED_STEPS = 5 };

/* It starts zeroed. */
typedef struct {
    int n_steps; /* that were recorded; the newest is at (n_steps - 1) % EXTRAPOLATED_STEPS */
    double *moments[EXTRAPOLATED_STEPS];
    Submatrix projectors[EXTRAPOLATED_STEPS][2]; /* S P, by spin */
} Extrapolation;

void extrapolation_clear(Extrapolation *history);
/* Of a converged SCF. */
void extrapolation_record(Extrapolation *history, const Spins *spins, const double *moments);
/* Replaces the moments and the occupied orbitals, which are yet to be made orthonormal. */
void extrapolation_predict(const Extrapolation *history, const Spins *spins, double *moments);
