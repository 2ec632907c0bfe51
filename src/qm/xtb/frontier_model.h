/* Levels that shift in proportion to the changes of their own occupations, made self-consistent. */
#pragma once

#include "math/submatrix.h"

typedef struct {
    int n_spins;
    int first[3];       /* where each spin's levels begin, and their end */
    int n_electrons[2]; /* in those */
    const double *levels, *occupations;
    Submatrix shifts; /* of each level, for a unit rise of each occupation; positive semidefinite */
    double kt;
} FrontierModel;

/* The changes of the occupations. */
void frontier_model_solve(const FrontierModel *model, double *changes);
