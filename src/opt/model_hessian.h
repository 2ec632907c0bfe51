/* A model Hessian: redundant internal coordinates for the core atoms, with force constants guessed
 * from the geometry alone, after Fischer and Almlof 1992. They follow the bonds as a reaction
 * changes them. */
#pragma once

#include "qmmm/potential.h"

/* Appends to a GArray of Primitive. `contacts` adds stretches between near, unbonded atoms. */
void model_hessian(const Potential *potential, const double *x, bool contacts, GArray *primitives);
