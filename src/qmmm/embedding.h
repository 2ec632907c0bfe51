/* Electrostatic embedding:
 *
 *   E = MM(real) - MM(model) - Coulomb(QM atoms, charges) + High(model among the charges)
 *
 * The force field's Coulomb terms with the embedding charges are taken out, so that they count
 * once; MM atoms beyond a cutoff keep theirs.
 *
 * The low level has the QM atoms' charges of the last SCF, plus the gradient on the environment
 * that those miss (Vreven et al. 2003). A frozen density can only lie above the relaxed one, so a
 * step of the environment that lowers this surrogate lowers the energy too. */
#pragma once

#include "qmmm/coulomb.h"
#include "qmmm/oniom.h"

/* Takes ownership of `high`, a state among those charges, which must outlive the potential. `x`
 * only tells which frozen atoms are near enough to belong in the low level. */
Potential *embedding_new(const OniomOptions *options, const EmbeddingCharges *charges,
                         QmState *high, const double *x);

/* The force field's Coulomb energy that is taken out, to report it. */
double embedding_coulomb_energy(const OniomOptions *options, const EmbeddingCharges *charges,
                                const double *x);
