/* The Cartesian Hessian of a list of primitives, B' K B plus a diagonal, factorised so that it can
 * be solved with. It is positive definite by construction.
 *
 * Primitives join only nearby atoms, so after ordering the atoms by connection the matrix has a
 * narrow envelope, which a Cholesky factor keeps (sparse_cholesky.h): a solve costs far less than
 * an MM gradient. */
#pragma once

#include "chem/atom_set.h"

typedef struct Preconditioner Preconditioner;

/* `primitives` is a GArray of Primitive; atoms outside `set` are fixed. `diagonal` has one positive
 * value (hartree / bohr^2) for each atom of the set. */
Preconditioner *preconditioner_new(const AtomSet *set, const GArray *primitives,
                                   const double *diagonal, const double *x);
void preconditioner_free(Preconditioner *preconditioner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preconditioner, preconditioner_free)

/* Replaces a compact vector of forces by the displacement that balances it. */
void preconditioner_solve(Preconditioner *preconditioner, double *vector);

/* The same, as the `precondition` of LbfgsOptions. */
static inline void preconditioner_apply(void *preconditioner, double *vector) {
    preconditioner_solve(preconditioner, vector);
}
