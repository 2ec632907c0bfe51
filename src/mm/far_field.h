/* The field of distant frozen atoms changes slowly, so while the environment relaxes it is not
 * recomputed: each movable atom feels it as a second-order Taylor series about a centre, and only
 * near frozen atoms are summed. At the centre, energy and gradient are exact. Movable pairs are all
 * summed: without their coupling, soft collective motions would not converge. */
#pragma once

#include "mm/pairs.h"

typedef struct FarField FarField;

FarField *far_field_new(Pairs *pairs);
void far_field_free(FarField *field);

/* Both replace pairs_movable_energy, at the positions last given to the Pairs. The first is exact,
 * and moves the centre there; pass `frozen_moved` if a frozen atom did since the last. */
double far_field_expand(FarField *field, bool frozen_moved, double *gradient);
double far_field_energy(FarField *field, double *gradient);
/* The same sum with no series, which an expansion at this geometry then need not repeat. */
double far_field_exact(FarField *field, double *gradient);
