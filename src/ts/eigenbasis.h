/* The Hessian's eigenbasis at one geometry, in which a transition state search takes its step:
 * independent modes, each with a slope and a curvature. The Hessian is the model's, for the high
 * level, plus the low level's.
 *
 * Lengths are measured in internal coordinates, not in Cartesians, so that the lowest mode is not
 * simply the rotation of the longest lever arm. Rigid motions are left out. */
#pragma once

#include "opt/local_model.h"
#include "vib/hessian.h"

typedef struct {
    const AtomSet *set; /* the atoms that a step moves */
    Quadratic *model;
    size_t n, n_modes;
    double *curvatures; /* rising */
    double *slopes;
    double *modes; /* [n_modes][n]: compact Cartesian directions */
    double *duals; /* [n_modes][n]: the dual basis, which gives each mode's amount */
} Eigenbasis;

/* `gradient` is the whole one at the model's centre. `low_level` is over the modelled atoms at
 * least, and must outlive the result; it is NULL if there is no low level. */
Eigenbasis *eigenbasis_new(const LocalModel *local, const QuadraticOptions *options,
                           const double *gradient, const Hessian *low_level, Error *error);
void eigenbasis_free(Eigenbasis *eigenbasis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Eigenbasis, eigenbasis_free)

/* Between amounts of each mode and a compact Cartesian direction. */
void eigenbasis_combine(const Eigenbasis *eigenbasis, const double *amounts, double *direction);
void eigenbasis_resolve(const Eigenbasis *eigenbasis, const double *direction, double *amounts);
/* A compact Cartesian gradient as a slope along each mode. */
void eigenbasis_slopes(const Eigenbasis *eigenbasis, const double *gradient, double *slopes);
