/* The Cartesian Hessian of a list of springs, B' K B plus a diagonal, factorised so that it can be
 * solved with. It is positive definite by construction.
 *
 * Springs join only nearby atoms, so after ordering the atoms by connection the matrix has a narrow
 * envelope, which a Cholesky factor keeps: a solve costs far less than an MM gradient. */
#pragma once

#include "chem/atom_set.h"

typedef struct Stiffness Stiffness;

/* `springs` is a GArray of Spring; atoms outside `set` are held still. `diagonal` has one positive
 * value (hartree / bohr^2) for each atom of the set. */
Stiffness *stiffness_new(const AtomSet *set, const GArray *springs, const double *diagonal,
                         const double *x);
void stiffness_free(Stiffness *stiffness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stiffness, stiffness_free)

/* Replaces a compact vector of forces by the displacement that balances it. */
void stiffness_solve(Stiffness *stiffness, double *vector);

/* The same, for a RelaxPlan. */
static inline void stiffness_precondition(void *stiffness, double *vector) {
    stiffness_solve(stiffness, vector);
}
