/* The low level's Hessian for the core when the environment follows it and stays relaxed: the Schur
 * complement H_cc - H_ce H_ee^-1 H_ec (Vreven et al. 2006). It only guides steps, so the
 * environment beyond the nearest atoms is fixed, which bounds the cost. */
#pragma once

#include "vib/hessian.h"

/* Over the movable core atoms. */
Hessian *schur_complement(Potential *potential, const double *x, Error *error);

/* A new mask of the core and the `most` movable atoms that are nearest to it. */
bool *core_neighbourhood(const Potential *potential, const double *x, int most);
