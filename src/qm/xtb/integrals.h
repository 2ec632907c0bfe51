/* The integrals at one geometry, and the two maps that they make: from a density matrix to its
 * moments, and from the moments' potentials to a Fock matrix. Each is the other's transpose.
 *
 * They are kept in tiles, each of one atom with one group that is not after its own, and are
 * computed once for the SCF and the gradient. So matrices are read and written only as far as the
 * end of each row's group: the lower triangle, and whole blocks on the diagonal. */
#pragma once

#include "math/submatrix.h"
#include "math/vec3.h"
#include "qm/xtb/shell_pairs.h"

typedef struct Integrals Integrals;

Integrals *integrals_new(const ShellPairs *pairs);
void integrals_free(Integrals *integrals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Integrals, integrals_free)

/* `x` is [n_atoms][3]. `shift` is added to the vector from each row's atom to any other atom, which
 * differentiates all pairs at once. The threads serve the calls that follow too. */
void integrals_compute(Integrals *integrals, const double *x, Vec shift, int n_threads);

/* An element is the mean of what its row's atom and its column's atom feel. Each takes its own
 * array of potentials, though for a Fock matrix they are the same. Those of the spins are not read.
 */
void integrals_fock(const Integrals *integrals, const double *of_rows, const double *of_columns,
                    Submatrix fock);
/* Those of the electrons alone, and with zeros for the spins. */
void integrals_moments(const Integrals *integrals, Submatrix density, double *moments);

/* Of tr(P F) - tr(W S), with the potentials held. That is a sum over pairs of atoms, and the
 * function gets each pair's gradient on `to`, whose opposite is that on `from`. */
typedef void (*PairGradient)(int from, int to, Vec gradient, void *context);
void integrals_gradient(const Integrals *integrals, const double *potentials, Submatrix density,
                        Submatrix weighted_density, PairGradient take, void *context);

/* Fills in the blocks on the diagonal from the lower triangle. */
void integrals_complete(const Basis *basis, Submatrix matrix);
