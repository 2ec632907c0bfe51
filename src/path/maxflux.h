/* Direct MaxFlux (Koda and Saito 2024): a whole interpolated path is bent until its reactive flux
 * is greatest, which is where path_flux_barrier is least. */
#pragma once

#include "path/chain_state.h"

/* The inverse temperature of MaxFlux, 10 / eV, in 1 / hartree. */
#define MAXFLUX_BETA 272.11386

/* ln(integral of exp(beta E) along the path) / beta, with E linear between nodes. */
double path_flux_barrier(const Path *path, const Metric *metric, double beta);

/* The constraint under which relaxing an inner node lowers path_flux_barrier. */
NodeConstraint maxflux_constraint(const Path *path, int index, const Metric *metric, double beta);
