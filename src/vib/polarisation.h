/* The Hessian among MM atoms that comes from the response of an embedded SCF: one of them moves,
 * the core's charges shift, and another feels it.
 *
 * The SCF sees those atoms only through the potential at its own, so this block has no higher rank
 * than the core has atoms. It is found from differences of the gradient along the collective
 * displacements that change those potentials. */
#pragma once

#include "base/checkpoint.h"
#include "chem/atom_set.h"
#include "qmmm/potential.h"

#include <stdatomic.h>

typedef struct {
    const CheckpointStore *checkpoints; /* may be NULL */
    atomic_int *n_gradients;            /* counts those spent; may be NULL */
} PolarisationOptions;

/* Adds it to a Hessian over `set`, if the potential has POTENTIAL_REACHES_OUT. Its low level must
 * be that of x. */
bool polarisation_add_hessian(Potential *potential, const double *x, const AtomSet *set,
                              double *hessian, PolarisationOptions options, Error *error);
