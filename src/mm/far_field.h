/* The field of distant frozen atoms changes slowly, so while the environment relaxes it is not
 * recomputed: each movable atom feels it as a second-order Taylor series about a centre, and only
 * near frozen atoms are summed. At the centre, energy and gradient are exact. Movable pairs are all
 * summed: without their coupling, soft collective motions would not converge. */
#pragma once

#include "mm/single_pairs.h"

typedef struct FarField FarField;

/* It takes the lists of near atoms from `single`, and renews them. */
FarField *far_field_new(Pairs *pairs, SinglePairs *single);
void far_field_free(FarField *field);

/* Both replace pairs_movable_energy, at the positions last given to the Pairs. The first has no
 * series, and moves the centre there; pass `is_stale` if a frozen atom or a list has changed since
 * the last. If it is `rough`, both are in single precision until the next. */
double far_field_expand(FarField *field, bool is_stale, bool rough, double *gradient);
double far_field_energy(FarField *field, double *gradient);
/* The same sum with no series, which is not repeated at one geometry. */
double far_field_exact(FarField *field, double *gradient);
